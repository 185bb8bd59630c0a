"""Sees that nothing floats: a raised part rests on another, is joined to one, or has posts."""

from collections import defaultdict

import numpy as np
import shapely

from wingmirror.level.format import Building
from wingmirror.level.osm.building_tags import BuildingMass
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import Shape, ShapeIndex, grown, polygons, pose_on, simplified
from wingmirror.level.osm.summary import Summary
from wingmirror.level.shapes import places_of, rectangle

# Masses that are within this many metres of each other are joined.
_TOUCHING = 0.6
# A post's thickness, its distance in from the edge, and the least and most between two, in metres.
_POST, _INSET, _NEAREST, _PITCH = 0.3, 0.5, 2.5, 12.0
# A canopy of more square metres than this has posts even where it is joined to a building.
_CANTILEVER = 80.0
_POST_LOOK = Building((), use="plain", colour="#6f7479", roof="flat")


def settle(masses: list[BuildingMass]) -> None:
    """Make each raised mass that is over another one start at the top of that one's walls.

    One that is fixed to the side of another, as the arms of a cross are, stays where it is.
    """
    tree = shapely.STRtree([mass.shape for mass in masses])
    for mass in sorted((mass for mass in masses if mass.clearance), key=lambda m: m.clearance):
        near = [masses[number] for number in tree.query(mass.shape, "intersects")]
        under = [
            other.height
            for other in near
            if other.clearance < mass.clearance
            and not other.is_canopy
            and other.shape.intersection(mass.shape).area > mass.shape.area / 2
        ]
        if not under:
            continue
        if (base := max(under)) <= mass.clearance:
            is_fixed = any(o.clearance < mass.clearance and o.height > mass.height for o in near)
            if not is_fixed or mass.clearance - base < TOWN.storey:
                mass.clearance = base
        elif mass.has_shaped_roof and not mass.is_measured and mass.height < base:
            # It is a roof with no walls, which would be hidden within its own tower.
            mass.clearance, mass.height = base, base + mass.height - mass.clearance


def propped(
    masses: list[BuildingMass], obstacles: ShapeIndex, summary: Summary
) -> list[BuildingMass]:
    """Return the masses with posts, clear of the obstacles, under those that nothing holds up.

    One that has no room for its posts is left out.
    """
    held, kept = _held(masses), []
    for mass in masses:
        posts = []
        if mass not in held or (mass.is_canopy and mass.shape.area > _CANTILEVER):
            posts = _posts(mass.shape, obstacles)
        if mass in held or len(posts) > 1:
            kept += [mass, *(BuildingMass(post, mass.clearance, 0.0, _POST_LOOK) for post in posts)]
            summary.adjusted["canopies and raised buildings: stood on posts"] += bool(posts)
        else:
            summary.skipped["canopies and raised buildings: no room for posts"] += 1
            summary.taken["buildings"] -= 1
    return kept


def _held(masses: list[BuildingMass]) -> set[BuildingMass]:
    """Return the masses that stand on the ground, or are joined through others to one that does."""
    tree = shapely.STRtree([mass.shape for mass in masses])
    bears = defaultdict(list)
    for mass in (mass for mass in masses if mass.clearance):
        for other in (masses[number] for number in tree.query(mass.shape, "dwithin", _TOUCHING)):
            if max(mass.clearance - other.height, other.clearance - mass.height) < 0.05:
                bears[other].append(mass)
    frontier = [mass for mass in masses if not mass.clearance]
    held = set(frontier)
    while frontier:
        fresh = [mass for mass in bears[frontier.pop()] if mass not in held]
        held.update(fresh)
        frontier += fresh
    return held


def _posts(shape: Shape, obstacles: ShapeIndex) -> list[Shape]:
    """Return posts at a shape's corners and along its sides, wherever there is room."""
    posts: list[Shape] = []
    for part in polygons(simplified(shape.buffer(-_INSET, join_style="mitre"), 0.3)):
        ring = shapely.LineString(part.exterior)
        corners = np.abs(np.diff(places_of(ring))).cumsum()
        last, pitch = -np.inf, min(_PITCH, ring.length / 2)
        for along in np.union1d(corners[:-1], np.arange(0, ring.length - _NEAREST, 1.0)).tolist():
            if along - last < (_NEAREST if along in corners else pitch):
                continue
            post = rectangle(*pose_on(ring, along), _POST, _POST)
            if not obstacles.touching(grown(post, 0.2)):
                posts.append(post)
                last = along
    return posts
