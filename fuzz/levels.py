"""Fuzzes level files and packed levels. A level that is accepted is built and played on."""

import json
import tempfile
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from fuzz import trees
from fuzz.strictness import check_message
from wingmirror import Input, Level
from wingmirror.errors import WingmirrorError
from wingmirror.lab import Match
from wingmirror.level import checks, packing

SAMPLES = Path(__file__).parent.parent / "tests" / "level" / "samples"


def sample() -> Level:
    """Return a small level that has one of every part."""
    return Level.load(SAMPLES / "version_3.json")


def seeds() -> list[bytes]:
    levels = [json.loads(path.read_bytes()) for path in sorted(SAMPLES.glob("version_*.json"))]
    crossroads = trees.tree_of(sample())
    ends = [[40.0, 0.0], [0.0, -45.0], [-40.0, 0.0], [0.0, 45.0]]
    crossroads["roads"] = [{"points": [[0.0, 0.0], end]} for end in ends]
    crossroads["footways"] = [{"points": [ends[i - 1], ends[i]]} for i in range(4)]
    # Here a point that is moved far is still on the terrain.
    vast = crossroads | {
        "terrain": {"origin": [-8e3, -8e3], "cell": 8e3, "heights": [[0.0] * 3] * 3}
    }
    levels += [crossroads, vast, trees.tree_of(Level.flat(60, grade=0.1))]
    steps = [[form, level] for level in levels for form in ("utf-8", "packed")]
    steps += [["utf-16", levels[-1]], ["utf-8", (SAMPLES / "version_1.json").read_bytes()]]
    steps += [["frame", frame] for frame in (packing.pack(sample()), *bombs())]
    return [trees.encode([step]) for step in steps]


def bombs() -> list[bytes]:
    """Return zstd frames of twice the size limit, which declare it, omit it and understate it."""
    zeros = bytes(2 * checks.MAX_BYTES)
    honest = zstandard.compress(zeros)
    silent = zstandard.ZstdCompressor(write_content_size=False).compress(zeros)
    lying = honest.replace(len(zeros).to_bytes(4, "little"), (1000).to_bytes(4, "little"), 1)
    return [honest, silent, lying]


def run(data: bytes) -> None:
    for form, tree in trees.steps_of(data, 1):
        try:
            level = _read(form, tree)
        except WingmirrorError as error:
            check_message(error)
        else:
            assert packing.unpack(packing.pack(level)) == level
            _play(level)


def _read(form: str, tree: Any) -> Level:
    if form == "frame":
        return packing.unpack(trees.bytes_of(tree))
    if form == "packed":
        return packing.unpack(zstandard.compress(trees.bytes_of(tree)))
    if not isinstance(tree, bytes):
        try:
            # Unlike msgspec, this writes NaN and Infinity, as a careless program would.
            text = json.dumps(msgspec.to_builtins(tree), ensure_ascii=False)
        except TypeError:
            text = repr(tree)
        tree = text.encode("utf-16" if form == "utf-16" else "utf-8")
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        file.write(tree)
        file.flush()
        return Level.load(file.name)


def _play(level: Level) -> None:
    """Play on a level. It may still be refused as the world is built, but not after that."""
    try:
        match = Match(level)
    except WingmirrorError as error:
        check_message(error)
        return
    match.join("ann").input = Input(throttle=1.0)
    match.run(0.1)
