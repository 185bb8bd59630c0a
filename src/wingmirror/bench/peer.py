"""Compares the clients that one core serves with `mpgameserver`, sending the same entities."""

import sys
from contextlib import ExitStack, closing, redirect_stdout
from importlib.util import find_spec
from typing import Any

import numpy as np

from wingmirror.bench.load_test.rig import LoadTest, square_of, standard_city
from wingmirror.bench.report import Report
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.server.interest_management import FLIPPED_AT, SENT_AT
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.level import Level
from wingmirror.level.format import Point

SPREAD_PLAYERS, SQUARE_PLAYERS = 200, 100
WARM_UP_SECONDS, SECONDS = 2, 2
# These parts of our tick do the work that mpgameserver is given, and also choose what to send.
NETWORKING_PARTS = ("receive", "sessions", "snapshots", "send")
_TITLE = "Clients served by one core"
_LABELS = {
    "wingmirror": "Wingmirror, the whole tick",
    "networking": "Wingmirror, its networking alone",
    "messages": "mpgameserver, a message for each client",
    "shared": "mpgameserver, each entity serialised once",
    "struct": "mpgameserver's connection, with struct",
}


def _changes_sent(server: Server) -> dict[int, list[int]]:
    """Return the ids sent to each client in this tick, leaving out removals and repeats."""
    table, interest, tick = server.entity_table, server.snapshots.interest, server.world.tick
    changes = {}
    for number, session in enumerate(server.sessions):
        if (tick - session.slot) % SNAPSHOT_INTERVAL_TICKS == 0:
            ids = interest.seen_by(session.slot)
            stamps = interest.sets.stamps[session.slot, ids] + np.int64(interest.sets.epoch)
            since = np.maximum(table.changed_at[ids], stamps[:, FLIPPED_AT])
            is_change = (stamps[:, SENT_AT] == tick) & (since > tick - SNAPSHOT_INTERVAL_TICKS)
            changes[number] = ids[is_change].tolist()
    return changes


def measure(level: Level, square: Point | None, players: int, seconds: float) -> dict[str, Any]:
    """Run our server and mpgameserver in turns, and return each one's cost and bandwidth."""
    # mpgameserver imports pygame if that is installed, and pygame prints a greeting.
    with redirect_stdout(sys.stderr):
        from wingmirror.bench import peer_server

    with LoadTest(level, square) as load, ExitStack() as stack:
        load.fill(players)
        load.run(min(WARM_UP_SECONDS, seconds))
        peers = {
            n: stack.enter_context(closing(peer_server.PeerServer(encoding, players)))
            for n, encoding in peer_server.ENCODINGS.items()
        }
        freeze_heap()
        load.part_seconds.clear()
        meter, ours = load.listener.traffic().meter, 0.0
        sizes: list[int] = []
        before = dict.fromkeys(("wingmirror", "networking"), meter.bytes_sent)
        before |= {name: peer.bytes_down for name, peer in peers.items()}
        for _ in range(round(seconds * TICK_RATE)):
            ours += load.step()
            changes = _changes_sent(load.server)
            sizes += map(len, changes.values())
            ids = sorted(set().union(*changes.values()))
            # The first ten columns are the position, the rotation and the velocity.
            states = load.server.entity_table.states[ids, :10].tolist()
            turn = peer_server.tick_of(dict(zip(ids, states, strict=True)), changes)
            for peer in peers.values():
                peer.step(turn)
        meter = load.listener.traffic().meter
        totals = {"wingmirror": (ours, meter.bytes_sent)}
        totals["networking"] = (
            sum(load.part_seconds[part] for part in NETWORKING_PARTS),
            meter.bytes_sent,
        )
        totals |= {name: (peer.seconds, peer.bytes_down) for name, peer in peers.items()}
    return {
        "entities_per_snapshot": float(np.mean(sizes)),
        "snapshots_per_second": len(sizes) / players / seconds,
        "servers": {
            name: {
                "clients_per_core": players * seconds / cost,
                "down_kbit_s": (size - before[name]) * 8 / 1000 / players / seconds,
            }
            for name, (cost, size) in totals.items()
        },
    }


def run(seconds: float = SECONDS) -> Report:
    if find_spec("mpgameserver") is None:
        advice = "This needs mpgameserver: pip install mpgameserver==0.2.4"
        return Report(_TITLE, ("",), [("Not measured",)], {}, False, advice)
    level = standard_city()
    figures = {
        "spread": measure(level, None, SPREAD_PLAYERS, seconds),
        "square": measure(level, square_of(level), SQUARE_PLAYERS, seconds),
    }
    loads = [each["servers"] for each in figures.values()]
    return Report(
        _TITLE,
        (
            "Server",
            f"{SPREAD_PLAYERS} spread out",
            "kbit/s",
            f"{SQUARE_PLAYERS} in a square",
            "kbit/s",
        ),
        [
            (label, *(f"{figure:,.0f}" for load in loads for figure in load[name].values()))
            for name, label in _LABELS.items()
        ],
        figures,
        loads[0]["wingmirror"]["clients_per_core"] >= loads[0]["shared"]["clients_per_core"],
        "The players over the share of a core that they take, and what each is sent. For "
        f"{seconds:g} s of the standard load the servers take turns at each tick. A snapshot has "
        f"{figures['spread']['entities_per_snapshot']:.0f} changed entities, or "
        f"{figures['square']['entities_per_snapshot']:.0f} in the square. Our whole tick is "
        "physics, the game, interest, encoding, QUIC and sockets. mpgameserver pays for its loop, "
        "its serialiser and its connection alone. The target is for the whole tick, spread out: as "
        "many as it serves with each entity serialised once.",
    )
