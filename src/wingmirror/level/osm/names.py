"""Imports names other than the streets': those of shops, as signs, and of squares and parks."""

from collections.abc import Iterator

import numpy as np
import shapely

from wingmirror.level.format import LevelData, Place, Sign
from wingmirror.level.osm import land_cover, tag_values
from wingmirror.level.osm.features import Feature, Features
from wingmirror.level.osm.highways import Highways, is_underground
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import Shape, grown, middle, rings
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import Places, dots, heading, places_of, point, polygons_of

_SIGNED = {
    "amenity": (
        *("restaurant", "cafe", "bar", "pub", "fast_food", "ice_cream", "nightclub", "pharmacy"),
        *("bank", "post_office", "cinema", "theatre", "library", "police", "fuel"),
    ),
    "tourism": ("hotel", "hostel", "museum", "gallery"),
    "building": ("train_station",),
}
# In metres: the usual length of wall for one sign, the least, and the furthest from its shop.
_FRONTAGE, _NARROWEST, _FURTHEST = 4.5, 2.4, 14.0
# A wall that faces a street from further than this many metres is no better than a back wall.
_IN_SIGHT = 30.0


def places_named(features: Features, ways: Highways) -> Iterator[Place]:
    """Yield the squares, parks, pedestrian streets and service ways that have a name."""
    named: list[tuple[Tags, Shape]] = [
        (area.tags, area.shape)
        for area in features.areas
        if area.tags.get("leisure") in ("park", "garden")
        or (land_cover.is_square(area.tags) and "platform" not in area.tags.values())
    ]
    malls = [way for way in ways.paths if way.tags["highway"] == "pedestrian"]
    named += [
        (way.tags, grown(way.shape, TOWN.promenade_width))
        for way in (*malls, *ways.services)
        if "name" in way.tags
    ]
    for tags, shape in named:
        if (name := tag_values.name(tags, "name")) and not is_underground(tags):
            yield from (Place(outline, name=name) for outline, _ in rings(shape, 1.5))


def _has_a_sign(tags: Tags) -> bool:
    is_open = is_set(tags, "shop") and tags["shop"] != "vacant"
    return is_open or any(tags.get(key) in values for key, values in _SIGNED.items())


def signs_of(
    features: Features, level: LevelData, ways: list[Shape], summary: Summary
) -> Iterator[Sign]:
    """Yield a sign for each named shop, on a free wall near it that faces one of the `ways`."""
    mapped: list[Feature[Shape]] = [*features.areas, *features.points]
    shops = [
        (name, shop)
        for shop in mapped
        if _has_a_sign(shop.tags) and (name := tag_values.name(shop.tags, "name", "brand"))
    ]
    if not shops:
        return
    at, outward, widths = _frontages(level)
    tree, streets = shapely.STRtree(dots(at)), shapely.STRtree(ways)
    free, to_street = np.ones(len(at), bool), np.full(len(at), np.nan)
    for name, shop in shops:
        if tag_values.floor(shop.tags) not in (0, 1) or is_underground(shop.tags):
            summary.skipped["shops' signs: not at street level"] += 1
            continue
        near = np.sort(tree.query(shop.shape, "dwithin", 1.0 if shop.shape.area else _FURTHEST))
        offsets = middle(shop.shape.point_on_surface()) - at[near]
        # The shop must be behind the wall, and not across the street from it.
        fits = free[near] & ((offsets / outward[near]).real < 2)
        near, offsets = near[fits], offsets[fits]
        if not len(near):
            summary.skipped["shops' signs: no free wall near them"] += 1
            continue
        if len(new := near[np.isnan(to_street[near])]):
            doorsteps = dots(at[new] + 3 * outward[new])
            gaps = shapely.distance(doorsteps, streets.geometries[streets.nearest(doorsteps)])
            to_street[new] = np.minimum(gaps, _IN_SIGHT)
        best = near[np.argmin(np.abs(offsets) / (4 if shop.shape.area else 1) + to_street[near])]
        free[best] = False
        summary.taken["shops' signs"] += 1
        yield Sign(point(at[best]), name, heading(outward[best]), round(float(widths[best]), 1))


def _frontages(level: LevelData) -> tuple[Places, Places, np.ndarray]:
    """Return the places for signs on walls in the open, with their directions and their widths."""
    standing = [building for building in level.buildings if not building.clearance]
    footprints = polygons_of(standing)
    found = []
    for building, footprint in zip(standing, shapely.orient_polygons(footprints), strict=True):
        if building.use in ("plain", "statue", "church") or building.height < 2.8:
            continue
        corners = places_of(footprint.exterior)
        for start, step in zip(corners.tolist(), np.diff(corners).tolist(), strict=False):
            if (length := abs(step)) >= _NARROWEST:
                count = max(int(length / _FRONTAGE), 1)
                out, width = -1j * step / length, min(length / count, 6.0) - 0.4
                found += [(start + step * (n + 0.5) / count, out, width) for n in range(count)]
    at, outward, widths = np.array(found, np.complex128).reshape(-1, 3).T
    solids, is_open = shapely.STRtree(footprints), np.ones(len(at), bool)
    for out in (0.3, 2.0):
        is_open[solids.query(dots(at + out * outward), "intersects")[0]] = False
    return at[is_open], outward[is_open], widths.real[is_open]
