"""A real server under a flood from loopback. WINGMIRROR_FLOOD_SECONDS makes it longer."""

import json
import os
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from floods import Flood

from wingmirror.engine.transport.invite import Invite

SECONDS = min(float(os.environ.get("WINGMIRROR_FLOOD_SECONDS", 3)), 600)
# The bots stop by themselves, once the time is up and each has had two seconds' snapshots.
PLAY_ENOUGH = f"""
import sys, time
from wingmirror.cli.bot_group import BotGroup

def play(bot_group, seconds, until, usual=BotGroup.play):
    stats = [guest.client.stats for guest in bot_group.runner.guests]
    end = time.perf_counter() + {SECONDS}
    enough = max(each.snapshots for each in stats) + 60
    print("playing", file=sys.stderr)
    done = lambda: time.perf_counter() > end and all(each.snapshots > enough for each in stats)
    return usual(bot_group, seconds, done)

BotGroup.play = play
"""


def resident_mb(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_bots_play_on_and_memory_is_bounded_under_garbage_and_unfinished_handshakes(shell, flat):
    server, invite = shell.serve("--level", flat)
    bots = shell.start("bots", invite, "--count", 2, "--json", prelude=PLAY_ENOUGH)
    shell.wait_for(bots, "playing")
    memory, start = [resident_mb(server)], time.perf_counter()
    with closing(Flood(Invite.parse(invite).port)) as flood:
        while bots.poll() is None:
            seconds = time.perf_counter() - start
            assert seconds < SECONDS + 90, "the bots got too few snapshots"
            flood.burst(packets=500, handshakes=1)
            if seconds > SECONDS * len(memory) / 6:
                memory.append(resident_mb(server))
    memory.append(resident_mb(server))
    status, output, errors = shell.finish(bots)
    assert status == 0, errors
    figures = json.loads(output)
    rate = figures["snapshots"] / figures["players"] / figures["seconds"]
    print(
        f"{flood.packets / seconds:.0f} packets and {flood.handshakes / seconds:.0f} hellos a "
        f"second; {rate:.1f} snapshots a second for each bot; MB: {[round(mb) for mb in memory]}"
    )
    assert max(memory) - memory[0] < 60
    shell.succeeds("bots", invite, "--count", 1, "--seconds", 0.1)
    server.terminate()
    assert " lost the link" not in shell.finish(server)[2]
