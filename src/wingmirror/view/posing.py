"""Turns a frame's columns into instance rows: where each model is, its joints and its colours."""

import math
from collections.abc import Sequence

import numpy as np

from wingmirror.client.frame import Frame
from wingmirror.game.builds import BUILDS
from wingmirror.game.people import Stance
from wingmirror.view import palette
from wingmirror.view.batches import FIRST_ANGLE, JOINTS, POSITION, ROTATION, blank_rows, tint
from wingmirror.view.models import figures
from wingmirror.view.models.model import SWIVEL
from wingmirror.view.models.vehicles import PAINT_TINT, TAIL_LAMP_TINT, WHEEL_SPIN

# A dog takes this many strides to a person's one.
_DOG_CADENCE = 1.8
# From the position of a figure that is down to the middle of its body.
_LYING_DROP = 0.17
_HALF = math.sqrt(0.5)
_ON_BACK, _ON_SIDE = (0, -_HALF, 0, _HALF), (_HALF, 0, 0, _HALF)


class Poser:
    """Remembers, for each id, how far its wheels or legs have gone round."""

    def __init__(self, kind_names: Sequence[str]) -> None:
        self._names = np.array(kind_names)
        self._is_person, self._is_dog = self._names == "person", self._names == "dog"
        self._wheel_radii = np.array(
            [BUILDS[name].wheel_radius if name in BUILDS else 0.0 for name in kind_names]
        )
        self._places = np.zeros((0, 2))
        self._phases = np.zeros(0)

    def rows(self, frame: Frame, seconds: float) -> np.ndarray:
        rows = blank_rows(len(frame.ids))
        rows[:, POSITION], rows[:, ROTATION] = frame.poses[:, :3], frame.poses[:, 3:]
        radii = self._wheel_radii[frame.kinds]
        people, dogs = self._is_person[frame.kinds], self._is_dog[frame.kinds]

        strides = figures.stride_length(frame.speeds) / np.where(dogs, _DOG_CADENCE, 1)
        phases = self._roll(frame, np.where(radii > 0, radii, strides / math.tau))
        _pose_vehicles(rows, frame, phases)
        for chosen, colours, fallen in (
            (people, figures.PERSON_COLOURS, _ON_BACK),
            (dogs, figures.DOG_COLOURS, _ON_SIDE),
        ):
            if len(which := np.flatnonzero(chosen)):
                some = rows[which]
                _dress(some, frame, which, colours, seconds)
                some[:, JOINTS] = figures.gait_angles(phases[which], frame.speeds[which])
                _take_stances(some, frame.field("stance")[which], fallen)
                rows[which] = some
        return rows

    def _roll(self, frame: Frame, radii: np.ndarray) -> np.ndarray:
        """Advances each phase by the distance gone forward, so that nothing skates."""
        ids = frame.ids
        if (missing := int(ids.max(initial=0)) + 1 - len(self._phases)) > 0:
            self._places = np.pad(self._places, ((0, missing), (0, 0)))
            self._phases = np.pad(self._phases, (0, missing))
        places = frame.poses[:, :2]
        x, y, z, w = frame.poses[:, 3:].T
        east, north = (places - self._places[ids]).T
        ahead = east * (1 - 2 * (y * y + z * z)) + north * 2 * (x * y + z * w)
        phases: np.ndarray = (self._phases[ids] + ahead / radii) % math.tau
        self._places[ids], self._phases[ids] = places, phases
        return phases


def _pose_vehicles(rows: np.ndarray, frame: Frame, phases: np.ndarray) -> None:
    """Fills every row, which is cheaper than choosing: the other kinds overwrite or ignore it."""
    rows[:, FIRST_ANGLE + WHEEL_SPIN] = phases
    rows[:, FIRST_ANGLE + SWIVEL] = frame.field("wheel_angle")
    rows[:, tint(PAINT_TINT)] = _pick(palette.PAINTS, frame.field("paint"))
    slowing = (frame.field("brake") > 0) | (frame.field("throttle") < 0)
    lit = slowing & (frame.speeds > 0.2)
    rows[:, tint(TAIL_LAMP_TINT)] = np.where(lit[:, None], palette.BRAKE_LAMP, palette.TAIL_LAMP)


def _dress(
    rows: np.ndarray,
    frame: Frame,
    which: np.ndarray,
    colours: Sequence[np.ndarray],
    seconds: float,
) -> None:
    outfits = frame.field("outfit")[which]
    pallor = (frame.field("ghost")[which, None] != 0) * (0.65 + 0.2 * math.sin(seconds * 9))
    for number, table in enumerate(colours, start=1):
        colour = _pick(table, outfits)
        rows[:, tint(number)] = colour + (palette.GHOST - colour) * pallor


def _take_stances(rows: np.ndarray, stances: np.ndarray, fallen: tuple[float, ...]) -> None:
    seated = stances == Stance.SEATED
    rows[seated, JOINTS] = figures.SEATED_ANGLES
    rows[seated, POSITION] -= (0, 0, figures.SEATED_DROP)

    down = stances >= Stance.DOWN
    rows[down, JOINTS] = 0
    rows[down, POSITION] -= (0, 0, _LYING_DROP)
    x, y, z, w = fallen
    then_fall = np.array([(w, -z, y, -x), (z, w, -x, -y), (-y, x, w, -z), (x, y, z, w)])
    rows[down, ROTATION] = rows[down, ROTATION] @ then_fall


def _pick(table: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return table.take(numbers.astype(np.intp), axis=0, mode="wrap")
