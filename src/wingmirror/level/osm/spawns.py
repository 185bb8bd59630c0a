"""Chooses where players start: together, on the pavement, beside cars that can be driven off."""

import cmath
from collections.abc import Iterator

import numpy as np
import shapely

from wingmirror.level.format import Bay, LevelData, Spawn
from wingmirror.level.ground import half_width
from wingmirror.level.lanes import Lane
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import ShapeIndex, pose_on, spot
from wingmirror.level.shapes import heading, point

# The places where a player may stand, in metres ahead of a car's middle (real) and to its left
# (imaginary). The first ones look along the street, and are preferred.
_BESIDE = (
    -5 + 1.9j,
    -5 - 1.9j,
    5 + 1.9j,
    5 - 1.9j,
    -4.2 + 2.2j,
    -4.2 - 2.2j,
    -3.6,
    3.6,
    2.2j,
    -2.2j,
)
# In metres: the free room round a player, the camera's distance behind them, and its free room.
_ELBOW_ROOM, _CAMERA_DISTANCE, _CAMERA_ROOM = 0.7, 4.0, 1.0
# A car within this many metres of a lane is at the kerb.
_KERBSIDE = 6.0
# Cars within this many metres of each other are one group.
_GROUP = 80.0


def spawns_of(
    level: LevelData, lanes: list[Lane], obstacles: ShapeIndex, walls: ShapeIndex
) -> tuple[Spawn, ...]:
    """Return spawns that are clear of `obstacles`, preferably with the camera clear of `walls`."""

    def is_cramped(choice: tuple[complex, complex]) -> bool:
        at, facing = choice
        camera = spot(at - facing / abs(facing) * _CAMERA_DISTANCE)
        return bool(walls.touching(camera.buffer(_CAMERA_ROOM, quad_segs=2)))

    spawns: list[Spawn] = []
    for choices in _candidates(level, lanes):
        for at, facing in sorted(choices, key=is_cramped):
            apart = all(abs(at - complex(*other.at)) > 2 * _ELBOW_ROOM for other in spawns)
            if apart and not obstacles.touching(spot(at).buffer(_ELBOW_ROOM, quad_segs=2)):
                spawns.append(Spawn(point(at), heading(facing)))
                break
        if len(spawns) == TOWN.spawns:
            break
    return tuple(spawns)


def _candidates(level: LevelData, lanes: list[Lane]) -> Iterator[list[tuple[complex, complex]]]:
    """Yield, for each spawn, the places that it could have, each with the direction to face."""
    for bay in _best_first([bay for lot in level.lots for bay in lot.bays], lanes):
        steps = [offset * cmath.rect(1, bay.heading) for offset in _BESIDE]
        yield [(complex(*bay.at) + step, -step) for step in steps]
    for way in sorted(level.footways, key=lambda way: np.hypot(*way.points[0])):
        yield [(complex(*point), 1) for point in way.points]
    if not level.footways:
        # There may be nothing but a motorway.
        for road in sorted(level.roads, key=lambda road: np.hypot(*road.points[0])):
            at, facing = pose_on(line := shapely.LineString(road.points), line.length / 2)
            aside = 1j * facing * (half_width(road) + TOWN.verge + 2)
            yield [(at + aside, facing), (at - aside, facing)]


def _best_first(bays: list[Bay], lanes: list[Lane]) -> list[Bay]:
    """Return the bays with those at the kerb first, outwards from a large group near the middle."""
    if not bays:
        return []
    points = np.asarray(shapely.points([bay.at for bay in bays]))
    streets = shapely.STRtree([shapely.LineString(lane.points) for lane in lanes])
    remote = np.ones(len(bays), bool)
    remote[streets.query(points, "dwithin", _KERBSIDE)[0]] = False
    places = np.array([complex(*bay.at) for bay in bays])
    pairs = shapely.STRtree(points[~remote]).query(points, "dwithin", _GROUP)
    company = np.minimum(np.bincount(pairs[0], minlength=len(bays)), TOWN.spawns / 2)
    first = np.lexsort((np.abs(places), -company, remote))[0]
    return [bays[n] for n in np.lexsort((np.abs(places - places[first]), remote))]
