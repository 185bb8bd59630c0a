"""Imports the railways and the tram lines that are above the ground."""

from collections.abc import Iterator
from typing import Literal

import shapely

from wingmirror.level.format import Railway
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.highways import is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import Shape, lines, polylines
from wingmirror.level.osm.summary import Summary

_KINDS: dict[Literal["rail", "tram"], tuple[str, ...]] = {
    "rail": ("rail", "light_rail", "subway", "narrow_gauge", "preserved", "disused", "funicular"),
    "tram": ("tram",),
}


def railways_of(features: Features, summary: Summary) -> Iterator[Railway]:
    for kind, values in _KINDS.items():
        ways = [line for line in features.lines if line.tags.get("railway") in values]
        seen = [way.shape for way in ways if not is_underground(way.tags)]
        summary.taken["tram lines" if kind == "tram" else "railway tracks"] += len(seen)
        summary.skipped["railway tracks: underground"] += len(ways) - len(seen)
        for line in lines(shapely.line_merge(shapely.MultiLineString(seen))):
            yield from (Railway(points, kind) for points in polylines(line.simplify(0.1)))


def track_strip(track: Railway) -> Shape:
    """Return the ground that a track takes."""
    return shapely.LineString(track.points).buffer(TOWN.track_width / 2, quad_segs=2)
