"""Builds a level from a map's features, in steps that each keep clear of the steps before."""

from collections.abc import Callable
from itertools import islice
from random import Random

import numpy as np
import shapely
from msgspec.structs import replace
from shapely import LineString, Polygon

from wingmirror.level.checks import MAX_SIGNALS, MAX_SIGNS
from wingmirror.level.format import Park, Pavement, Water
from wingmirror.level.ground import half_width
from wingmirror.level.lanes import lane_graph
from wingmirror.level.lanes.roads import TrimmedRoad, trim_roads
from wingmirror.level.level import Level
from wingmirror.level.osm import (
    buildings,
    land_cover,
    names,
    street_parking,
    supports,
    surfaces,
    water,
)
from wingmirror.level.osm.barriers import barriers_of
from wingmirror.level.osm.features import Features
from wingmirror.level.osm.footways import footways_of
from wingmirror.level.osm.highways import (
    Highway,
    Highways,
    is_drivable,
    is_passage,
    is_roadblock,
    is_underground,
)
from wingmirror.level.osm.lots import DraftLot, SlotAllocator, lots_of
from wingmirror.level.osm.off_street_parking import OffStreetParking, service_width
from wingmirror.level.osm.pieces import pieces_of
from wingmirror.level.osm.railways import railways_of, track_strip
from wingmirror.level.osm.reading import Progress
from wingmirror.level.osm.roads import StreetIndex, roads_of
from wingmirror.level.osm.settings import LIMITS, TOWN
from wingmirror.level.osm.shape_ops import Shape, ShapeIndex, grown, polygons, rings, union
from wingmirror.level.osm.spawns import spawns_of
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.tag_values import Tags
from wingmirror.level.osm.tiles import tiles_of
from wingmirror.level.osm.traffic_lights import signals_of
from wingmirror.level.shapes import bay_outline, lines_of

# A building of this height in metres, or this area in m², is a town building with no garden.
_TALL, _LARGE = 9.0, 400.0
# People keep within this many metres of a footway's line.
_WALKED = 0.9
# The outside of the map is an obstacle this many metres wide, further than any search for room.
_BEYOND = 500.0
# The metres between a wall and a car at the kerb, so that people get by, and any other parked car.
_PAST_A_WALL, _FROM_A_WALL = 1.0, 0.15


class TownBuilder:
    """Adds a map's features to a level that has only its name, credit and side of the road."""

    def __init__(self, level: Level, features: Features, ways: Highways, summary: Summary) -> None:
        self._features, self._ways, self._summary = features, ways, summary
        self._streets = StreetIndex(ways.streets)
        self._masses = buildings.masses_of(features, summary)
        self._water = water.water_of(features, summary)
        self._areas = [area for area in features.areas if not is_underground(area.tags)]
        self.level = replace(
            level,
            railways=tuple(railways_of(features, summary)),
            places=tuple(names.places_named(features, ways)),
        )
        self._tracks = [track_strip(track) for track in self.level.railways]
        self._allocator = SlotAllocator()
        self._outside = grown(features.land, _BEYOND).difference(
            grown(features.town, TOWN.margin / 2)
        )
        self._service_strips = [
            grown(way.shape, service_width(way.tags) / 2) for way in ways.services
        ]

    def build(self, seed: int, progress: Progress, check: Callable[[Level], None]) -> Level:
        """Run every step in order, and return the level. `check` sees it after each one."""
        steps = {
            "Laying the roads": self._lay_roads,
            "Shaping the junctions": self._shape_junctions,
            "Parking at the kerb": self._park_at_the_kerb,
            "Filling the car parks": self._park_off_street,
            "Paving": lambda: self._pave(Random(seed)),
            "Finding the footways": self._lay_footways,
            "Raising fences, lights and signs": self._fit_out,
            "Placing lamps and spawns": self._furnish,
        }
        for done, (doing, step) in enumerate(steps.items()):
            progress(doing, done / len(steps))
            step()
            check(self.level)
        return self.level

    def _lay_roads(self) -> None:
        """Add the roads, and cut them out of the buildings and the water."""
        standing = buildings.footprints(self._masses)
        roadblocks = ShapeIndex(n.shape for n in self._features.points if is_roadblock(n.tags))
        roads = roads_of(self._streets, standing, roadblocks, self._summary)
        self.level = replace(self.level, roads=tuple(roads))
        self._centres = ShapeIndex(LineString(road.points) for road in roads)
        self._strips = [
            line.buffer(half_width(road), quad_segs=4)
            for road, line in zip(roads, self._centres.shapes, strict=True)
        ]
        # A service way that only ends in a building leads to its garage, and stops at the wall.
        through = [
            (way.shape, strip)
            for way, strip in zip(self._ways.services, self._service_strips, strict=True)
            if is_passage(way.tags) or _passes_through(way, standing)
        ]
        through += [
            (w.shape, surfaces.path_strip(w)) for w in self._ways.paths if is_passage(w.tags)
        ]
        centres = ShapeIndex([*self._centres.shapes, *(line for line, _ in through)])
        ground = ShapeIndex(
            [*(grown(s, 0.3) for s in self._strips), *(strip for _, strip in through)]
        )
        self._masses = buildings.make_way(self._masses, ground, centres, self._summary)
        banks = [*(grown(s, TOWN.pavement_width) for s in self._strips), *self._service_strips]
        self._remove_water([*banks, *self._tracks])

    def _remove_water(self, shapes: list[Shape]) -> None:
        self._water = water.drained(self._water, ShapeIndex(shapes))
        waters = (Water(*ring, TOWN.water_surface) for part in self._water for ring in rings(part))
        self.level = replace(self.level, waters=tuple(waters))

    def _shape_junctions(self) -> None:
        """Find the ground that turning vehicles sweep, and cut the buildings back from it."""
        obstructed = replace(self.level, buildings=tuple(buildings.buildings_of(self._masses)))
        self._graph = lane_graph(obstructed)
        sweeps = list(surfaces.sweeps_of(self._graph))
        self._masses = buildings.make_way(
            self._masses, ShapeIndex(sweeps), ShapeIndex([]), self._summary
        )
        self.level = replace(self.level, buildings=tuple(buildings.buildings_of(self._masses)))
        self._standing = buildings.footprints(self._masses)
        self._sweeps, self._driven = sweeps, self._strips + sweeps
        is_fast = [road.is_motorway for road in self.level.roads]
        slow = ShapeIndex(s for s, fast in zip(self._strips, is_fast, strict=True) if not fast)
        self._motorways: list[Shape] = [
            s for s, fast in zip(self._strips, is_fast, strict=True) if fast
        ]
        if self._motorways:
            self._motorways += [sweep for sweep in sweeps if not slow.touching(sweep)]
        self._verges = [grown(shape, TOWN.verge) for shape in self._motorways]
        self._trimmed_roads = trim_roads(self.level.roads)

    def _off_limits(self, from_walls: float) -> list[Shape]:
        """Return the water, the outside of the map, and the buildings grown by `from_walls`."""
        walls = self._standing.shapes
        if from_walls:
            walls = [grown(shape, from_walls) for shape in walls]
        return [*walls, *self._water, self._outside]

    def _park_at_the_kerb(self) -> None:
        obstacles = ShapeIndex(
            [
                *self._off_limits(_PAST_A_WALL),
                *self._driven,
                *self._service_strips,
                *self._tracks,
                *self._verges,
            ]
        )
        strips = [area for area in self._features.areas if street_parking.is_strip(area)]
        trimmed_roads = [trimmed for trimmed in self._trimmed_roads if not trimmed.in_junction]
        self._kerbside: list[DraftLot] = []

        def park(trimmed: TrimmedRoad, rule: street_parking.ParkingRule) -> int:
            yards = list(
                street_parking.park_along(
                    trimmed, rule, self.level.drive_on, self._allocator, obstacles
                )
            )
            self._kerbside += yards
            return sum(len(yard.slots) for yard in yards)

        rule = street_parking.as_mapped(self._streets, strips)
        count = mapped = sum(park(trimmed, rule) for trimmed in trimmed_roads)
        # Players need cars to take, so add street parking from the centre outwards if too little is
        # mapped.
        for trimmed in sorted(trimmed_roads, key=lambda trimmed: np.abs(trimmed.path.mean())):
            if count * TOWN.occupancy >= TOWN.spawns:
                break
            count += park(trimmed, street_parking.wherever_possible(self._streets))
        self._summary.taken["street parking spaces"] += mapped
        self._summary.adjusted["street parking spaces added: the map has too few"] += count - mapped

    def _park_off_street(self) -> None:
        beside = TOWN.pavement_width - 0.5
        street = [grown(s, beside) for s in (*self._driven, *(y.shape for y in self._kerbside))]
        arches = [mass.shape for mass in self._masses if mass.clearance == TOWN.headroom]
        solid = [*self._off_limits(_FROM_A_WALL), *street, *self._tracks, *self._verges]
        services = self._ways.services
        yards = OffStreetParking(
            allocator=self._allocator,
            solid=ShapeIndex([*solid, *arches]),
            busy=ShapeIndex([*solid, *self._service_strips]),
            buildings=self._standing,
            aisles=ShapeIndex(way.shape for way in services),
            streets=self._centres,
            summary=self._summary,
        ).yards(self._features, services)
        kept_clear = ShapeIndex([*self._standing.shapes, *self._water, *street])
        off_street = [DraftLot(y.use, kept_clear.cut_from(y.shape), y.slots) for y in yards]
        self._yards = [*self._kerbside, *off_street]

    def _ground_plan(self, green: list[Polygon]) -> surfaces.GroundPlan:
        def areas(test: Callable[[Tags], bool]) -> list[Shape]:
            return [area.shape for area in self._areas if test(area.tags)]

        def tracks(kind: str) -> ShapeIndex:
            pairs = zip(self.level.railways, self._tracks, strict=True)
            return ShapeIndex(strip for track, strip in pairs if track.kind == kind)

        walkways = [
            line
            for line in self._features.lines
            if land_cover.is_walkway(line.tags) and not is_underground(line.tags)
        ]
        tall = [m.shape for m in self._masses if m.height >= _TALL or m.shape.area >= _LARGE]
        return surfaces.GroundPlan(
            inside=Polygon(water.boundary_of(self._features.land).points),
            streets=ShapeIndex([*self._strips, *(yard.shape for yard in self._kerbside)]),
            sweeps=ShapeIndex(self._sweeps),
            motorways=ShapeIndex(self._motorways),
            services=ShapeIndex([*self._service_strips, *areas(_is_forecourt)]),
            trams=tracks("tram"),
            rails=tracks("rail"),
            paths=ShapeIndex(map(surfaces.path_strip, [*self._ways.paths, *walkways])),
            frontages=ShapeIndex([*tall, *areas(land_cover.is_square)]),
            districts=ShapeIndex(areas(land_cover.is_built_up)),
            soft=ShapeIndex([*green, *self._water]),
            taken=ShapeIndex([*(yard.shape for yard in self._yards), *self._standing.shapes]),
        )

    def _pave(self, random: Random) -> None:
        """Add the pavements, the lots, the parks, the terrain and the boundary wall."""
        land = self._features.land
        green = polygons(union(a.shape for a in self._areas if land_cover.is_green(a.tags)))
        plan = self._ground_plan(green)
        tiles = map(plan.lay, tiles_of(land, surfaces.REACH))
        pavements, drives, aprons, blocks = (polygons(union(s)) for s in zip(*tiles, strict=True))
        self._blocks: list[Shape] = list(blocks)
        built = ShapeIndex([*self._standing.shapes, *self._water])
        self._yards += [DraftLot("driveway", built.cut_from(part)) for part in drives]
        self._yards += [DraftLot("street", part) for part in aprons]
        yards = (yard.shape for yard in self._yards)
        self._remove_water([*pavements, *self._driven, *yards, *self._standing.shapes])
        wet, grass = ShapeIndex(self._water), ShapeIndex([*self._water, *green])
        parks = [Park(*ring) for part in green for ring in rings(wet.cut_from(part), 0.3)]
        for part in polygons(union(a.shape for a in self._areas if land_cover.is_gravel(a.tags))):
            parks += [Park(*ring, "gravel") for ring in rings(grass.cut_from(part), 0.3)]
        self.level = replace(
            self.level,
            lots=lots_of(self._yards, random, self._summary),
            terrain=water.terrain_of(land, self._water),
            walls=(water.boundary_of(land),),
            pavements=tuple(Pavement(*ring) for part in pavements for ring in rings(part, 0.08)),
            parks=tuple(parks),
        )

    def _lay_footways(self) -> None:
        self._bays: list[Shape] = [bay_outline(bay) for lot in self.level.lots for bay in lot.bays]
        obstacles = [*self._off_limits(0), *self._bays, *self._verges]
        footways = footways_of(
            self._blocks, self._features.land, self._trimmed_roads, self._ways.paths, obstacles
        )
        self.level = replace(self.level, footways=tuple(footways))

    def _fit_out(self) -> None:
        """Add the barriers, the posts, the traffic lights and the signs, clear of every way."""
        features, summary, level = self._features, self._summary, self.level
        solid = self._off_limits(0)
        walked = shapely.buffer(lines_of(level.footways), _WALKED, quad_segs=1)
        kerbside = [yard.shape for yard in self._kerbside]
        ways = [
            *self._driven,
            *self._service_strips,
            *self._bays,
            *self._tracks,
            *kerbside,
            *walked,
        ]
        paths = [way.shape.buffer(0.1, quad_segs=1) for way in self._ways.paths]
        walls = tuple(
            barriers_of(features, ShapeIndex([*ways, *paths]), ShapeIndex(solid), summary)
        )
        obstacles = ShapeIndex([*ways, *solid])
        masses = supports.propped(self._masses, obstacles, summary)
        level = replace(
            level, walls=(*level.walls, *walls), buildings=tuple(buildings.buildings_of(masses))
        )
        squares = [area.shape for area in self._areas if land_cover.is_square(area.tags)]
        malls = [way.shape for way in self._ways.paths if way.tags["highway"] == "pedestrian"]
        signs = names.signs_of(features, level, [*self._strips, *squares, *malls], summary)
        signals = tuple(islice(signals_of(features, level, obstacles, summary), MAX_SIGNALS))
        self.level = replace(level, signals=signals, signs=tuple(islice(signs, MAX_SIGNS)))
        self._standing = buildings.footprints(masses)
        self._fixtures = [
            *(LineString(wall.points).buffer(wall.thickness / 2, quad_segs=1) for wall in walls),
            *(shapely.Point(signal.at) for signal in signals),
            *self._tracks,
        ]

    def _furnish(self) -> None:
        """Add the pieces and the spawns, and size the traffic and the crowd."""
        level, solid = self.level, [*self._off_limits(0), *self._bays, *self._fixtures]
        obstacles = ShapeIndex([*solid, *self._driven])
        drives = ShapeIndex([*self._service_strips, *(yard.shape for yard in self._kerbside)])
        pieces = pieces_of(self._features, obstacles, drives, self._summary)
        level = replace(level, pieces=tuple(islice(pieces, LIMITS.pieces)))
        lanes = [lane for lane in self._graph.lanes if lane.junction is None]
        walked = sum(LineString(way.points).length for way in level.footways)
        planted = [shapely.Point(piece.at) for piece in level.pieces]
        self.level = replace(
            level,
            spawns=spawns_of(
                level,
                lanes,
                ShapeIndex([*solid, *self._driven, *self._verges, *planted]),
                self._standing,
            ),
            traffic=min(
                round(sum(lane.length for lane in lanes) / TOWN.lane_per_car), TOWN.most_traffic
            ),
            crowd=min(round(walked / TOWN.footway_per_person), TOWN.most_crowd),
        )


def _is_forecourt(tags: Tags) -> bool:
    """Return whether an area is tarmac to drive on, such as a yard or a filling station."""
    return is_drivable(tags) or (tags.get("amenity") == "fuel" and "building" not in tags)


def _passes_through(way: Highway, standing: ShapeIndex) -> bool:
    """Return whether a way runs right through a building, and does not just end in it."""
    return any(not shape.intersects(way.shape.boundary) for shape in standing.touching(way.shape))
