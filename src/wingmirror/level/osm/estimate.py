"""Estimates how large a map's level will be, so that one that cannot fit is refused at once."""

from collections import Counter
from itertools import pairwise

import shapely

from wingmirror.level.osm.building_tags import is_building
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import Highway, Highways, is_motorway

# The points that kerbs, footways, lots and pieces add for each metre of highway, and for each way.
# A dense city needs a little more than both. Long country roads need few for their length, and
# finely split ways few for their number, so the smaller figure counts.
_PER_METRE, _PER_WAY = 0.6, 24.0
# In a suburb a few long ways cross many others, and the points are in the corners of the junctions.
# These are the points for each arm of one, and the most for each metre of street.
_PER_ARM, _MOST_PER_METRE = 45.0, 1.0
# The share of the buildings' corners that is left once they are simplified.
_CORNERS_KEPT = 0.8


def expected_points(features: Features, ways: Highways) -> int:
    """Return a low estimate of the number of points in the finished level."""
    lengths = [way.shape.length for way in (*ways.streets, *ways.services, *ways.paths)]
    outlines = [area.shape.simplify(0.04) for area in features.areas if is_building(area.tags)]
    corners = shapely.get_num_coordinates(shapely.GeometryCollection(outlines))
    by_ways = min(_PER_METRE * sum(lengths), _PER_WAY * len(lengths))
    return round(max(by_ways, _junction_points(ways.streets)) + _CORNERS_KEPT * corners)


def _junction_points(streets: list[Highway]) -> float:
    paved = [way.shape for way in streets if not is_motorway(way.tags)]
    arms = Counter(end for line in paved for leg in pairwise(line.coords) for end in leg)
    in_junctions = sum(count for count in arms.values() if count > 2)
    return min(_PER_ARM * in_junctions, _MOST_PER_METRE * sum(line.length for line in paved))
