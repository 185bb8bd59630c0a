"""Finds where a building can have a door with room behind it, and lays out what is inside."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from wingmirror.level.format import DOOR_WIDTH, Camera, Container, Door, Spawn, Terminal, Wall
from wingmirror.level.prisms import SHELL
from wingmirror.level.shapes import Places, boxes, heading, places_of, point
from wingmirror.level.sites.survey import SiteSurvey

# A doorway needs these metres of wall on each side, and of free ground in front.
_JAMB, _PORCH = 1.0, 2.2
# A building under this height has no room for a lintel, and one with more corners costs too many
# hulls.
_LOWEST, _MOST_CORNERS = 3.4, 24
# The most metres from a door to the middle of a street, and of height difference across a floor.
_FURTHEST, _MOST_FALL = 45.0, 2.0
_OFFICE_WIDTH, _OFFICE_DEPTH, _PARTITION = 9.0, 4.5, 0.2


class FloorSpace(NamedTuple):
    """The floor that must be free behind a door, in metres."""

    width: float
    least_depth: float
    most_depth: float


ROOM = FloorSpace(4.4, 4.0, 9.0)
WAREHOUSE = FloorSpace(7.0, 10.5, 15.0)


@dataclass(frozen=True, slots=True)
class Entrance:
    """A doorway in the building of that index, with `depth` metres of free floor behind it."""

    building: int
    at: complex
    inward: complex
    depth: float

    def place(self, deep: float, left: float = 0.0) -> complex:
        """Return the place `deep` metres inside the door and `left` metres to the left."""
        return self.at + self.inward * complex(deep, left)

    def pose(self, deep: float, left: float = 0.0, facing: complex = -1) -> Spawn:
        """Return a place inside with a heading. For `facing`, -1 is out, 1 is in and 1j is left."""
        return Spawn(point(self.place(deep, left)), heading(self.inward * facing))


def entrance_to(survey: SiteSurvey, index: int, floor: FloorSpace) -> Entrance | None:
    """Claim a building and return its best doorway, or None if it has none with such a floor."""
    footprint = survey.buildings[index]
    if not _can_be_hollow(survey, index):
        return None
    width, least, most = floor
    at, inward = _doorways(footprint)
    shapely.prepare(footprint)
    left = np.flatnonzero(
        shapely.contains(footprint, boxes(at, inward, SHELL, least + SHELL, width + 2 * SHELL))
    )
    porches = boxes(at, inward, -_PORCH, -0.1, DOOR_WIDTH + 1)
    for layer in (survey.solids, survey.props, survey.claims, survey.roads):
        left = left[layer.clear(porches[left])]
    left = left[survey.on_land(porches[left]) & survey.is_level(at[left], 2.0)]
    if not len(left):
        return None
    steps = at[left] - 1.2 * inward[left]
    streets = survey.streets.nearest(steps)
    walks = np.abs(streets - steps)
    if walks.min() > _FURTHEST:
        return None
    walks[~survey.can_walk(steps, streets)] = np.inf
    # Of the doors that are about as near to a street, take the most central.
    off_centre = np.abs(at[left] - places_of(footprint.centroid))
    if walks.min() > _FURTHEST:
        return None
    best = left[np.argmin(walks + 0.2 * off_centre)]

    depths = np.arange(least, most, 0.1)
    rooms = boxes(at[best], inward[best], SHELL, depths + SHELL, width + 2 * SHELL)
    survey.claim(np.array([footprint, boxes(at[best], inward[best], -4, 0, 4)[0]]))
    return Entrance(index, at[best], inward[best], depths[shapely.contains(footprint, rooms)].max())


def _can_be_hollow(survey: SiteSurvey, index: int) -> bool:
    """Return whether a building is simple and tall enough, on even ground, and overlaps nothing."""
    building, footprint = survey.level.buildings[index], survey.buildings[index]
    corners = sum(map(len, (building.outline, *building.holes)))
    if (
        building.hollow
        or building.clearance
        or building.use in ("church", "plain", "statue")
        or building.height < _LOWEST
        or corners > _MOST_CORNERS
    ):
        return False
    inside = np.array([footprint.buffer(-SHELL, join_style="mitre")])
    layers = (survey.claims, survey.props, survey.footways, survey.roads, survey.kerbs)
    if survey.solids.count(inside)[0] != 1 or not all(layer.clear(inside)[0] for layer in layers):
        return False
    return survey.is_even(footprint, _MOST_FALL)


def _doorways(footprint: shapely.Polygon) -> tuple[Places, Places]:
    """Return possible places for a door along the outline, and the inward direction at each."""
    corners = places_of(shapely.orient_polygons(footprint).exterior)
    at, inward = [], []
    for start, step in zip(corners.tolist(), np.diff(corners).tolist(), strict=False):
        if (play := abs(step) / 2 - DOOR_WIDTH / 2 - _JAMB) >= 0:
            along, count = step / abs(step), int(play / 1.5)
            at += [start + step / 2 + 1.5 * n * along for n in range(-count, count + 1)]
            inward += [1j * along] * (2 * count + 1)
    return np.array(at, dtype=np.complex128), np.array(inward, dtype=np.complex128)


@dataclass(frozen=True, slots=True)
class Warehouse:
    """The parts inside the building of a break-in mission."""

    walls: list[Wall]
    doors: list[Door]
    cameras: list[Camera]
    terminal: Terminal
    note: Container
    safe: Spawn


def lay_out_warehouse(survey: SiteSurvey, entrance: Entrance, site: str) -> Warehouse:
    """Return an office walled off round the entrance, and beyond it a store with a watched safe.

    The cameras hang on the store's side of the partition and look away from it, so that they see no
    part of the office, even through its open door.
    """
    footprint = survey.buildings[entrance.building]
    height = survey.level.buildings[entrance.building].height
    (office,) = boxes(entrance.at, entrance.inward, -0.5, _OFFICE_DEPTH, _OFFICE_WIDTH)
    # A partition ends within the outer wall.
    within = footprint.buffer(-_PARTITION, join_style="mitre")
    partitions = shapely.get_parts(shapely.line_merge(office.exterior.intersection(within)))
    lines = [shapely.remove_repeated_points(line, 0.05) for line in partitions if line.length > 0.1]
    walls = [
        Wall(tuple(map(point, places_of(line))), round(height - 0.2, 2), _PARTITION)
        for line in lines
    ]
    outer, inner = entrance.pose(0), entrance.pose(_OFFICE_DEPTH)
    desk, chest = entrance.pose(_OFFICE_DEPTH - 0.5, 2.7), entrance.pose(_OFFICE_DEPTH - 0.55, -2.7)
    mounts = (
        entrance.pose(_OFFICE_DEPTH + 0.35, 0, facing=1),
        entrance.pose(_OFFICE_DEPTH + 0.35, 3.1, facing=4 - 3j),
    )
    return Warehouse(
        walls,
        [Door(outer.at, outer.heading, "key", site), Door(inner.at, inner.heading, "keypad", site)],
        [Camera(mount.at, mount.heading, 2.8, site) for mount in mounts],
        Terminal(desk.at, desk.heading, site),
        Container(chest.at, chest.heading, "note", site),
        entrance.pose(entrance.depth - 0.5),
    )
