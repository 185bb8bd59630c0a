"""Estimates how large a map's level will be, so that one that cannot fit is refused at once."""

import shapely

from wingmirror.level.osm.building_tags import is_building
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import Highways

# The points that kerbs, footways, lots and pieces add for each metre of highway, and for each way.
# A dense city needs a little more than both. Long country roads need few for their length, and
# finely split ways few for their number, so the smaller figure counts.
_PER_METRE, _PER_WAY = 0.6, 24.0
# The share of the buildings' corners that is left once they are simplified.
_CORNERS_KEPT = 0.8


def expected_points(features: Features, ways: Highways) -> int:
    """Return a low estimate of the number of points in the finished level."""
    lengths = [way.shape.length for way in (*ways.streets, *ways.services, *ways.paths)]
    outlines = [area.shape.simplify(0.04) for area in features.areas if is_building(area.tags)]
    corners = shapely.get_num_coordinates(shapely.GeometryCollection(outlines))
    return round(min(_PER_METRE * sum(lengths), _PER_WAY * len(lengths)) + _CORNERS_KEPT * corners)
