"""Traffic lights: what each one shows at a tick, and which lanes obey it.

A light depends on nothing but the level and the tick. So the server and every client agree on it
without a byte being sent, and a recording shows it too.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import shapely

from wingmirror.columns import Ints
from wingmirror.engine import TICK_RATE
from wingmirror.level.format import Signal
from wingmirror.level.lanes import Lane
from wingmirror.level.shapes import dots, places

# A car that is too fast to stop when its light turns amber reaches the line within this time.
AMBER_SECONDS = 3.0
# A light governs a stop line within this many metres, whose traffic faces it to within this angle.
REACH, _SKEW = 15.0, 0.6


class Aspect(IntEnum):
    """What a traffic light shows."""

    GREEN = 0
    AMBER = 1
    RED = 2


class SignalTimes:
    """The timing of some traffic lights, in whole ticks so that every machine rounds alike."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        seconds = np.reshape([(each.cycle, each.start, each.green) for each in signals], (-1, 3))
        self._cycles, self._starts, self._greens = np.rint(seconds * TICK_RATE).astype(np.int64).T

    def __len__(self) -> int:
        return len(self._cycles)

    def aspects(self, tick: int) -> Ints:
        """Return the `Aspect` of each light at a tick."""
        since_green = (tick - self._starts) % self._cycles - self._greens
        is_over, is_red = since_green >= 0, since_green >= AMBER_SECONDS * TICK_RATE
        return np.asarray(is_over.astype(np.int64) + is_red)


def signals_of_lanes(signals: Sequence[Signal], lanes: Sequence[Lane]) -> Ints:
    """Return, for each lane, the index of the light that it obeys at its end, or -1.

    A light governs the nearest lane that ends facing it, and the lanes that run beside that one.
    Where several lights govern the same lanes, the nearest counts.
    """
    if not signals:
        return np.full(len(lanes), -1)
    streets = [lane for lane in lanes if lane.junction is None]
    ends = places(lane.points[-1] for lane in streets)
    onward = ends - places(lane.points[-2] for lane in streets)
    poles = places(signal.at for signal in signals)
    facing = np.exp(1j * np.array([signal.heading for signal in signals]))
    light, lane = shapely.STRtree(dots(ends)).query(dots(poles), "dwithin", REACH)
    faces = np.abs(np.angle(-facing[light] / onward[lane])) < _SKEW
    light, lane = light[faces], lane[faces]
    governing: dict[int | None, int] = {}
    settled = set()
    for pair in np.argsort(np.abs(poles[light] - ends[lane]), kind="stable"):
        if light[pair] not in settled:
            settled.add(light[pair])
            governing.setdefault(streets[lane[pair]].carriageway, light[pair])
    return np.array([governing.get(each.carriageway, -1) for each in lanes], np.int64)
