"""Tells from a map which side of the road its traffic keeps to."""

from collections import Counter

import numpy as np
import shapely

from wingmirror.level.format import RoadSide
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import Highway, class_of
from wingmirror.level.osm.shape_ops import lines, pose_on, spot
from wingmirror.level.osm.summary import Summary
from wingmirror.level.shapes import places_of

# A side needs this share of the evidence, since mappers now and then draw a way backwards.
_AGREEMENT = 0.75
# A roundabout shows its direction once this many radians of it are in the map.
_LEAST_TURN = 1.5
# The halves of a dual carriageway are at most this many metres apart, and it takes this many
# metres of them to tell.
_WIDEST_MEDIAN, _LEAST_LENGTH = 45.0, 150.0


def driving_side(
    features: Features, streets: list[Highway], given: RoadSide | None, summary: Summary
) -> RoadSide:
    """Return the given side, or else the one that the map shows, or else the right."""
    shown, by = _agreed(_roundabouts(features, streets), 1), "roundabouts"
    if shown is None:
        shown, by = _agreed(_dual_carriageways(streets), _LEAST_LENGTH), "dual carriageways"
    if given is None and shown is None:
        summary.adjusted[
            "side of the road: assumed to be the right; --drive-on left changes it"
        ] = 1
    elif given is None:
        summary.taken[f"side of the road: the {shown}, as the {by} show"] = 1
    elif shown not in (None, given):
        summary.adjusted[f"side of the road: the {given}, though the {by} show the {shown}"] = 1
    return given or shown or "right"


def _agreed(votes: Counter[RoadSide], least: float) -> RoadSide | None:
    return next((s for s, n in votes.items() if n >= max(least, _AGREEMENT * votes.total())), None)


def _direction(way: Highway) -> float:
    return tag_values.direction(way.tags.get("oneway", "")) or 0


def _roundabouts(features: Features, streets: list[Highway]) -> Counter[RoadSide]:
    """Count the roundabouts of each side. Traffic that keeps left goes round clockwise."""
    arcs = [
        way.shape.reverse() if _direction(way) < 0 else way.shape
        for way in streets
        if way.tags.get("junction") in ("roundabout", "circular")
    ]
    votes: Counter[RoadSide] = Counter()
    for ring in lines(shapely.line_merge(shapely.MultiLineString(arcs), directed=True)):
        steps = np.diff(places_of(ring))
        if abs(turn := np.angle(steps[1:] * steps[:-1].conj()).sum()) > _LEAST_TURN:
            votes["right" if turn > 0 else "left"] += 1
    for node in features.points:
        if node.tags.get("highway") == "mini_roundabout":
            votes["left"] += node.tags.get("direction") == "clockwise"
            votes["right"] += node.tags.get("direction") == "anticlockwise"
    return votes


def _dual_carriageways(streets: list[Highway]) -> Counter[RoadSide]:
    """Count metres of one-way street by the side that its other, oncoming half shows."""
    halves = [
        (way.shape.reverse() if _direction(way) < 0 else way.shape, name)
        for way in streets
        if (_direction(way) or class_of(way.tags) == "motorway")
        and not way.tags["highway"].endswith("_link")
        and "junction" not in way.tags
        and (name := way.tags.get("name") or way.tags.get("ref"))
    ]
    tree = shapely.STRtree([line for line, _ in halves])
    votes: Counter[RoadSide] = Counter()
    for line, name in halves:
        at, facing = pose_on(line, line.length / 2)
        for number in sorted(tree.query(spot(at), "dwithin", _WIDEST_MEDIAN)):
            other, other_name = halves[number]
            there, theirs = pose_on(other, other.project(spot(at)))
            offset = (there - at) / facing
            if other_name == name and (theirs / facing).real < -0.9 and abs(offset.imag) > 2:
                votes["right" if offset.imag > 0 else "left"] += round(line.length)
                break
    return votes
