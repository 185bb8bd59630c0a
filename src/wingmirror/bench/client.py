"""Measures a client's CPU in a busy street with no window, as a player's and as a bot's."""

from contextlib import ExitStack

import numpy as np

from wingmirror.bench.recorded_street import RecordedStreet, play_back, timed
from wingmirror.bench.report import Report
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.level import Level

PLAYERS, SECONDS = 8, 15
# The demo's bots have two cores, less what its server takes.
BOT_CORES = 1.6
_LABELS = {
    "network_s": "QUIC",
    "update_s": "update()",
    "frame_s": "frame()",
    "client_s": "All three",
    "bot_s": "A bot, in turn with the others",
}


def measure(level: Level, players: int, seconds: float) -> dict[str, float]:
    """Return the mean CPU seconds that each part takes for a frame, and the entities drawn."""
    with ExitStack() as stack:
        street = RecordedStreet(level, players, stack)
        joining = len(street.recording)
        freeze_heap()
        for _ in range(round(seconds * TICK_RATE)):
            street.step(drive=True)
    channel = Channel()
    client = Client(CITY, channel, "player 1")
    for recorded in street.recording[:joining]:
        play_back(client, channel, recorded)
    freeze_heap()
    costs = [
        (recorded.network, play_back(client, channel, recorded), timed(client.frame))
        for recorded in street.recording[joining:]
    ]
    assert client.world.state_hash() == street.bots[0].client.world.state_hash()
    network, update, frame = np.mean(costs, axis=0).tolist()
    return {
        "network_s": network,
        "update_s": update,
        "frame_s": frame,
        "client_s": network + update + frame,
        "bot_s": float(np.mean(street.bot_frames)),
        "entities": len(client.frame()),
    }


def run(level: Level | None = None, players: int = PLAYERS, seconds: float = SECONDS) -> Report:
    figures = measure(level or Level.city(), players, seconds)
    target = BOT_CORES * DT / PLAYERS
    return Report(
        "A client's CPU in a busy street, with no window",
        ("", "For each frame", "Of a core"),
        [
            (label, f"{figures[key] * 1000:.2f} ms", f"{figures[key] / DT:.1%}")
            for key, label in _LABELS.items()
        ],
        figures,
        figures["bot_s"] <= target,
        f"{seconds:g} s of {players} bots who set off together downtown, on the poor link over "
        f"QUIC. One client, which draws {figures['entities']:.0f} entities, is then played back "
        "alone. A bot thinks, but makes no frame. Its target is "
        f"{target * 1000:.1f} ms, at which the demo's {PLAYERS} run at full rate on two cores.",
    )
