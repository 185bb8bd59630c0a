"""An autopilot that follows the lanes by pure pursuit, and turns at random at junctions.

It produces the same `Input` as a player. Bots and benchmarks drive with it.
"""

from dataclasses import dataclass
from math import atan, atan2, hypot, remainder, sin, sqrt, tau
from random import Random

from wingmirror.city.rules.input import CONTROL_STEP, Input
from wingmirror.city.rules.vehicles.controls import steering_lock
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import World
from wingmirror.level.lanes import LaneGraph, lane_graph
from wingmirror.vectors import heading_of


@dataclass(frozen=True, slots=True)
class DrivingStyle:
    # A driver steers at a point `aim_distance` (m) plus `aim_seconds` of travel ahead. With less
    # the car weaves, and with more it cuts corners.
    aim_distance: float = 3.5
    aim_seconds: float = 0.35
    # The deceleration (m/s²) that a driver plans on for a turn or a stop.
    comfortable_braking: float = 3.5
    # Throttle or brake for each m/s by which the speed is off.
    pedal_gain: float = 0.25


STYLE = DrivingStyle()


def lanes_of(world: World) -> LaneGraph:
    """Create the `World.fixture` that holds the level's lane graph."""
    return lane_graph(world.level)


class Route:
    """The lanes ahead of a vehicle, and how far along the first of them it is."""

    def __init__(self, graph: LaneGraph, lane: int, along: float, rng: Random) -> None:
        self._graph, self._rng = graph, rng
        self.lanes = [lane]
        self.along = along

    def lane(self, index: int) -> int:
        """Return the number of the lane that is `index` lanes ahead, choosing more as needed."""
        while index >= len(self.lanes):
            self.lanes.append(self._rng.choice(self._graph.lanes[self.lanes[-1]].next))
        return self.lanes[index]

    def point(self, ahead: float) -> tuple[float, float]:
        """Return the point that is `ahead` metres further along the route."""
        along, index = self.along + ahead, 0
        while along > (lane := self._graph.lanes[self.lane(index)]).length:
            along, index = along - lane.length, index + 1
        return lane.point_at(along)

    def follow(self, x: float, y: float) -> float:
        """Advance along the route to a position, and return its distance from the route."""
        (a, b), (c, d) = self.point(0.0), self.point(1.0)
        self.along += max((x - a) * (c - a) + (y - b) * (d - b), 0.0)
        while self.along > (length := self._graph.lanes[self.lanes[0]].length):
            self.lane(1)
            del self.lanes[0]
            self.along -= length
        return abs((x - a) * (d - b) - (y - b) * (c - a))

    def speed_limit(self) -> float:
        """Return the highest speed that leaves room to slow down for the next lane."""
        here, onward = self._graph.lanes[self.lane(0)], self._graph.lanes[self.lane(1)]
        return min(here.speed_limit, stopping_speed(here.length - self.along, onward.speed_limit))


def stopping_speed(distance: float, final_speed: float = 0.0) -> float:
    """Return the speed from which comfortable braking over `distance` leaves `final_speed`."""
    return sqrt(final_speed**2 + 2 * STYLE.comfortable_braking * max(distance, 0.0))


def aim_distance(vehicle: Vehicle) -> float:
    """Return how far ahead (m) a vehicle should steer at, given its speed."""
    return STYLE.aim_distance + STYLE.aim_seconds * vehicle.speed


def bearing(vehicle: Vehicle, target: tuple[float, float]) -> float:
    """Return the angle (rad) from a vehicle's heading to a point, positive to the left."""
    direction = atan2(target[1] - vehicle.state[1], target[0] - vehicle.state[0])
    return remainder(direction - heading_of(vehicle.rotation), tau)


def pursue(vehicle: Vehicle, target: tuple[float, float], speed: float) -> Input:
    """Return the input that drives a vehicle on an arc through a point, at a target speed."""
    model_spec, now = vehicle.model_spec, vehicle.speed
    angle = bearing(vehicle, target)
    distance = max(hypot(target[0] - vehicle.state[0], target[1] - vehicle.state[1]), 1.0)
    if abs(angle) > 1:
        # The arc through a point that is off to the side, or behind, would be far too wide.
        angle, distance = max(min(angle, 1.0), -1.0), 1.0
    wheels = atan(2 * model_spec.wheelbase * sin(angle) / distance)
    push = speed / model_spec.top_speed + (speed - now) * STYLE.pedal_gain if speed > 0 else -1.0

    def quantise(value: float, low: float) -> float:
        return round(max(min(value, 1.0), low) / CONTROL_STEP) * CONTROL_STEP

    steer = quantise(wheels / steering_lock(model_spec, now), -1.0)
    return Input(throttle=quantise(push, 0.0), brake=quantise(-push, 0.0), steer=steer)
