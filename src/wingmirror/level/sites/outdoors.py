"""Finds free room outdoors: a *spot* for a container or a person, or a *berth* for vehicles.

A berth is a place on tarmac for a mission's vehicles, with a straight, clear way to the street.
"""

import cmath
from dataclasses import dataclass

import numpy as np
import shapely

from wingmirror.level.format import Lot, LotUse, Spawn
from wingmirror.level.shapes import Mask, Places, Shapes, boxes, dots, heading, places_of, point
from wingmirror.level.sites.survey import FROM_MOTORWAYS, ShapeLayer, SiteSurvey

# Half the depth of a container, and its width, in metres and with a little to spare.
_CONTAINER_HALF_DEPTH, _CONTAINER_WIDTH = 0.4, 1.2
# A spot keeps these metres from a footway, so that the crowd can pass, and from vehicles and
# pieces, so that a player can pass and is not offered the car instead.
_FROM_FOOTWAYS, _FROM_PROPS = 1.05, 1.7
# This many metres stay free ahead of a car near a spawn, so that a new player can drive off.
_DRIVE_OFF = 25.0
# Passers-by notice a spot within this many metres of the middle of a street.
_BY_THE_STREET = 14.0
_GOLDEN_ANGLE = 2.399963
_BATCH = 80


def spot_near(survey: SiteSurvey, centre: complex, least: float, most: float) -> Spawn | None:
    """Claim a free spot off the tarmac, `least` to `most` metres away, that faces a street.

    It is the nearest one that passers-by would notice or, failing that, the nearest of all.
    """
    for furthest in (_BY_THE_STREET, np.inf):
        for at in _spiral(centre, least, most, 2.0):
            street = survey.streets.nearest(at)
            near = np.abs(street - at) < furthest
            if spot := _first_free(survey, at[near], street[near], (survey.lots, 0.3)):
                return spot
    return None


def spot_in_view(survey: SiteSurvey, spawn: Spawn) -> Spawn | None:
    """Claim a free spot, in a lot if need be, in plain view of a player at the spawn."""
    start, facing = complex(*spawn.at), cmath.rect(1, spawn.heading)
    at, direction = survey.bays
    near = np.abs(at - start) < 2 * _DRIVE_OFF
    exits = ShapeLayer(boxes(at[near], direction[near], 0, _DRIVE_OFF, 2.2))
    for spots in _spiral(start + 4 * facing, 0, 40, 1.0):
        if spot := _first_free(survey, spots, np.full_like(spots, start), (exits, 1.0)):
            return spot
    return None


def _spiral(centre: complex, least: float, most: float, spacing: float) -> list[Places]:
    """Return evenly spread places in batches, from the centre out along a sunflower spiral."""
    turns = np.arange(np.pi * (least / spacing) ** 2, np.pi * (most / spacing) ** 2)
    radii = spacing * np.sqrt(turns / np.pi)
    spots = np.asarray(centre + radii * np.exp(1j * _GOLDEN_ANGLE * turns), dtype=np.complex128)
    return [spots[first : first + _BATCH] for first in range(0, len(spots), _BATCH)]


def _first_free(
    survey: SiteSurvey, at: Places, approach: Places, avoid: tuple[ShapeLayer, float]
) -> Spawn | None:
    """Claim and return the first place that is free and can be walked to from its `approach`.

    `avoid` is one more layer to keep clear of, with its margin in metres.
    """
    facing = np.exp(1j * np.angle(approach - at))
    bodies: Shapes = boxes(
        at, facing, -_CONTAINER_HALF_DEPTH, _CONTAINER_HALF_DEPTH, _CONTAINER_WIDTH
    )
    front = at + facing * (_CONTAINER_HALF_DEPTH + 0.8)
    margins = (
        avoid,
        (survey.solids, 0.2),
        (survey.roads, 1.5),
        (survey.motorways, FROM_MOTORWAYS),
        (survey.claims, 0.5),
        (survey.footways, _FROM_FOOTWAYS),
        (survey.props, _FROM_PROPS),
        (survey.clearways, 0.3),
        (survey.kerbs, 0.05),
    )
    left = np.flatnonzero(survey.on_land(bodies) & survey.is_level(at, 1.0))
    for layer, margin in margins:
        left = left[layer.clear(bodies[left], margin)]
    if len(left):
        left = left[survey.can_walk(front[left], approach[left])]
    if not len(left):
        return None
    best = left[0]
    survey.claim(boxes(at[best], facing[best], -1.0, 2.0, _CONTAINER_WIDTH + 1.5))
    return Spawn(point(at[best]), heading(facing[best]))


@dataclass(frozen=True, slots=True)
class BerthNeeds:
    """The room that a mission's vehicles need, as they stand facing the street. All in metres."""

    # The tarmac must reach from `back` to `front` along the way out, measured from the berth.
    back: float
    front: float
    # The width of that tarmac, and of the way out.
    width: float
    # The least distance from the middle of the street.
    setback: float
    # The uses of lot that will do, each with the extra distance that it counts as. The first is
    # best.
    detours: dict[LotUse, float]
    # Whether the vehicles stand there for long, and so must not block walkers or parked vehicles.
    stays: bool = True


@dataclass(frozen=True, slots=True)
class Berth:
    """A place that was found for a mission's vehicles."""

    at: complex
    # The direction to the street.
    out: complex
    # The index of the level's lot that it is in, or else a new lot to add for it.
    lot: int | Lot


_STEP = 1.5
_DEEPEST = 36.0
# What stands in a new yard is this many metres from the street's middle, clear of the pavement.
_VERGE = 10.0
# At most this many lots are tried, which bounds the time on a large map.
_TRIES = 60
# A new yard is at most this many metres from where it is wanted.
_FURTHEST_YARD = 500.0


def berth_near(
    survey: SiteSurvey,
    need: BerthNeeds,
    centre: complex,
    distance: float,
    unless: int | Lot | None,
    slack: float = np.inf,
) -> Berth | None:
    """Claim a berth in the best lot about `distance` metres from `centre`, other than `unless`.

    It is at most `slack` metres nearer or further than that.
    """
    shapes = survey.lots.shapes
    costs = np.abs(shapely.distance(shapes, dots(centre)) - distance)
    costs[costs > slack] = np.inf
    costs += [need.detours.get(lot.use, np.inf) for lot in survey.level.lots]
    costs[shapely.area(shapes) < (need.front - need.back) * need.width] = np.inf
    for index in np.argsort(costs, kind="stable")[:_TRIES].tolist():
        if costs[index] < np.inf and index != unless:
            for over_kerbs in (False, True):
                if found := _berth_in(survey, need, shapes[index], over_kerbs):
                    return Berth(*found, index)
    return _new_yard(survey, need, centre, distance, min(slack, _FURTHEST_YARD))


def _new_yard(
    survey: SiteSurvey, need: BerthNeeds, centre: complex, distance: float, slack: float
) -> Berth | None:
    """Claim a berth in a new lot beside a street, for a map whose own lots have no room."""
    middles, ways = survey.streets.turnings(dots(centre)[0], distance + slack, 3.0)
    misses = np.abs(np.abs(middles - centre) - distance)
    order = np.argsort(misses, kind="stable")[: np.count_nonzero(misses <= slack)]
    depth = _VERGE + need.front
    for batch in np.array_split(order, len(order) // 100 + 1):
        at, out = middles[batch] + depth * ways[batch], -ways[batch]
        yards = boxes(at, out, need.back - 1, need.front + 1, need.width + 2)
        free = _can_stand(survey, need, yards) & survey.lots.clear(yards) & survey.is_level(at, 4.0)
        free &= _is_open(survey, yards) & _is_open(survey, boxes(at, out, 0, depth, need.width))
        if free.any():
            best = free.argmax()
            survey.claim(boxes(at[best], out[best], need.back - 1, depth, need.width + 2))
            outline = tuple(map(point, places_of(yards[best])[:-1]))
            return Berth(at[best], out[best], Lot(outline, use=next(iter(need.detours))))
    return None


def _berth_in(
    survey: SiteSurvey, need: BerthNeeds, lot: shapely.Polygon, over_kerbs: bool
) -> tuple[complex, complex] | None:
    """Claim a berth in a lot, and return its place and its direction to the street, or None.

    Probes move away from the streets at right angles, a step at a time, until something blocks
    them.
    """
    shapely.prepare(lot)
    middles, ways = survey.streets.turnings(lot, _DEEPEST / 2, _STEP)
    alive = np.flatnonzero(shapely.intersects(lot, boxes(middles, ways, 0, _DEEPEST, 0.1)))
    depths = np.zeros(len(middles))
    probed = 0.0
    for depth in np.arange(need.setback, _DEEPEST, _STEP):
        ahead = boxes(middles[alive], ways[alive], probed, depth - need.back, need.width)
        passing = _is_open(survey, ahead) & (over_kerbs or survey.kerbs.clear(ahead))
        alive, probed = alive[passing], depth - need.back
        if not len(alive):
            break
        at = middles[alive] + depth * ways[alive]
        bodies = boxes(at, -ways[alive], need.back, need.front, need.width - 1)
        inside = np.flatnonzero(shapely.contains(lot, bodies))
        fits = _can_stand(survey, need, bodies[inside]) & survey.is_level(at[inside], 2.0)
        depths[alive[inside[fits]]] = depth
    found = np.flatnonzero(depths)
    if not len(found):
        return None
    # Prefer the middle of a gate, which is the place with the most other candidates beside it.
    beside = np.abs(middles[found, None] - middles[found]) < 3.5 * _STEP
    best = found[np.argmax(10 * beside.sum(axis=1) + depths[found])]
    spot, out = middles[best] + depths[best] * ways[best], -ways[best]
    survey.claim(boxes(spot, out, need.back - 1, depths[best], need.width + 1))
    return spot, out


def _is_open(survey: SiteSurvey, shapes: Shapes) -> Mask:
    """Return which shapes are clear of everything that a vehicle would hit."""
    return survey.solids.clear(shapes) & survey.props.clear(shapes) & survey.claims.clear(shapes)


def _can_stand(survey: SiteSurvey, need: BerthNeeds, bodies: Shapes) -> Mask:
    """Return which shapes are places where a vehicle could stand without being in the way."""
    free = survey.on_land(bodies) & survey.roads.clear(bodies, 1.0) & survey.kerbs.clear(bodies)
    free &= survey.motorways.clear(bodies, FROM_MOTORWAYS)
    if need.stays:
        free &= survey.footways.clear(bodies, 1.0) & survey.clearways.clear(bodies)
    return free
