"""Finds room in a lot for a mission's vehicles, with a straight way to the street."""

from dataclasses import dataclass

import numpy as np
import shapely

from wingmirror.level.format import Lot, LotUse
from wingmirror.level.plane import Mask, Shapes, boxes, dots, places_of, point
from wingmirror.level.sites.survey import Survey


@dataclass(frozen=True, slots=True)
class Need:
    """Room for something that stands facing the street. All in metres."""

    # The tarmac behind its place and ahead of it,
    back: float
    front: float
    # and the width of that and of the way out.
    width: float
    # The least distance from the middle of the street.
    setback: float
    # For each use of lot, how much further away it would be worth going for the best.
    detours: dict[LotUse, float]
    # Whether it stands there for long, so that parked vehicles must get past it.
    stays: bool = True


@dataclass(frozen=True, slots=True)
class Berth:
    at: complex
    # The direction to the street.
    out: complex
    # The number of the level's lot that it is in, or else the lot to lay for it.
    lot: int | Lot


_STEP = 1.5
_DEEPEST = 36.0
# Metres from the middle of a street to what stands in a new yard, which leaves its pavement free.
_VERGE = 10.0
# Lots that are tried before it is given up, which bounds the time on a large map.
_TRIES = 60


def berth_near(
    survey: Survey, need: Need, centre: complex, distance: float, unless: int | Lot | None
) -> Berth | None:
    """In the most fitting lot that lies about `distance` from the centre, bar one."""
    shapes = survey.lots.shapes
    costs = np.abs(shapely.distance(shapes, dots(centre)) - distance)
    costs += [need.detours.get(lot.use, np.inf) for lot in survey.level.lots]
    costs[shapely.area(shapes) < (need.front - need.back) * need.width] = np.inf
    for index in np.argsort(costs, kind="stable")[:_TRIES].tolist():
        if costs[index] < np.inf and index != unless:
            for over_kerbs in (False, True):
                if found := _berth_in(survey, need, shapes[index], over_kerbs):
                    return Berth(*found, index)
    return _new_yard(survey, need, centre, distance)


def _new_yard(survey: Survey, need: Need, centre: complex, distance: float) -> Berth | None:
    """Lays tarmac on open ground beside a street, for a map whose own lots have no room."""
    middles, ways = survey.streets.turnings(dots(centre)[0], distance + 500, 3.0)
    order = np.argsort(np.abs(np.abs(middles - centre) - distance), kind="stable")
    depth = _VERGE + need.front
    for batch in np.array_split(order, len(order) // 100 + 1):
        at, out = middles[batch] + depth * ways[batch], -ways[batch]
        yards = boxes(at, out, need.back - 1, need.front + 1, need.width + 2)
        free = _is_free(survey, need, yards) & survey.lots.clear(yards) & survey.is_level(at, 4.0)
        free &= _is_open(survey, yards) & _is_open(survey, boxes(at, out, 0, depth, need.width))
        if free.any():
            best = free.argmax()
            survey.claim(boxes(at[best], out[best], need.back - 1, depth, need.width + 2))
            outline = tuple(map(point, places_of(yards[best])[:-1]))
            return Berth(at[best], out[best], Lot(outline, use=next(iter(need.detours))))
    return None


def _berth_in(
    survey: Survey, need: Need, lot: shapely.Polygon, over_kerbs: bool
) -> tuple[complex, complex] | None:
    """Probes square off the streets, a step at a time, until something is in the way."""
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
        fits = _is_free(survey, need, bodies[inside]) & survey.is_level(at[inside], 2.0)
        depths[alive[inside[fits]]] = depth
    found = np.flatnonzero(depths)
    if not len(found):
        return None
    # The middle of a gate is the place with the most others beside it.
    beside = np.abs(middles[found, None] - middles[found]) < 3.5 * _STEP
    best = found[np.argmax(10 * beside.sum(axis=1) + depths[found])]
    spot, out = middles[best] + depths[best] * ways[best], -ways[best]
    survey.claim(boxes(spot, out, need.back - 1, depths[best], need.width + 1))
    return spot, out


def _is_open(survey: Survey, shapes: Shapes) -> Mask:
    return survey.solids.clear(shapes) & survey.things.clear(shapes) & survey.claims.clear(shapes)


def _is_free(survey: Survey, need: Need, bodies: Shapes) -> Mask:
    free = survey.on_land(bodies) & survey.roads.clear(bodies, 1.0) & survey.kerbs.clear(bodies)
    if need.stays:
        free &= survey.footways.clear(bodies, 1.0) & survey.runs.clear(bodies)
    return free
