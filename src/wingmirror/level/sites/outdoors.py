"""Finds room in the open for a container or a person."""

import cmath

import numpy as np

from wingmirror.level.format import Spawn
from wingmirror.level.plane import Places, Shapes, boxes, heading, point
from wingmirror.level.sites.survey import Layer, Survey

# A container, with a little to spare: half its depth, and its width.
HALF_DEPTH, WIDTH = 0.4, 1.2
# Metres kept from a footway's line, so that the crowd passes, and from vehicles and pieces, so
# that a person passes and the prompt is not a car's.
_FROM_FOOTWAYS, _FROM_THINGS = 1.05, 1.7
# Metres ahead of a parked car that a new player may want, to drive straight out.
_DRIVE_OFF = 25.0
# Metres from the middle of a street.
_BY_THE_STREET = 14.0
_GOLDEN_ANGLE = 2.399963
_BATCH = 80


def spot_near(survey: Survey, centre: complex, least: float, most: float) -> Spawn | None:
    """A free place off the tarmac, from `least` to `most` away, that faces a street.

    It is the nearest that passers-by would notice, or failing that the nearest of all.
    """
    for furthest in (_BY_THE_STREET, np.inf):
        for at in _spiral(centre, least, most, 2.0):
            street = survey.streets.nearest(at)
            near = np.abs(street - at) < furthest
            if spot := _first_free(survey, at[near], street[near], (survey.lots, 0.3)):
                return spot
    return None


def spot_in_view(survey: Survey, spawn: Spawn) -> Spawn | None:
    """A free place, in a lot if need be, in plain view of someone who starts there."""
    start, facing = complex(*spawn.at), cmath.rect(1, spawn.heading)
    at, direction = survey.bays
    near = np.abs(at - start) < 2 * _DRIVE_OFF
    exits = Layer(boxes(at[near], direction[near], 0, _DRIVE_OFF, 2.2))
    for spots in _spiral(start + 4 * facing, 0, 40, 1.0):
        if spot := _first_free(survey, spots, np.full_like(spots, start), (exits, 1.0)):
            return spot
    return None


def _spiral(centre: complex, least: float, most: float, spacing: float) -> list[Places]:
    """Evenly spread places, from the middle outwards, in batches."""
    turns = np.arange(np.pi * (least / spacing) ** 2, np.pi * (most / spacing) ** 2)
    radii = spacing * np.sqrt(turns / np.pi)
    spots = np.asarray(centre + radii * np.exp(1j * _GOLDEN_ANGLE * turns), dtype=np.complex128)
    return [spots[first : first + _BATCH] for first in range(0, len(spots), _BATCH)]


def _first_free(
    survey: Survey, at: Places, approach: Places, avoid: tuple[Layer, float]
) -> Spawn | None:
    """Claims the first place that is free, and can be walked to from its approach."""
    facing = np.exp(1j * np.angle(approach - at))
    bodies: Shapes = boxes(at, facing, -HALF_DEPTH, HALF_DEPTH, WIDTH)
    front = at + facing * (HALF_DEPTH + 0.8)
    margins = (
        avoid,
        (survey.solids, 0.2),
        (survey.roads, 1.5),
        (survey.claims, 0.5),
        (survey.footways, _FROM_FOOTWAYS),
        (survey.things, _FROM_THINGS),
        (survey.runs, 0.3),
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
    survey.claim(boxes(at[best], facing[best], -1.0, 2.0, WIDTH + 1.5))
    return Spawn(point(at[best]), heading(facing[best]))
