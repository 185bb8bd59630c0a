"""Making a recording, and running it again."""

import errno
import os
import threading
from dataclasses import replace

import pytest
from arena import ARENA, Keys, Puck, Say
from processes import is_private
from recordings import opened
from stories import until

from wingmirror import Level, WingmirrorError
from wingmirror.city.bots.bot import Bot
from wingmirror.city.game import CITY
from wingmirror.engine import System
from wingmirror.engine.recording import appender
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.engine.server.server import Server
from wingmirror.lab import Link, Match


@pytest.fixture
def path(tmp_path):
    return tmp_path / "it.wmr"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    path = tmp_path_factory.mktemp("arena") / "it.wmr"
    match = Match(game=ARENA, start_tick=1000)
    with Recorder(match.server, path):
        match.join("ann").input = Keys(x=0.3)
        match.run(2.5)
    return path.read_bytes()


def test_a_town_with_bots_on_a_poor_link_runs_again_to_the_same_world(path):
    match = Match(Level.city(blocks=2), seed=7)
    with Recorder(match.server, path):
        players = [match.join(name, Link(rtt_ms=100, loss=0.1)) for name in ("ann", "bob")]
        bots = [Bot(player.client, number) for number, player in enumerate(players)]
        for tick in range(200):
            for bot in bots:
                bot.think()
            if tick == 80:
                match.server.note_tick_time(0.001)
                match.server.reset()
            match.step()
        match.leave(players[0])
        match.step()
    result = verify(opened(path.read_bytes()), CITY)
    assert (result.differs_at, result.ticks) == (None, match.world.tick)
    assert result.world.state_hash() == match.world.state_hash()


def test_requests_presses_and_the_secret_are_run_again(path):
    def gamble(world, puck, say):
        puck.secret = world.secret_random.randrange(10**6)

    game = replace(ARENA, requests={Say: gamble})
    match = Match(game=game)
    match.server = Server(game, secret=b"only the server knows")
    match.world = match.server.world
    with Recorder(match.server, path):
        ann = match.join("ann")
        ann.client.request(Say("roll"))
        ann.input = Keys(fire=True)
        match.run(0.5)
    world = verify(opened(path.read_bytes()), game).world
    assert world[ann.character].secret == match.world[ann.character].secret != 0
    assert world.state_hash() == match.world.state_hash()


def _crash(world, puck):
    raise RuntimeError("a new bug")


@pytest.mark.parametrize(
    "slip",
    [
        lambda world, puck: puck.body.push((0, 1e-4, 0)),
        lambda world, puck: setattr(puck, "coins", 11),
        lambda world, puck: setattr(puck, "secret", 1),
        lambda world, puck: world.random.random(),
        lambda world, puck: world.send(ARENA.events[0](0, "psst"), to=puck),
        lambda world, puck: world.despawn(0),
        _crash,
    ],
    ids=["a nudge", "a field", "a hidden field", "a draw", "an event", "a despawn", "an error"],
)
def test_the_very_tick_at_which_a_changed_game_first_differs_is_named(arena, slip):
    def sometimes(world):
        if world.tick == 1077:
            slip(world, *world.awake(Puck))

    late = (*ARENA.after_physics, System(sometimes, predicted=False))
    result = verify(opened(arena), replace(ARENA, after_physics=late))
    assert (result.differs_at, result.ticks) == (1077, 76)


def test_a_recording_is_private_and_never_replaces_a_file(path):
    with Recorder(Server(ARENA), path):
        pass
    assert is_private(path)
    before = path.read_bytes()
    with pytest.raises(WingmirrorError, match="it exists"):
        Recorder(Server(ARENA), path)
    assert path.read_bytes() == before


def test_a_recording_cannot_begin_part_of_the_way_through(path):
    server = Server(ARENA)
    server.step()
    with pytest.raises(WingmirrorError, match="before the server's first tick"):
        Recorder(server, path)


def test_a_full_disk_stops_the_recording_with_one_line_and_not_the_server(
    path, monkeypatch, caplog
):
    match, write = Match(game=ARENA), os.write

    def filling(file, data):
        if recorder.bytes_written == header:
            return write(file, data)
        write(file, data[:20])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with Recorder(match.server, path) as recorder:
        header = recorder.bytes_written
        monkeypatch.setattr(os, "write", filling)
        ann = match.join("ann")
        until(match, lambda: recorder.problem, 600)
        match.run(1.5)
    assert ann.client.ended is None
    [line] = [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]
    assert "has stopped: No space left on device" in line
    recording = opened(path.read_bytes())
    assert (recording.complete, verify(recording, ARENA).ticks) == (False, 60)


def test_a_disk_that_hangs_holds_up_no_tick_and_takes_bounded_memory(path, monkeypatch):
    server, freed, write = Server(ARENA), threading.Event(), os.write
    monkeypatch.setattr(appender, "_MAX_BACKLOG_BYTES", 2000)
    with Recorder(server, path) as recorder:
        monkeypatch.setattr(os, "write", lambda *given: freed.wait() and write(*given))
        for _ in range(600):
            server.step()
        freed.set()
        assert recorder.problem == "the disk does not keep up"
    assert 1 <= len(opened(path.read_bytes())) < 10
