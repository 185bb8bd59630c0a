"""`serve` with its second process, as a service manager and the kernel may treat the two."""

import os
import signal
import sys
from pathlib import Path

import pytest

from wingmirror.engine.transport.invite import Invite

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def children_of(process):
    return [*map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())]


def test_players_are_told_goodbye_when_both_processes_are_signalled(shell, flat):
    server, invite = shell.serve("--level", flat, "--quic-process")
    bots = shell.start("bots", invite, "--count", 1)
    shell.wait_for(server, "joined")
    [child] = children_of(server)
    os.kill(child, signal.SIGTERM)
    server.terminate()
    assert shell.finish(server)[0] == 0
    assert "shut down" in shell.finish(bots)[2]


def test_a_killed_server_leaves_its_port_free_for_one_that_stays_in_one_process(shell, flat):
    server, invite = shell.serve("--level", flat, "--quic-process")
    server.kill()
    # This waits for the child too, which shares the standard error.
    shell.finish(server)
    port = Invite.parse(invite).port
    again, same = shell.serve("--level", flat, "--no-quic-process", "--port", port)
    assert same == invite
    assert children_of(again) == []


def test_a_server_whose_quic_process_is_killed_says_so_and_fails(shell, flat):
    server, _ = shell.serve("--level", flat, "--quic-process")
    [child] = children_of(server)
    os.kill(child, signal.SIGKILL)
    status, _, log = shell.finish(server)
    assert status == 1
    assert "QUIC process has ended" in log.splitlines()[-1]
