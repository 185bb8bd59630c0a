"""How many clients a core serves, against `mpgameserver` sending them the same entities."""

import sys
from contextlib import ExitStack, closing, redirect_stdout
from importlib.util import find_spec
from typing import Any

import numpy as np

from wingmirror.lab.bench.report import Report
from wingmirror.lab.load.stand import Stand, standard_city
from wingmirror.level import Level
from wingmirror.live.heap import freeze_heap
from wingmirror.server.server import Server
from wingmirror.world.time import SNAPSHOT_INTERVAL_TICKS, TICK_RATE

PLAYERS, WARM_UP_SECONDS, SECONDS = 128, 3, 3
TARGET = 5
_TITLE = "Clients served by one core"
_LABELS = {
    "wingmirror": "Wingmirror, the whole tick",
    "messages": "mpgameserver, a message for each client",
    "shared": "mpgameserver, each entity serialised once",
    "struct": "mpgameserver's connection, with struct",
}


def _news(server: Server) -> dict[int, list[int]]:
    """What each client was sent in this tick, less removals and what is only being repeated."""
    table, interest, tick = server.table, server._replication.interest, server.world.tick
    news = {}
    for number, session in enumerate(server.sessions):
        if session.unacknowledged and (sent := session.unacknowledged[-1]).tick == tick:
            ids = sent.ids[interest.visible[session.slot, sent.ids]]
            since = np.maximum(table.changed_at[ids], interest.flipped_at[session.slot, ids])
            news[number] = ids[since > tick - SNAPSHOT_INTERVAL_TICKS].tolist()
    return news


def measure(level: Level, players: int, seconds: float) -> dict[str, Any]:
    # It imports pygame where there is one, which prints a greeting.
    with redirect_stdout(sys.stderr):
        from wingmirror.lab.rival import WAYS, Rival, turn_of

    with Stand(level) as stand, ExitStack() as stack:
        stand.fill(players)
        stand.run(min(WARM_UP_SECONDS, seconds))
        rivals = {n: stack.enter_context(closing(Rival(way, players))) for n, way in WAYS.items()}
        freeze_heap()
        meter, ours = stand.listener.socket.meter, 0.0
        sizes: list[int] = []
        before = {"wingmirror": meter.bytes_sent} | {n: r.bytes_down for n, r in rivals.items()}
        for _ in range(round(seconds * TICK_RATE)):
            ours += stand.step()
            news = _news(stand.server)
            sizes += map(len, news.values())
            ids = sorted(set().union(*news.values()))
            states = stand.server.table.states[ids, :10].tolist()
            turn = turn_of(dict(zip(ids, states, strict=True)), news)
            for rival in rivals.values():
                rival.step(turn)
        totals = {"wingmirror": (ours, meter.bytes_sent)}
        totals |= {name: (rival.seconds, rival.bytes_down) for name, rival in rivals.items()}
    return {
        "entities_per_snapshot": float(np.mean(sizes)),
        "snapshots_per_second": len(sizes) / players / seconds,
        "servers": {
            name: {
                "cores": cost / seconds,
                "clients_per_core": players * seconds / cost,
                "down_kbit_s": (size - before[name]) * 8 / 1000 / players / seconds,
            }
            for name, (cost, size) in totals.items()
        },
    }


def run(players: int = PLAYERS, seconds: float = SECONDS) -> Report:
    if find_spec("mpgameserver") is None:
        mend = "This needs mpgameserver: pip install mpgameserver==0.2.4"
        return Report(_TITLE, ("",), [("Not measured",)], {}, False, mend)
    figures = measure(standard_city(), players, seconds)
    servers = figures["servers"]
    ours = servers["wingmirror"]["clients_per_core"]
    return Report(
        _TITLE,
        ("Server", f"Cores for {players}", "Clients a core", "Ours, times", "Down"),
        [
            (
                _LABELS[name],
                f"{each['cores']:.2f}",
                f"{each['clients_per_core']:.0f}",
                f"{ours / each['clients_per_core']:.1f}",
                f"{each['down_kbit_s']:,.0f} kbit/s",
            )
            for name, each in servers.items()
        ],
        figures,
        ours >= TARGET * servers["messages"]["clients_per_core"],
        f"{seconds:g} s of the standard load, the four taking turns at each tick: "
        f"{figures['entities_per_snapshot']:.0f} changed entities for each client, "
        f"{figures['snapshots_per_second']:.0f} times a second. Ours pays for physics, the game, "
        "interest, encoding, QUIC and sockets. mpgameserver pays for its loop, its serialiser and "
        f"its connection alone. The target is {TARGET} times its first row, which is how its own "
        "examples send.",
    )
