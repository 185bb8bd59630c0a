"""Fuzzes watching and verifying recordings. The script's chunks are given valid checksums."""

import io
import tempfile
from pathlib import Path

import numpy as np

from fuzz import trees
from fuzz.levels import sample
from fuzz.strictness import check_message
from wingmirror import Input
from wingmirror.chat import Say
from wingmirror.city.game import CITY
from wingmirror.engine.recording import chunks
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.reader import Recording, level_of
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.errors import WingmirrorError
from wingmirror.lab import Match


def _recorded(seconds: float) -> bytes:
    match = Match(sample())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "seed.wmr"
        with Recorder(match.server, path):
            ann = match.join("ann")
            ann.input = Input(move_x=1.0, jump=True)
            ann.client.request(Say("Hello."))
            match.join("bob").input = Input(fire=True)
            match.run(seconds)
        return path.read_bytes()


def seeds() -> list[bytes]:
    short, long = _recorded(0.1), _recorded(1.1)
    opened = [
        [[kind.decode(), trees.decode(body)] for kind, body in chunks.bodies(each)]
        for each in (short, long)
    ]
    scripts = [*opened, [*opened[0], ["verify", 0]], [*opened[1], ["cut", 40]], [["file", short]]]
    return [trees.encode(script) for script in scripts]


def run(data: bytes) -> None:
    file, verifying = chunks.OPENING, False
    for verb, what in trees.steps_of(data, 8):
        if verb.encode() in chunks.LIMITS:
            file += chunks.pack(verb.encode(), trees.bytes_of(what), len(file))
        elif verb == "file":
            file = trees.bytes_of(what)
        elif verb == "cut" and isinstance(what, int):
            file = file[: -what % (len(file) + 1)]
        verifying |= verb == "verify"
    try:
        recording = Recording(io.BytesIO(file), "the recording")
        if verifying:
            verify(recording, CITY)
        level_of(recording, CITY)
        _watch(Playback(recording, CITY))
    except WingmirrorError as error:
        check_message(error)


def _watch(playback: Playback) -> None:
    for share in (0.0, 1.0, 0.41):
        seconds = share * playback.duration
        assert np.isfinite(playback.frame(seconds, (0.0, 0.0)).poses).all()
        for character in playback.players(seconds):
            playback.motion(seconds, character)
    playback.effects_and_events(0.0, playback.duration)
