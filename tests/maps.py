"""Builds small OpenStreetMap files from shapes in metres, and inspects the imported levels."""

import cmath
import math
from xml.etree.ElementTree import Element, SubElement, tostring

import shapely

from wingmirror.level.osm import Bounds, Summary, import_map
from wingmirror.level.osm.features import features_of
from wingmirror.level.osm.reading import read_map

LON, LAT = 10.0, 50.0
_EAST, _NORTH = Bounds(LON - 1, LAT - 1, LON + 1, LAT + 1).scale


def degrees(x, y):
    return round(LON + x / _EAST, 7), round(LAT + y / _NORTH, 7)


def bounds(reach, x=0, y=0):
    return Bounds(*degrees(x - reach, y - reach), *degrees(x + reach, y + reach))


def square(x, y, width, depth=None):
    """Return a closed ring that starts at its south-west corner."""
    east, north = x + width, y + (depth or width)
    return [(x, y), (east, y), (east, north), (x, north), (x, y)]


def circle(radius, corners=16):
    points = (cmath.rect(radius, math.tau * i / corners) for i in range(corners + 1))
    return [(round(at.real, 3), round(at.imag, 3)) for at in points]


class Map:
    """A map centred on the origin, so that its level has the coordinates that were drawn.

    In a tag's name, a double underscore stands for a colon.
    """

    def __init__(self, reach=120):
        self.root = Element("osm", version="0.6")
        sides = zip(("minlon", "minlat", "maxlon", "maxlat"), bounds(reach), strict=True)
        SubElement(self.root, "bounds", {side: str(edge) for side, edge in sides})
        self.nodes = {}

    def _add(self, kind, tags, **attributes):
        element = SubElement(self.root, kind, id=str(len(self.root)), version="1", **attributes)
        for key, value in tags.items():
            SubElement(element, "tag", k=key.replace("__", ":"), v=str(value))
        return element

    def node(self, at, **tags):
        if tags or at not in self.nodes:
            lon, lat = degrees(*at)
            self.nodes[at] = self._add("node", tags, lon=f"{lon:.7f}", lat=f"{lat:.7f}")
        return self.nodes[at]

    def way(self, points, **tags):
        refs = [self.node(at).get("id") for at in points]
        way = self._add("way", tags)
        way.extend(Element("nd", ref=ref) for ref in refs)
        return way

    def street(self, *points, **tags):
        return self.way(points, **{"highway": "residential", **tags})

    def relation(self, outer, inner=(), **tags):
        members = [(self.way(points), "outer") for points in outer]
        members += [(self.way(points), "inner") for points in inner]
        relation = self._add("relation", {"type": "multipolygon", **tags})
        for way, role in members:
            SubElement(relation, "member", type="way", ref=way.get("id"), role=role)
        return relation

    def text(self):
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(self.root, "unicode")

    def save(self, folder):
        (folder / "town.osm").write_text(self.text(), encoding="utf-8")
        return folder / "town.osm"

    def features(self, folder):
        """Return the map's shapes and a summary, which is far quicker than a whole import."""
        extract, summary = read_map(self.save(folder), None, lambda doing, share: None), Summary()
        return features_of(extract, extract.declared, summary), summary

    def imported(self, folder, **options):
        return import_map(self.save(folder), **options)


def main_street(**tags):
    """Return a map of one street along the x axis."""
    town = Map()
    town.street((-100, 0), (0, 0), (100, 0), **tags)
    return town


def village():
    """Return a map with streets, buildings, parking, water and a lamp."""
    town = main_street(parking__both="lane", name="Große Straße")
    town.street((0, -80), (0, 0), (0, 80), highway="secondary")
    town.way(square(15, 12, 20), building="yes", height="12 m")
    town.relation([square(-60, 12, 40)], [square(-50, 22, 20)], building="apartments")
    town.way(square(20, -50, 40, 30), amenity="parking")
    town.way(square(-90, -90, 60), natural="water")
    town.node((-20, -7), highway="street_lamp")
    return town


def covered(areas):
    return shapely.union_all([shapely.Polygon(area.outline, area.holes) for area in areas])


def bays(level, use=None):
    return [bay for lot in level.lots if use in (None, lot.use) for bay in lot.bays]


def count(counted, words):
    return sum(number for what, number in counted.items() if words in what)
