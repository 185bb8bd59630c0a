"""A dedicated server as its operator sees it: real processes, sockets and signals."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from agones_stand_in import StandIn
from processes import is_private, needs_posix
from prometheus_client.parser import text_string_to_metric_families

from wingmirror.engine import connect
from wingmirror.engine.protocol.messages import take_message
from wingmirror.engine.recording.reader import open_recording
from wingmirror.engine.transport.invite import Invite
from wingmirror.ops.discovery import find_server
from wingmirror.ops.remote_console import send
from wingmirror.parts import CITY

ROOT = Path(__file__).parents[2]
# Quotes for JSON and for labels, markup for tables, and directives for formatting.
AWKWARD = '"}\\n[red]%s{0} zo\u00eb'


class Visitors(ExitStack):
    def __init__(self):
        super().__init__()
        self.guests = []

    def add(self, invite, name):
        guest = self.enter_context(connect(CITY, str(invite), name))
        self.guests.append(guest)
        self.until(lambda: guest.client.ready or guest.client.ended)
        return guest

    def until(self, condition):
        deadline = time.perf_counter() + 60
        while not (result := condition()):
            assert time.perf_counter() < deadline
            for guest in self.guests:
                guest.poll()
            time.sleep(0.02)
        return result

    def told(self, guest):
        return self.until(lambda: guest.client.ended)


@pytest.fixture
def visitors():
    with Visitors() as made:
        yield made


def command(shell, *words):
    return send(find_server(shell.folder / "home" / "servers", None), list(words))


def get(url):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.hostname, parts.port, timeout=30)) as web:
        web.request("GET", parts.path)
        with web.getresponse() as response:
            return response.status, response.read().decode()


def samples(text):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_the_console_lists_kicks_bans_unbans_and_resets(shell, flat, visitors):
    server, invite = shell.serve("--level", flat)
    ann = visitors.add(invite, AWKWARD)
    shell.env["COLUMNS"] = "40"
    listed = shell.succeeds("console", "list").splitlines()[-1]
    [row] = json.loads(shell.succeeds("console", "--json", "list"))["rows"]
    assert (row["name"], row["state"], row["address"]) == (AWKWARD, "playing", "127.0.0.1")

    assert f"{AWKWARD}  {row['id']}" in listed

    assert "nobody" in shell.fails("console", "kick", "nobody")
    assert not command(shell, "kick", AWKWARD, "too", "loud").failed
    assert "too loud" in visitors.told(ann)

    bob = visitors.add(invite, "bob")
    character = bob.client.world[bob.client.character]
    assert not command(shell, "reset").failed
    visitors.until(lambda: bob.client.world.get(bob.client.character) not in (None, character))
    assert not command(shell, "ban-address", "bob", "cheating").failed
    assert "banned" in visitors.told(bob)
    assert "cheating" in visitors.add(invite, "robert").client.ended
    assert [(b["id"], b["address"]) for b in command(shell, "bans").rows] == [
        (row["id"], "127.0.0.1")
    ]
    assert not command(shell, "unban", row["id"]).failed
    bob = visitors.add(invite, "bob")
    assert bob.client.ready

    assert shell.succeeds("console", "stop", "back at six") == "Stopping.\n"
    assert "back at six" in visitors.told(bob)
    assert shell.finish(server)[0] == 0
    assert "No running server" in shell.fails("console", "list")


@pytest.mark.parametrize("form", ["text", "json"])
def test_logs_and_metrics_tell_the_story_but_no_secret(shell, town, visitors, form):
    server, invite = shell.serve("--level", town, "--log-format", form, "--log-level", "debug")
    parsed = Invite.parse(invite)
    url = command(shell, "status").rows[0]["metrics"]
    assert urlsplit(url).hostname == "127.0.0.1"
    near_miss = parsed.secret[:-1] + ("1" if parsed.secret.endswith("0") else "0")
    assert "private" in visitors.add(replace(parsed, secret=near_miss), "eve").client.ended
    ann = visitors.add(invite, AWKWARD)
    ann.dialer.drop_connection()
    token = take_message(bytearray(ann.dialer.channel.hello_again), 4096).token

    def scraped():
        status, text = get(url)
        assert status == 200
        return samples(text)["wingmirror_resumes_total",] and text

    metrics = visitors.until(scraped)
    found = samples(metrics)
    assert found["wingmirror_refusals_total", "secret"] == 1
    assert found["wingmirror_players", "playing"] == found["wingmirror_joins_total",] == 1
    assert found["wingmirror_bodies", "dormant"] > found["wingmirror_bodies", "simulated"] > 0
    assert found["wingmirror_system_seconds_total", "physics"] > 0
    assert found["wingmirror_tick_seconds_count",] > 0
    assert found["wingmirror_bytes_out_total",] > 1000 < found["wingmirror_bytes_in_total",]
    assert "zo\u00eb" not in metrics
    assert get(url.replace("metrics", "health")) == (200, "ok\n")

    server.terminate()
    assert "its operator stopped it" in visitors.told(ann)
    status, output, log = shell.finish(server)
    assert (status, output) == (0, "")
    for secret in (
        parsed.secret[:-1],
        token.hex(),
        repr(token)[2:-1],
        b64encode(token).decode()[:20],
    ):
        assert secret not in log + metrics
    if form == "text":
        assert f"{AWKWARD} joined" in log
    else:
        lines = [json.loads(line) for line in log.splitlines()]
        events = {line["event"]: line for line in lines}
        assert {"ready", "refused", "joined", "resumed", "stopping", "left"} <= set(events)
        assert events["joined"]["player_name"] == AWKWARD


def test_servers_on_one_machine_keep_their_own_metrics_and_console(shell, flat):
    servers = [shell.serve("--level", flat, "--max-players", n) for n in (3, 4)]
    assert "--server" in shell.fails("console", "list")
    folder = shell.folder / "home" / "servers"
    for (_, invite), places in zip(servers, (3, 4), strict=True):
        card = find_server(folder, str(Invite.parse(invite).port))
        _, text = get(send(card, ["status"]).rows[0]["metrics"])
        assert samples(text)["wingmirror_max_players",] == places
    assert set(map(is_private, folder.iterdir())) == {True}
    servers[0][0].kill()
    servers[0][0].wait()
    assert shell.succeeds("console", "list") == "0 of 4 players.\n"


def test_flags_override_the_settings_file(shell, flat, visitors):
    (shell.folder / "etc").mkdir()
    (shell.folder / "etc" / "server.toml").write_text(
        f"version = 1\nlevel = '{flat}'\ninvite_file = 'invite'\npublic = true\nport = 1\n"
        "record = 'game.wmr'\ngoodbye = 'Closed for repairs.'\n[limits]\nplayers_per_address = 1\n"
        "[metrics]\nenabled = false\n"
    )
    server, invite = shell.serve("--settings", "etc/server.toml", "--players-per-address", 2)
    assert (shell.folder / "etc" / "invite").read_text() == f"{invite}\n"
    assert not Invite.parse(invite).secret
    assert command(shell, "status").rows[0]["metrics"] is None
    ann, bob, cat = (visitors.add(invite, name) for name in ("ann", "bob", "cat"))
    assert bob.client.ready
    assert "from one address" in cat.client.ended
    server.terminate()
    assert visitors.told(ann) == "Closed for repairs."
    assert shell.finish(server)[0] == 0
    with open_recording(shell.folder / "etc" / "game.wmr") as recording:
        assert recording.complete


@needs_posix
def test_commands_can_be_typed_at_the_server_and_the_end_of_input_does_not_stop_it(shell, flat):
    keyboard, terminal = os.openpty()
    arguments = [sys.executable, "-m", "wingmirror", "serve", "--port", "0", "--level", flat]
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    server = subprocess.Popen(arguments, env=shell.env, text=True, **pipes)
    shell.started.append(server)
    os.write(keyboard, b'lsit\n\nkick "ann\nkick "ann o\'neil" bye\nlist\n\x04')
    misspelt, unclosed, absent, listed = (server.stdout.readline() for _ in range(4))
    assert "did you mean `list`" in misspelt
    assert "not closed" in unclosed
    assert "ann o'neil" in absent
    assert listed == "0 of 128 players.\n"
    assert not command(shell, "stop").failed
    assert shell.finish(server)[0] == 0
    os.close(keyboard)
    os.close(terminal)


def test_with_json_logs_a_failure_is_json_too(shell):
    line = json.loads(shell.fails("serve", "--log-format", "json", "--level", "missing.level"))
    assert (line["event"], line["level"]) == ("failed", "error")
    assert "missing.level" in line["message"]


def test_the_fleets_server_lives_and_ends_under_agones(shell, flat, visitors):
    """With the image's settings and the Fleet's arguments, but on loopback."""
    [listed] = re.findall(r"args: \[(.*)\]", (ROOT / "deploy" / "fleet.yaml").read_text())
    settings = (ROOT / "deploy" / "server.toml").read_text() + "[agones]\nempty_seconds = 0.5\n"
    (shell.folder / "server.toml").write_text(settings)
    here = ["--host", "127.0.0.1", "--port", 0, "--metrics-host", "127.0.0.1", "--metrics-port", 0]
    with closing(StandIn()) as agones:
        shell.env["AGONES_SDK_HTTP_PORT"] = str(agones.port)
        agones.address, agones.capacity = "", 1
        arguments = listed.replace('"', "").split(", ")
        server = shell.start(
            "serve", "--settings", "server.toml", *arguments, *here, "--level", flat
        )
        ready = json.loads(next(line for line in server.stderr if '"ready"' in line))
        agones.ports[0]["port"] = int(ready["place"].rpartition(":")[2])
        agones.address = "localhost"
        visitors.until(lambda: agones.state == "Ready")
        invite = agones.annotations["agones.dev/sdk-invite"]
        assert Invite.parse(invite).host == "localhost"
        assert command(shell, "invite").message == invite

        ann = visitors.add(invite, "ann")
        visitors.until(lambda: agones.values)
        assert (agones.state, agones.capacity, len(agones.values)) == ("Allocated", 32, 1)
        ann.close()
        status, output, log = shell.finish(server)
        assert (status, output, agones.state, agones.room) == (0, "", "Shutdown", 0)
        assert Invite.parse(invite).secret not in log


def test_a_private_invite_stays_out_of_a_log_and_a_new_one_ends_it(shell, flat, visitors):
    path = shell.folder / "invite"
    path.write_text(f"wingmirror://127.0.0.1:1/{'0' * 64}\r\n", "utf-16")
    shell.env["PYTHONIOENCODING"] = "cp1252"
    server = shell.start("serve", "--port", 0, "--level", flat, "--invite-file", path)
    ready = next(line for line in server.stderr if "Ready" in line)
    old = Invite.parse(path.read_text())
    lukasz = visitors.add(old, "\u0141ukasz")
    assert "\\u0141ukasz" in shell.succeeds("console", "list")

    answer = shell.succeeds("console", "new-invite")
    new = Invite.parse(path.read_text())
    assert is_private(path)
    assert command(shell, "invite").message == str(new)
    assert "secret is wrong" in visitors.add(old, "eve").client.ended
    assert visitors.add(new, "ann").client.ready
    assert lukasz.client.ended is None
    server.terminate()
    status, output, log = shell.finish(server)
    assert (status, output) == (0, "")
    assert "\\u0141ukasz joined" in log
    assert not any(each.secret in ready + log + answer for each in (old, new))


@pytest.mark.parametrize("quic", ["--quic-process", "--no-quic-process"])
@needs_posix
def test_closing_the_terminal_is_a_clean_stop_with_goodbyes(shell, flat, visitors, quic):
    import fcntl
    import termios

    window, terminal = os.openpty()
    prints_as_it_stops = (
        "from wingmirror.engine.server.server import Server; stop = Server.stop\n"
        "Server.stop = lambda *a: print('bye', flush=True) or stop(*a)"
    )
    server = shell.start(
        *("serve", "--port", 0, "--level", flat, "--record", "game.wmr", quic),
        prelude=prints_as_it_stops,
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(terminal)
    with os.fdopen(window) as screen:
        ann = visitors.add(next(line for line in screen if "wingmirror://" in line), "ann")
    assert "its operator stopped it" in visitors.told(ann)
    # The shell passes the signal on too.
    server.send_signal(signal.SIGHUP)
    assert server.wait(60) == 0
    with open_recording(shell.folder / "game.wmr") as recording:
        assert recording.complete


@needs_posix
def test_under_nohup_a_server_outlives_its_terminal(shell, flat, visitors):
    nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    server, invite = shell.serve("--level", flat, prelude=nohup)
    server.send_signal(signal.SIGHUP)
    assert visitors.add(invite, "ann").client.ready
