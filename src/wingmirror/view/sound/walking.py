"""What the nearest people sound like: their footsteps, and the doors of the cars that they use."""

from collections.abc import Sequence

import numpy as np

from wingmirror.client.frame import Frame
from wingmirror.columns import Floats
from wingmirror.engine import Kind
from wingmirror.game.people import GAIT, Person, Stance
from wingmirror.view.models.figures import stride_length
from wingmirror.view.sound.mix import CARRIES, MIXING, Mix

_DOORS = {Stance.BOARDING: "latch", Stance.EXITING: "latch"}
# m/s. Slower than the first is shuffling, and rising or falling faster than the second is flight.
_SHUFFLE, _FLIGHT = 0.4, 1.5


class Walking:
    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._is_person = np.array([issubclass(k.cls, Person) and k.name != "dog" for k in kinds])
        # By id: how many steps each has taken, and its height and stance.
        self._heard: dict[int, tuple[float, float, int]] = {}

    def listen(self, mix: Mix, frame: Frame, distances: Floats, dt: float) -> None:
        rows = np.flatnonzero(self._is_person[frame.kinds] & (distances < CARRIES["latch"].far))
        before, self._heard = self._heard, {}
        if not len(rows):
            return
        rows = rows[np.argsort(distances[rows])[: 4 * MIXING.walkers]]
        speeds = frame.speeds[rows]
        steps = 2 * speeds * dt / stride_length(speeds)
        columns = (frame.ids[rows], frame.poses[rows, :3], speeds, steps)
        stances = frame.field("stance")[rows].astype(int).tolist()
        walkers = 0
        for number, place, speed, step, stance in zip(
            *(column.tolist() for column in columns), stances, strict=True
        ):
            taken, height, was = before.get(number, (0.7, place[2], stance))
            if stance != was and (door := _DOORS.get(stance, "slam" if was in _DOORS else None)):
                mix.cue(door, place)
            on_foot = stance == Stance.STANDING and abs(place[2] - height) < _FLIGHT * dt
            if on_foot and speed > _SHUFFLE and (walkers := walkers + 1) <= MIXING.walkers:
                if int(taken + step) > int(taken):
                    foot = 0.95 + 0.1 * (int(taken) % 2)
                    mix.cue("step", place, 0.3 + 0.7 * speed / GAIT.sprint_speed, foot)
                taken += step
            self._heard[number] = taken, place[2], stance
