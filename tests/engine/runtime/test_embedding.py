import gc
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import arena
import pytest
from arena import ARENA
from processes import start_python

from wingmirror.engine import WingmirrorError, connect, open_server
from wingmirror.engine.transport.invite import Invite
from wingmirror.engine.transport.udp import UdpSocket

PAGE = Path(__file__).parents[3] / "docs" / "embedding.md"
SERVER, ADMITTING, CLIENT, BOTH, ASYNC = re.findall(
    r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL
)


@pytest.fixture
def start(tmp_path):
    shutil.copy(arena.__file__, tmp_path)
    (tmp_path / "mygame.py").write_text("from arena import ARENA as GAME, Keys")
    # A shell starts its background jobs with Ctrl-C ignored, and that is inherited.
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with ExitStack() as stack:

        def start(code, *arguments):
            how = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
            process = start_python(prelude + code, arguments, **how)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def test_the_documented_client_plays_on_the_documented_server_until_ctrl_c(start, tmp_path):
    server = start(SERVER)
    while server.poll() is None and not (tmp_path / "invite.txt").exists():
        time.sleep(0.1)
    client = start(CLIENT)
    assert client.stdout.readline().startswith("puck")
    server.send_signal(signal.SIGINT)
    assert client.communicate(timeout=20)[0].endswith("The server has shut down.\n")
    assert (server.wait(20), client.returncode) == (0, 0)


def test_the_documented_loop_hosts_and_plays(start):
    both = start(BOTH)
    lines = both.communicate(timeout=30)[0].splitlines()
    assert both.returncode == 0
    first, last = (float(line.strip("(").split(",")[0]) for line in (lines[0], lines[-1]))
    assert last > first


def test_the_documented_hook_and_asyncio_loop_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mygame", SimpleNamespace(GAME=ARENA, Keys=arena.Keys))
    monkeypatch.setenv("WINGMIRROR_HOME", str(tmp_path))
    exec(ADMITTING, {})
    exec(ASYNC, {})
    assert capsys.readouterr().out.splitlines() == [
        "That ticket is not valid.",
        *["Full time."] * 2,
    ]


def test_hosting_and_joining_leave_the_collector_and_the_signals_alone():
    def state():
        return gc.get_freeze_count(), *map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))

    gc.unfreeze()
    before, deadline = state(), time.perf_counter() + 20
    with open_server(ARENA) as host, connect(ARENA, host.invite) as guest:

        def play():
            guest.poll()
            if guest.client.ready:
                guest.join()
                guest.close()
            return guest.client.ready or time.perf_counter() > deadline

        host.run(should_stop=play)
        assert guest.client.ready
        assert state() == before


def test_the_port_is_freed_by_a_host_that_never_ran_and_by_one_that_failed_to_open():
    with open_server(ARENA) as host:
        port = Invite.parse(host.invite).port
    with pytest.raises(ZeroDivisionError) as _keeps_the_socket_from_the_collector:
        open_server(replace(ARENA, populate=lambda world: 1 / 0), port=port)
    open_server(ARENA, port=port).close()
    with pytest.raises(WingmirrorError, match="closed"):
        host.poll()


@pytest.mark.parametrize(
    "mistake", [{"host": "a b"}, {"advertise": "a:1"}, {"port": 70000}, {"max_players": 0}]
)
def test_a_bad_argument_is_named(mistake):
    with pytest.raises(WingmirrorError, match=next(iter(mistake))):
        open_server(ARENA, **mistake)


def test_a_server_on_every_address_invites_others_by_one_that_they_can_use(monkeypatch):
    # Only the report of the address is a wildcard, so that the test opens no port to the world.
    monkeypatch.setattr(UdpSocket, "address", ("0.0.0.0", 26570))
    monkeypatch.setattr("wingmirror.engine.runtime.host.own_address", lambda: "192.0.2.7")
    with open_server(ARENA) as host:
        assert Invite.parse(host.invite).host_port == "192.0.2.7:26570"
        assert Invite.parse(host.local_invite).host_port == "127.0.0.1:26570"


def test_the_documented_recording_verifies(monkeypatch, tmp_path):
    page = PAGE.with_name("recordings.md").read_text("utf-8")
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "mygame", SimpleNamespace(GAME=ARENA, Keys=arena.Keys))
    exec(code, {})
    assert (tmp_path / "test.wmr").exists()
