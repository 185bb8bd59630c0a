"""Right of way: a car crosses a stop line only once it is granted the connector beyond.

A *connector* is a lane through a junction, and a grant reserves it. A grant needs room on the far
side and no ungranted car in front, so a holder never waits for another grant, and grants cannot
deadlock. Of the cars that could go, the first to ask goes first, so none starves. A car that cannot
go blocks only its own lane, and tries another way after a while.

A traffic light that is not green gives no grant, and takes back that of a car that can still stop.
"""

from dataclasses import dataclass

import numpy as np

from wingmirror.city.ambient.agents import DECISION_TICKS
from wingmirror.city.ambient.plane import Mask, marked
from wingmirror.city.ambient.traffic.cars import Cars
from wingmirror.city.ambient.traffic.lanes import DRIVING, safe_speed
from wingmirror.city.ambient.traffic.perception import Outlook
from wingmirror.columns import Floats
from wingmirror.level.signals import Aspect


@dataclass(frozen=True, slots=True)
class JunctionSettings:
    # A driver asks this far (m) before having to brake, and so never brakes at a free junction.
    asking_distance: float = 12.0
    # A car's nose stops this far (m) from the line.
    line_gap: float = 0.5
    # A driver who finds no room chooses the way afresh this often, which undoes a gridlock.
    patience_ticks: int = 300
    # After this long (s) without progress, a car loses its reservations and is only an obstacle.
    forfeit_seconds: float = 20.0


JUNCTIONS = JunctionSettings()
_NEVER = np.iinfo(np.int64).max


def stop_line_distance(cars: Cars) -> Floats:
    """Return the distance from each car's nose to the first stop line that it may not cross."""
    ends = cars.tracks.lengths[cars.routes].cumsum(axis=1)
    inside = cars.tracks.is_connector[cars.routes[:, 0]]
    line = np.where(inside, ends[:, 1], np.where(cars.granted, ends[:, 2], ends[:, 0]))
    distance: Floats = line - cars.along - cars.half_length - JUNCTIONS.line_gap
    return distance


def _has_room(cars: Cars, inside: Mask) -> Mask:
    """Return whether the lane beyond each car's next connector has room for it.

    Cars that are on their way into that lane count as being in it.
    """
    lanes, (here, onward, beyond) = cars.tracks, cars.routes.T[:3]
    space = 2 * cars.half_length + DRIVING.queue_gap
    bound_for = np.where(inside, onward, np.where(cars.granted, beyond, here))
    taken = np.bincount(bound_for, space, len(lanes.lengths))[beyond]
    room: Mask = (taken == 0) | (taken + space < lanes.lengths[beyond])
    return room


def _has_green(cars: Cars) -> Mask | bool:
    """Return whether each car's lane ends at a green light, or at none."""
    lanes = cars.tracks
    if not lanes.lights:
        return True
    lights = lanes.light_of[cars.routes[:, 0]]
    green: Mask = (lights < 0) | (lanes.lights.aspects(cars.world.tick)[lights] == Aspect.GREEN)
    return green


def give_way(cars: Cars, speed: Floats, outlook: Outlook) -> Floats:
    """Grant what can be granted, and return the speeds at which the rest stop at their lines."""
    lanes, tick = cars.tracks, cars.world.tick
    here, onward = cars.routes[:, 0], cars.routes[:, 1]
    # The size is one more than the number of lanes, for the -1 that pads `crosses`.
    size = len(lanes.lengths) + 1
    inside = lanes.is_connector[here]
    rest = lanes.lengths[here] - cars.along - cars.half_length
    through = rest + lanes.lengths[onward] + 2 * cars.half_length + DRIVING.queue_gap
    clear = outlook.queue_gap > through
    active = (cars.stuck_seconds < JUNCTIONS.forfeit_seconds) | (speed > DRIVING.standing_speed)

    can_stop = rest > speed**2 / (2 * DRIVING.braking)
    green = _has_green(cars)
    cars.granted &= ~inside & (clear & green | ~can_stop)
    near = safe_speed(rest - JUNCTIONS.asking_distance) <= speed + DRIVING.acceleration
    asking = ~inside & ~cars.granted & near
    cars.asked_at = np.where(asking, np.where(cars.asked_at, cars.asked_at, tick), 0)

    front = np.full(size, -1.0)
    np.maximum.at(front, here[~cars.granted], cars.along[~cars.granted])
    first = asking & green & (cars.along == front[here])
    able = first & clear & _has_room(cars, inside)

    tail_inside = ~inside & (cars.along < cars.half_length)
    # Each reservation is a connector, which cars hold it, and how far along it their tails are.
    tail = cars.along - cars.half_length
    holds = (
        (here, inside, tail),
        (onward, cars.granted, tail - lanes.lengths[here]),
        (cars.came_from, tail_inside, tail + lanes.lengths[cars.came_from]),
    )
    taken = np.concatenate([lane[does & active] for lane, does, _ in holds])
    tails = np.concatenate([along[does & active] for _, does, along in holds])
    barred = marked(size, lanes.crosses[taken][tails[:, None] < lanes.releases[taken]])
    rows = np.flatnonzero(able)
    tickets = cars.asked_at[rows] * len(cars) + rows
    earliest = np.full(size, _NEVER)
    earliest[onward[rows]] = tickets
    rivals = lanes.crosses[onward[rows]]
    going = rows[~barred[onward[rows]] & (tickets < earliest[rivals].min(axis=1))]
    cars.granted[going] = True
    # Waiting for one's turn is not being stuck.
    cars.stuck_seconds[going] = 0

    waited = tick - cars.asked_at + DECISION_TICKS
    impatient = np.flatnonzero(first & ~able & (waited % JUNCTIONS.patience_ticks < DECISION_TICKS))
    if len(impatient):
        cars.routes[impatient] = lanes.routes_from(here[impatient])
    return safe_speed(stop_line_distance(cars))
