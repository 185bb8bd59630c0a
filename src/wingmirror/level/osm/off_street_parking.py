"""Imports parking off the street: car parks, driveways, loading docks and car dealers."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, product

import numpy as np
import shapely
from shapely import LineString

from wingmirror.level.format import LotUse, VehicleKind
from wingmirror.level.osm import tag_values
from wingmirror.level.osm.features import Feature, Features
from wingmirror.level.osm.highways import Highway, is_underground
from wingmirror.level.osm.lots import DraftLot, Slot, SlotAllocator
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.shape_ops import (
    Shape,
    ShapeIndex,
    closed,
    grown,
    lines,
    middle,
    polygons,
    pose_on,
    simplified,
    spot,
    union,
)
from wingmirror.level.osm.street_parking import is_strip
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags, is_set
from wingmirror.level.shapes import frame_of, places_of

# The width and the length of a bay, in metres.
_PITCH, _DEPTH = 2.6, 5.0
# A car may overhang its car park by this many metres, since outlines are seldom exact.
_OVERHANG = 0.6
# The vehicles of a place that is mapped only as a point stand within this many metres of it.
_SEARCH = 30.0
# The vehicles at a car park that is only a point, at a dealer, and at most on a dealer's forecourt.
_AT_A_POINT, _AT_A_DEALER, _ON_A_FORECOURT = 6, 8, 60
_INDOORS = ("underground", "multi-storey", "rooftop", "garage_boxes", "sheds", "garage")


def service_width(tags: Tags) -> float:
    """Return the width of a service way, in metres."""
    return TOWN.aisle_width if tags.get("service") == "parking_aisle" else TOWN.service_width


@dataclass(slots=True)
class OffStreetParking:
    """Lays out the lots that are off the street, clear of the given shapes."""

    allocator: SlotAllocator
    # `solid` is what no vehicle may stand on, and `busy` is the same plus the service ways.
    solid: ShapeIndex
    busy: ShapeIndex
    buildings: ShapeIndex
    # The centre lines of the service ways, and of the streets.
    aisles: ShapeIndex
    streets: ShapeIndex
    summary: Summary

    def yards(self, features: Features, services: list[Highway]) -> Iterator[DraftLot]:
        """Yield a lot for each loading dock, dealer, outdoor car park and driveway."""
        places: list[Feature[Shape]] = [*features.points, *features.lines, *features.areas]
        spaces = ShapeIndex(
            a.shape for a in features.areas if a.tags.get("amenity") == "parking_space"
        )
        # The rarest kinds go first, as each takes room from the next.
        for dock in (each for each in places if each.tags.get("amenity") == "loading_dock"):
            yield from self._kept("loading docks", self._dock(dock))
        for dealer in (each for each in places if each.tags.get("shop") == "car"):
            yield from self._kept("car dealers", self._dealer(dealer, spaces))
        for park in reversed(places):
            if park.tags.get("amenity") != "parking" or (park.shape.area and is_strip(park)):
                continue
            if park.tags.get("parking") in _INDOORS or not self._is_outdoors(park):
                self.summary.skipped["car parks: underground or in a building"] += 1
            elif park.shape.area:
                yield from self._kept("car parks", self._car_park(park.shape, "car_park", spaces))
            else:
                capacity = tag_values.read(
                    park.tags, "capacity", tag_values.whole, (1, 1e5), self.summary
                )
                count = min(int(capacity or _AT_A_POINT), 2 * _AT_A_POINT)
                yield from self._kept("car parks", self._around(park.shape, "car_park", count))
        for way in (each for each in services if each.tags.get("service") == "driveway"):
            yield from self._kept("driveways", self._driveway(way.shape))

    def _is_outdoors(self, park: Feature[Shape]) -> bool:
        if (
            is_underground(park.tags)
            or tag_values.layer(park.tags) < -1
            or tag_values.floor(park.tags) < 0
        ):
            return False
        return not self.buildings.cut_from(park.shape).is_empty

    def _kept(self, what: str, yard: DraftLot) -> Iterator[DraftLot]:
        """Count a lot in the summary, as taken or as skipped, and yield it."""
        if yard.slots:
            self.summary.taken[what] += 1
        else:
            self.summary.skipped[f"{what}: no vehicle fits clear of everything"] += 1
        yield yard

    def _car_park(
        self, shape: Shape, use: LotUse, spaces: ShapeIndex, most: int | None = None
    ) -> DraftLot:
        """Return a lot with the mapped spaces, or rows along its aisles, or rows of our own."""
        roomy = shape.buffer(_OVERHANG, join_style="mitre")
        shapely.prepare(roomy)
        for plan in (_in_spaces(shape, spaces), _along_aisles(roomy, self.aisles), _in_rows(shape)):
            inside = (slot for slot in plan if roomy.contains(slot.outline(0)))
            if slots := list(islice(self.allocator.claim(inside, self.busy), most)):
                return DraftLot(use, union([shape, _apron(slots)]), slots)
        return DraftLot(use, shape)

    def _dealer(self, dealer: Feature[Shape], spaces: ShapeIndex) -> DraftLot:
        if dealer.shape.area and not is_set(dealer.tags, "building"):
            yard = self._car_park(dealer.shape, "dealer", spaces, _ON_A_FORECOURT)
            if yard.slots:
                return yard
        return self._around(dealer.shape, "dealer", _AT_A_DEALER)

    def _dock(self, dock: Feature[Shape]) -> DraftLot:
        """Return a lot with a truck, or else a van, backed up to the nearest wall."""
        at, vehicles = middle(dock.shape), tuple[VehicleKind, ...](("truck", "van"))
        for number in self.buildings.tree.query_nearest(spot(at), max_distance=_DEPTH)[:1]:
            walls = lines(self.buildings.shapes[number].boundary)
            wall = min(walls, key=spot(at).distance)
            door, along = pose_on(wall, wall.project(spot(at)))
            tries = product(vehicles, (3.0, 4.0, 5.5), (1j * along, -1j * along))
            slots = (Slot(door + out * gap, out, vehicle) for vehicle, gap, out in tries)
            if slot := next(self.allocator.claim(slots, self.solid), None):
                return DraftLot("loading_dock", _apron([slot]), [slot])
        for vehicle in vehicles:
            if (yard := self._around(dock.shape, "loading_dock", 1, vehicle)).slots:
                break
        return yard

    def _around(
        self, shape: Shape, use: LotUse, count: int, vehicle: VehicleKind = "car"
    ) -> DraftLot:
        """Return a lot of the `count` free slots nearest to a shape, which face its street."""
        at = middle(shape)
        street = self.streets.shapes[int(self.streets.tree.query_nearest(spot(at)).min())]
        assert isinstance(street, LineString)
        nearest, along = pose_on(street, street.project(spot(at)))
        facing = 1j * along if ((nearest - at) / along).imag > 0 else -1j * along
        reach = _SEARCH + min(shape.length / 8, 2 * _SEARCH)
        offsets = np.add.outer(np.arange(-reach, reach, _PITCH) * 1j, np.arange(-reach, reach, 2.0))
        # Prefer slots side by side to slots in a line, and those towards the street to those away.
        cost = np.abs(offsets - _DEPTH) + np.abs(offsets.real - _DEPTH) / 2
        places = at + facing * offsets.ravel()[cost.argsort(axis=None, kind="stable")]
        plan = (Slot(place, facing, vehicle) for place in places.tolist())
        slots = list(islice(self.allocator.claim(plan, self.busy), count))
        return DraftLot(use, _apron(slots), slots)

    def _driveway(self, line: LineString) -> DraftLot:
        """Return a lot with one car that faces the street from afar and blocks no other way."""
        ends = shapely.get_point(line, [0, -1])
        _, gaps = self.streets.tree.query_nearest(ends, return_distance=True, all_matches=False)
        inward = line.reverse() if gaps[1] > gaps[0] else line
        others = ShapeIndex(o for o in self.aisles.touching(grown(line, _DEPTH)) if o is not line)
        poses = [pose_on(inward, along) for along in np.arange(_DEPTH / 2, line.length, 1.5)]
        is_dead_end = not others.touching(shapely.Point(inward.coords[0]))
        on_it = (Slot(at, facing) for at, facing in poses if is_dead_end and min(gaps) < max(gaps))
        clear = (s for s in on_it if not others.touching(s.outline(TOWN.service_width / 2)))
        aside = TOWN.service_width / 2 + _PITCH / 2
        beside = (Slot(at + side * aside * to, to) for at, to in poses for side in (1j, -1j))
        slots = list(islice(self.allocator.claim(clear, self.solid), 1))
        slots = slots or list(islice(self.allocator.claim(beside, self.busy), 1))
        return DraftLot("driveway", _apron(slots), slots)


def _apron(slots: list[Slot]) -> Shape:
    """Return the tarmac under and around some slots."""
    return simplified(closed(union(slot.outline(0.6) for slot in slots), 1.0), 0.1)


def _in_spaces(shape: Shape, spaces: ShapeIndex) -> Iterator[Slot]:
    """Yield slots in the parking spaces that are mapped in a car park."""
    for space in spaces.touching(shape):
        at, along, length, _ = frame_of(space)
        if length < 1.5 * _DEPTH:
            yield Slot(at, along)
        else:
            yield from _in_rows(space)


def _along_aisles(shape: Shape, aisles: ShapeIndex) -> Iterator[Slot]:
    """Yield slots on both sides of the aisles that are mapped in a car park."""
    out = TOWN.aisle_width / 2 + _DEPTH / 2
    # Each side is tried again nearer in, for an aisle that is narrower than most.
    for aside, aisle in product((out, out - 0.95), aisles.touching(shape)):
        for a, b in pairwise(places_of(aisle.simplify(0.5)).tolist()):
            along = cmath.rect(1, cmath.phase(b - a))
            for side, step in product(
                (1j, -1j), np.arange(_PITCH / 2, abs(b - a), _PITCH).tolist()
            ):
                yield Slot(a + along * (step + side * aside), -side * along)


def _in_rows(shape: Shape) -> Iterator[Slot]:
    """Yield slots in rows that fill a shape."""
    for part in polygons(shape):
        at, along, length, breadth = frame_of(part)
        if breadth < _DEPTH - 2 * _OVERHANG:
            yield from (Slot(at + along * x, along) for x in _spread(length, _DEPTH + 0.9))
            continue
        # Repeat a row, an aisle and a row. A lone row opens onto whatever is beside it.
        first = (_DEPTH - breadth) / 2 if breadth > 1.5 * _DEPTH else 0.0
        for y in np.arange(first, breadth / 2, 2 * _DEPTH + TOWN.aisle_width).tolist():
            for row, facing in ((y, 1j), (y + _DEPTH + TOWN.aisle_width, -1j)):
                # One end is left open, for the aisles to meet.
                ends = _spread(length, _PITCH)[2 if breadth > 4 * _DEPTH else 0 :]
                yield from (Slot(at + along * complex(x, row), along * facing) for x in ends)


def _spread(length: float, pitch: float) -> list[float]:
    """Return the centres of as many slots as fit in `length`, spread evenly about zero."""
    count = max(int((length + _OVERHANG) / pitch), 1)
    return [(index - (count - 1) / 2) * pitch for index in range(count)]
