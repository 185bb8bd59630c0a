import json
import signal
import socket
from dataclasses import replace

import pytest

from wingmirror.engine.transport.invite import Invite


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


def test_bots_play_on_a_server_by_the_invite_in_its_file(shell, town):
    server, invite = shell.serve("--level", town, "--invite-file", "invite")
    written = (shell.folder / "invite").read_text()
    assert written == f"{invite}\n"

    figures = json.loads(
        shell.succeeds("bots", "--invite-file", "invite", "--count", 3, "--seconds", 1, "--json")
    )
    assert figures["players"] == 3
    assert figures["snapshots"] > 3

    server.terminate()
    status, output, log = shell.finish(server)
    assert (status, output) == (0, "")
    assert log.count("joined") == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_server_cleanly_and_its_players_are_told(shell, flat, number):
    server, invite = shell.serve("--level", flat)
    bots = shell.start("bots", invite, "--count", 1)
    shell.wait_for(server, "joined")
    server.send_signal(number)
    assert shell.finish(server)[0] == 0
    status, output, errors = shell.finish(bots)
    assert (status, output) == (1, "")
    [line] = errors.splitlines()
    assert "shut down" in line


def test_bots_with_no_time_limit_play_until_interrupted_and_then_report(shell, flat):
    _, invite = shell.serve("--level", flat)
    announce = (
        "import sys; from wingmirror.cli.bot_group import BotGroup; play = BotGroup.play\n"
        "BotGroup.play = lambda *a, **k: print('playing', file=sys.stderr) or play(*a, **k)"
    )
    bots = shell.start("bots", invite, "--count", 2, prelude=announce)
    shell.wait_for(bots, "playing")
    bots.send_signal(signal.SIGINT)
    status, output, _ = shell.finish(bots)
    assert status == 0
    assert "stayed connected" in output


def test_an_invite_outlives_a_restart_and_names_what_is_advertised(shell, flat):
    _, first = shell.serve("--level", flat)
    _, second = shell.serve("--level", flat, "--advertise", "city.example.org")
    assert Invite.parse(second).fingerprint == Invite.parse(first).fingerprint
    assert Invite.parse(second).host == "city.example.org"


@pytest.mark.parametrize("host", ["localhost", *(["::1"] if has_ipv6() else [])])
def test_a_server_can_be_reached_by_name_and_by_ipv6(shell, flat, host):
    _, invite = shell.serve("--level", flat, "--host", host)
    assert Invite.parse(invite).host == host
    shell.succeeds("bots", invite, "--count", 1, "--seconds", 0.1)


@pytest.mark.slow
def test_each_way_of_being_turned_away_gives_one_line(shell, flat):
    server, invite = shell.serve("--level", flat, "--max-players", 1)
    parsed = Invite.parse(invite)
    assert "fingerprint" in shell.fails("bots", replace(parsed, fingerprint="0" * 64), "--json")
    assert "full" in shell.fails("bots", invite, "--count", 2, "--seconds", 1)
    assert "in use" in shell.fails("serve", "--port", parsed.port)
    server.terminate()
    shell.finish(server)
    assert "No server is running" in shell.fails("bots", invite)


def test_a_server_of_another_protocol_version_gives_one_line(shell, flat):
    later = "import wingmirror.engine.protocol.messages as wire; wire.PROTOCOL_VERSION += 1"
    _, invite = shell.serve("--level", flat, prelude=later)
    assert "version" in shell.fails("bots", invite, "--count", 1, "--seconds", 1)


def test_a_goodbye_cannot_drive_the_terminal(shell, flat):
    rude = (
        "from wingmirror.engine.server.server import Server; stop = Server.stop\n"
        r"Server.stop = lambda self, _: stop(self, '[red]bye\x1b[2J\nagain')"
    )
    server, invite = shell.serve("--level", flat, prelude=rude)
    bots = shell.start("bots", invite, "--count", 1)
    shell.wait_for(server, "joined")
    server.terminate()
    [line] = shell.finish(bots)[2].splitlines()
    assert "[red]bye" in line
    assert line.isprintable()


@pytest.mark.parametrize("command", [["serve", "--port", 0], ["demo"]])
def test_a_bad_level_file_gives_one_line(shell, command):
    (shell.folder / "broken.level").write_text("not a level")
    assert "broken.level" in shell.fails(*command, "--level", "broken.level")
    assert "missing.level" in shell.fails(*command, "--level", "missing.level")


def test_a_damaged_identity_gives_one_line(shell):
    (shell.folder / "home").mkdir()
    (shell.folder / "home" / "identity.json").write_text("{")
    assert "is damaged" in shell.fails("serve", "--port", 0)
