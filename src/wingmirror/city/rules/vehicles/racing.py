"""Drivers in a hurry: one that races along a line, and one that rams a target.

Each turns a world and a vehicle into a player's `Input`. So they serve as the server's bots, which
mods put at the wheel, and as scripted players on a client.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, sqrt

import numpy as np

from wingmirror.city.rules.collision import VEHICLES, has_line_of_sight
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.vehicles.autopilot import aim_distance, bearing, pursue
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import STATIC, TICK_RATE, Entity, World
from wingmirror.level.shapes import Places
from wingmirror.vectors import rotate


@dataclass(frozen=True, slots=True)
class RacingStyle:
    # A driver decides this often, about as often as a person does.
    think_ticks: int = 4
    # At full skill: the top speed (m/s), and the acceleration (m/s²) in a bend and under braking.
    top_speed: float = 32.0
    cornering: float = 8.0
    braking: float = 6.5
    # A racer watches this many metres of the line, and overtakes this far to one side of it.
    look_ahead: int = 45
    overtaking_offset: float = 3.0
    # Two vehicles whose centre lines are nearer than this (m) would touch.
    passing_room: float = 2.2
    # With no way round, a racer pushes on at this speed (m/s).
    pushing_speed: float = 3.0
    # A driver who has been slower than `stuck_speed` (m/s) for so long reverses for so long.
    stuck_speed: float = 1.0
    stuck_ticks: int = TICK_RATE
    # A rammer backs off from any shoving match, for another run.
    shoving_speed: float = 2.5
    reversing_ticks: int = 80
    # A rammer attacks at this speed (m/s), and turns towards a target at that one.
    ramming_speed: float = 16.0
    turning_speed: float = 6.0


RACING = RacingStyle()


class Driver:
    """What the two drivers share: backing out when stuck."""

    _stuck_speed = RACING.stuck_speed

    def __init__(self, skill: float) -> None:
        self.skill = skill
        self._moved_at: int | None = None
        self._reversing_until = -1

    def controls(self, world: World, car: Vehicle) -> Input:
        """Return the input to hold until the next decision."""
        target, speed = self._plan(world, car)
        is_trying = speed > 0 and not getattr(car, "held", False)
        if self._moved_at is None or car.speed > self._stuck_speed or not is_trying:
            self._moved_at = world.tick
        if world.tick - self._moved_at > RACING.stuck_ticks:
            self._reversing_until = self._moved_at = world.tick + RACING.reversing_ticks
        if is_trying and world.tick < self._reversing_until:
            # Steering is also what rolls an overturned vehicle back onto its wheels.
            return Input(throttle=-1.0, steer=-1.0 if bearing(car, target) > 0 else 1.0)
        return pursue(car, target, speed)

    def _plan(self, world: World, car: Vehicle) -> tuple[tuple[float, float], float]:
        """Return the point to steer at, and the speed to go at."""
        raise NotImplementedError


class Racer(Driver):
    """Follows a line as fast as its bends allow, goes round what is in the way, and stops."""

    def __init__(self, points: Sequence[Sequence[float]], skill: float = 1.0) -> None:
        super().__init__(skill)
        self.follow(points)

    def follow(self, points: Sequence[Sequence[float]]) -> None:
        """Take another line."""
        corners = np.array([complex(*point[:2]) for point in points])
        stations = np.append(0, np.abs(np.diff(corners)).cumsum())
        # From here on the points are a metre apart, so an index is also a distance.
        metres = np.arange(0, stations[-1] + 2)
        self._line: Places = np.interp(metres, stations, corners)
        span = 5
        padded = np.pad(self._line, span, mode="edge")
        before, after = self._line - padded[: -2 * span], padded[2 * span :] - self._line
        self._left = 1j * np.exp(1j * np.angle(before + after))
        turns = np.maximum(np.abs(np.angle(after * np.conj(before))), 1e-3)
        speeds = np.sqrt(RACING.cornering * self.skill * span / turns)
        speeds = speeds.clip(4, max(RACING.top_speed * self.skill, 4))
        speeds[-1] = 0
        gain = 2 * RACING.braking * metres
        self._speeds = np.sqrt(np.minimum.accumulate((speeds**2 + gain)[::-1])[::-1] - gain)
        self._index, self._offset = 0, 0.0

    def _locate(self, car: Vehicle) -> None:
        """Find the car on the line: just ahead of where it was, unless it has been moved."""
        here = complex(*car.state[:2])
        first = max(self._index - 5, 0)
        gaps = np.abs(self._line[first : self._index + 25] - here)
        if gaps.min() < 10:
            self._index = first + int(gaps.argmin())
        else:
            # A line may pass one place twice, and then the nearer pass along the line counts.
            along = np.abs(np.arange(len(self._line)) - self._index)
            self._index = int((np.abs(self._line - here) + along / 50).argmin())

    def _plan(self, world: World, car: Vehicle) -> tuple[tuple[float, float], float]:
        self._locate(car)
        ahead = slice(self._index, self._index + RACING.look_ahead)
        line, left = self._line[ahead], self._left[ahead]
        speed = float(self._speeds[min(self._index + 2, len(self._speeds) - 1)])
        spots, paces = _obstacles(world, car)
        best, safe = -inf, speed
        for offset in (0.0, RACING.overtaking_offset, -RACING.overtaking_offset):
            shifted = line + left * offset
            if offset and not _is_open(world, car, shifted):
                continue
            limit = min(speed, _safe_speed(shifted, spots, paces))
            # A driver keeps to the line, or else to the side already chosen, if little is lost.
            score = limit + (not offset) + 0.8 * (offset == self._offset)
            if score > best:
                best, safe, chosen = score, limit, offset
            if not offset and limit == speed:
                break
        self._offset = chosen
        aim = min(round(aim_distance(car)), len(line) - 1)
        point = line[aim] + left[aim] * chosen
        target = (point.real, point.imag)
        if abs(bearing(car, target)) > 0.6:
            safe = min(safe, RACING.turning_speed)
        return target, max(safe, min(speed, RACING.pushing_speed))


def _obstacles(world: World, car: Vehicle) -> tuple[Places, np.ndarray]:
    """Return points along each vehicle that is ahead, and each one's speed away from the car."""
    here, forward = complex(*car.state[:2]), complex(*rotate(car.rotation, (1, 0, 0))[:2])
    spots, paces = [], []
    for other in world.bodies_within(car, RACING.look_ahead, VEHICLES):
        at = complex(*other.state[:2])
        if isinstance(other, Vehicle) and ((at - here) * forward.conjugate()).real > 0:
            nose = complex(*rotate(other.rotation, (other.model_spec.length / 2 - 1, 0, 0))[:2])
            spots += [at - nose, at, at + nose]
            paces += [max((complex(*other.velocity[:2]) * forward.conjugate()).real, 0.0)] * 3
    return np.array(spots, complex), np.array(paces)


def _safe_speed(line: Places, spots: Places, paces: np.ndarray) -> float:
    """Return the highest speed from which a car can brake for every obstacle on a line."""
    blocked = np.abs(line[:, None] - spots) < RACING.passing_room
    if not blocked.any():
        return inf
    room = np.maximum(blocked.argmax(axis=0) - 3, 0)
    return sqrt((paces**2 + 2 * RACING.braking * room)[blocked.any(axis=0)].min())


def _is_open(world: World, car: Vehicle, line: Places) -> bool:
    """Return whether a line has no wall across it, or close beside it."""
    z = car.state[2] + 0.3
    points = [car.state[:2], *((point.real, point.imag) for point in line[6:31:8].tolist())]
    return all(
        has_line_of_sight(world, (a[0], a[1], z), (b[0], b[1], z))
        and not world.space.within(car.spec.solid, (*b, z + 0.3, *car.rotation), 0.2, STATIC)
        for a, b in pairwise(points)
    )


class Rammer(Driver):
    """Drives into a target, which is an entity or a point. With none, it brakes."""

    _stuck_speed = RACING.shoving_speed

    def __init__(self, target: Entity | tuple[float, float] | None, skill: float = 1.0) -> None:
        super().__init__(skill)
        self.target = target

    def _plan(self, world: World, car: Vehicle) -> tuple[tuple[float, float], float]:
        target = self.target
        if isinstance(target, Entity) and world.get(target.id) is target:
            body = target.carrier or target
            (x, y, _), (vx, vy, _) = body.position, body.velocity
            lead = min(abs(complex(x, y) - complex(*car.state[:2])) / max(car.speed, 5.0), 0.8)
            point = (x + vx * lead, y + vy * lead)
        elif isinstance(target, tuple):
            point = target
        else:
            return (car.state[0], car.state[1]), 0.0
        is_lined_up = abs(bearing(car, point)) < 0.7
        return point, RACING.ramming_speed * self.skill if is_lined_up else RACING.turning_speed


def bots_of(_: World) -> dict[Vehicle, tuple[Entity, Driver]]:
    """Create the `World.part` that maps each bot's vehicle to the bot's person and its driver."""
    return {}


def drive_bots(world: World) -> None:
    """Let each bot whose turn it is decide, and remove those who have lost their vehicle."""
    if not (bots := world.part(bots_of)):
        return
    for car, (person, driver) in list(bots.items()):
        is_there = world.get(person.id) is person
        if not (is_there and world.get(car.id) is car and car.riders.get(0) is person):
            del bots[car]
            if is_there:
                world.despawn(person)
        elif (world.tick + car.id) % RACING.think_ticks == 0:
            car.control(driver.controls(world, car))
