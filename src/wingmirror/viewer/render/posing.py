"""Turns a frame's entities into instance rows, and keeps their animation state between frames."""

import math
from collections.abc import Mapping

import numpy as np

from wingmirror.columns import grown, room_for
from wingmirror.engine import Frame
from wingmirror.vectors import Vec
from wingmirror.viewer.render.instancing import POSITION, ROTATION, blank_rows
from wingmirror.viewer.render.rotations import axes_of

# The columns of an entity's row in `AnimationMemory`.
_LAST_DRAWN, _GENERATION, _PHASE, _PLACE, _SLOTS = 0, 1, 2, slice(3, 6), slice(6, 18)
# An entity that seems to have moved faster than this (m/s) was teleported.
_FASTEST = 150.0


class AnimationMemory:
    """Each entity's animation state, by id. It is reset if the entity was not in the last frame."""

    def __init__(self) -> None:
        self.rows = np.zeros((0, _SLOTS.stop))
        self.frames = 1
        self.seconds = self.dt = 0.0

    def begin(self, frame: Frame, seconds: float, steps: Mapping[int, Vec]) -> None:
        """Start a frame, in which those on moving floors have made these `steps` over them."""
        self.dt, self.seconds = max(seconds - self.seconds, 0.0), seconds
        self.frames += 1
        if (needed := int(frame.ids.max(initial=0)) + 1) > len(self.rows):
            self.rows = grown(self.rows, room_for(needed))
        for number, step in steps.items():
            self.rows[number, _PLACE] = np.subtract(frame[number].position, step)


class PoseBatch:
    """Some of a frame's entities that are posed together, as arrays with a row for each.

    A poser fills in `rows`, which are the instance rows that get drawn. It may keep numbers from
    one frame to the next in `slots`.
    """

    def __init__(
        self, frame: Frame, indices: np.ndarray, distances: np.ndarray, memory: AnimationMemory
    ) -> None:
        self.frame, self.indices, self._memory = frame, indices, memory
        self.field = frame.fields_of(indices)
        # Each entity's distance from the eye.
        self.distances = distances
        self.seconds, self.dt = memory.seconds, memory.dt
        self.ids, self.kinds, self.speeds = (
            frame.ids[indices],
            frame.kinds[indices],
            frame.speeds[indices],
        )
        poses, generations = frame.poses[indices], frame.generations[indices]
        self.positions, self.axes = poses[:, :3], axes_of(poses[:, 3:])
        self.rows = blank_rows(len(indices))
        self.rows[:, POSITION], self.rows[:, ROTATION] = self.positions, poses[:, 3:]

        kept = self._kept = memory.rows[self.ids]
        self.is_new = (kept[:, _LAST_DRAWN] != memory.frames - 1) | (
            kept[:, _GENERATION] != generations
        )
        # How far each has moved over its floor since the last frame, along its own axes.
        self.displacements = (self.axes @ (self.positions - kept[:, _PLACE])[..., None])[..., 0]
        self.displacements[
            self.is_new | (np.abs(self.displacements).max(axis=1) > 1 + _FASTEST * self.dt)
        ] = 0
        kept[self.is_new] = 0
        kept[:, _LAST_DRAWN], kept[:, _GENERATION] = memory.frames, generations
        kept[:, _PLACE] = self.positions
        self.slots = kept[:, _SLOTS]

    def advance_phase(self, angles: np.ndarray) -> np.ndarray:
        """Advance each entity's wheel or walk cycle by an angle, and return the new phases."""
        phases: np.ndarray = (self._kept[:, _PHASE] + angles) % math.tau
        self._kept[:, _PHASE] = phases
        return phases

    def approach(self, slots: slice, goals: np.ndarray, seconds: float | np.ndarray) -> np.ndarray:
        """Move slots towards their goals at a rate of 1 per `seconds`, and return their values."""
        most = self.dt / seconds
        now: np.ndarray = self.slots[:, slots]
        now += np.minimum(np.maximum(goals - now, -most), most)
        now[self.is_new] = goals[self.is_new]
        return now

    def save(self) -> None:
        """Store the slots and phases for the next frame."""
        self._memory.rows[self.ids] = self._kept


def smoothstep(shares: np.ndarray) -> np.ndarray:
    """Return values from 0 to 1 eased in and out."""
    smooth: np.ndarray = shares * shares * (3 - 2 * shares)
    return smooth


def pick(table: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Return the table's entry for each number, wrapping round at its end."""
    picked: np.ndarray = table[numbers.astype(np.intp) % len(table)]
    return picked
