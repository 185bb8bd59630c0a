"""A real server under a flood from loopback. WINGMIRROR_FLOOD_SECONDS makes it longer."""

import json
import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from floods import Flood

from wingmirror.net.invite import Invite

SECONDS = min(float(os.environ.get("WINGMIRROR_FLOOD_SECONDS", 3)), 600)
ANNOUNCE = (
    "import sys; from wingmirror.cli.squad import Squad; play = Squad.play\n"
    "Squad.play = lambda *a, **k: print('playing', file=sys.stderr) or play(*a, **k)"
)


def resident_mb(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_bots_play_on_and_memory_is_bounded_under_garbage_and_unfinished_handshakes(shell, flat):
    server, invite = shell.serve("--level", flat)
    bots = shell.start("bots", invite, "--count", 2, "--json", prelude=ANNOUNCE)
    shell.wait_for(bots, "playing")
    memory, start = [resident_mb(server)], time.monotonic()
    with closing(Flood(Invite.parse(invite).port)) as flood:
        while (seconds := time.monotonic() - start) < SECONDS:
            flood.burst(packets=500, handshakes=1)
            if seconds > SECONDS * len(memory) / 6:
                memory.append(resident_mb(server))
    memory.append(resident_mb(server))
    bots.send_signal(signal.SIGINT)
    status, output, errors = shell.finish(bots)
    assert status == 0, errors
    figures = json.loads(output)
    rate = figures["snapshots"] / figures["players"] / figures["seconds"]
    print(
        f"{flood.packets / seconds:.0f} packets and {flood.handshakes / seconds:.0f} hellos a "
        f"second; {rate:.1f} snapshots a second for each bot; MB: {[round(mb) for mb in memory]}"
    )
    assert rate > 5
    assert max(memory) - memory[0] < 60
    shell.succeeds("bots", invite, "--count", 1, "--seconds", 0.1)
    server.terminate()
    assert " lost the link" not in shell.finish(server)[2]
