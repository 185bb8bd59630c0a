"""`serve --record` and `replay`, with real processes."""

import json
import signal
import time
from pathlib import Path

import msgspec
import pytest
from processes import IS_WINDOWS
from recordings import SAMPLE, opened

from wingmirror.cli.app import run
from wingmirror.engine.recording import chunks
from wingmirror.engine.transport.invite import Invite

FOOTBALL = f"{Path(__file__).parents[2] / 'examples/football.py'}:GAME"


@pytest.fixture
def replay(capsys, monkeypatch):
    """Runs the command in this process, and returns its status, output and errors."""
    monkeypatch.setattr("wingmirror.cli.app.interrupt_on_signals", lambda: None)
    monkeypatch.delenv("DISPLAY", raising=False)
    return lambda *arguments: (run(["replay", *map(str, arguments)]), *capsys.readouterr())


@pytest.mark.slow
def test_a_killed_servers_recording_verifies_in_a_new_process_and_has_no_invite_in_it(shell, town):
    path = shell.folder / "it.wmr"
    server, invite = shell.serve("--level", town, "--record", path)
    shell.start("bots", invite, "--count", 2, "--seconds", 80)

    def seconds_with_both():
        recording = opened(path.read_bytes())
        return sum(len(recording.second(i).players[0][1]) == 2 for i in range(len(recording)))

    shell.wait_for(server, "joined")
    deadline, size = time.perf_counter() + 80, path.stat().st_size
    while path.stat().st_size == size or seconds_with_both() < 2:
        assert time.perf_counter() < deadline
        time.sleep(0.3)
    server.kill()
    server.wait()

    status, output, errors = shell.finish(shell.start("replay", path, "--verify", "--json"))
    found = json.loads(output)
    assert (status, found["verified"], found["same_build"]) == (0, True, True)
    assert (found["complete"], found["ticks_verified"] % 60) == (False, 0)
    assert "is cut short after 0:" in errors
    whole = path.read_bytes()
    plain = b"".join(body for _, body in chunks.bodies(whole[: _last_chunk_ends(whole)]))
    assert b"bot" in plain
    assert Invite.parse(invite).secret.encode() not in plain


def _last_chunk_ends(data):
    end = len(chunks.OPENING)
    while (following := end + 13 + int.from_bytes(data[end + 1 : end + 5], "little")) <= len(data):
        end = following
    return end


@pytest.mark.slow
def test_another_game_is_recorded_to_a_clean_end_and_verified_with_its_name(shell, replay):
    path = shell.folder / "it.wmr"
    server, invite = shell.serve("--game", FOOTBALL, "--record", path)
    shell.succeeds("bots", invite, "--game", FOOTBALL, "--count", 1, "--seconds", 0.5)
    server.send_signal(signal.SIGTERM)
    assert shell.finish(server)[0] == 0
    kept = path.read_bytes()
    (shell.folder / "it-2.wmr").write_text("precious")
    restarted, invite = shell.serve("--game", FOOTBALL, "--record", path, "--force")
    # The invite is printed before the first tick, and a recording with no tick does not open.
    shell.succeeds("bots", invite, "--game", FOOTBALL, "--count", 1, "--seconds", 0.1)
    restarted.terminate()
    assert "it-3.wmr" in shell.finish(restarted)[2]
    assert opened((shell.folder / "it-3.wmr").read_bytes()).complete
    assert (shell.folder / "it-2.wmr").read_text() == "precious"
    assert path.read_bytes() == kept

    assert "Say where that is, with --game" in replay(path, "--verify")[2]
    status, output, errors = replay(path, "--verify", "--game", FOOTBALL)
    assert (status, errors) == (0, "")
    assert "is verified: all" in output

    path.write_bytes(kept[:-1] + bytes([kept[-1] ^ 1]))
    status, _, errors = replay(path, "--verify", "--game", FOOTBALL)
    assert status == 1
    assert "ticks are the same, but the rest" in errors


def test_verifying_on_another_build_says_so_and_names_the_tick(replay, tmp_path):
    (kind, header), *rest = chunks.bodies(SAMPLE.read_bytes())
    values = msgspec.msgpack.decode(header)
    values["build"]["the platform"], values["seed"] = "Windows AMD64", "5"
    path = tmp_path / "it.wmr"
    path.write_bytes(chunks.join([(kind, msgspec.msgpack.encode(values)), *rest]))
    status, output, errors = replay(path, "--verify", "--json")
    found = json.loads(output)
    assert (status, found["verified"], found["same_build"]) == (1, False, False)
    assert found["first_differing_tick"] == 1
    assert "the platform" in errors
    assert "needs the same build" in errors
    assert "Tick 1 (0:00) is the first that differs" in errors


@pytest.mark.skipif(IS_WINDOWS, reason="Windows always has a display")
def test_with_no_display_a_recording_can_be_described_but_not_watched(replay):
    status, output, _ = replay(SAMPLE, "--json")
    found = json.loads(output)
    assert (status, found["game"], int(found["seconds"]), found["complete"]) == (
        0,
        "city",
        21,
        True,
    )
    status, _, errors = replay(SAMPLE)
    assert (status, errors.count("\n")) == (1, 1)
    assert "no display" in errors
