"""Finding places to spawn or teleport a body: free, dry ground that is large enough for it.

`PlaceFinder.at` is the rule. It refuses a place that is off the level, in water, on a roof, on too
steep a slope, or inside a wall, a planted piece or another body. The rest of the module searches
for a place that the rule allows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from math import cos, dist, hypot, inf, sin
from typing import NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from wingmirror.city.rules.collision import LITTER, is_in_view
from wingmirror.city.rules.pieces import PIECE_SIZES, index_pieces
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.columns import Floats
from wingmirror.engine import BODIES, STATIC, Entity, Kind, World
from wingmirror.level.format import Point, Spawn
from wingmirror.level.ground import ground_height
from wingmirror.level.shapes import polygons_of
from wingmirror.vectors import Vec, heading_of


@dataclass(frozen=True, slots=True)
class PlacementSettings:
    # The default free space (m) around a placed body.
    margin: float = 0.3
    # A surface up to this high (m) above the terrain is ground, as a kerb is, and not a roof.
    step: float = 0.4
    # On a roof or a ramp, a place may be this much (m) higher or lower than the floor beside it.
    storey: float = 1.0
    # The smallest z of the ground's normal, which limits the slope.
    footing: float = 0.6
    # A search tries every square metre within this distance (m), and ever fewer points beyond.
    near: int = 16


PLACEMENT = PlacementSettings()
_DOWN = (0.0, 0.0, -1.0)
# A footprint's centre and four corners, in units of its half length and half width.
_FOOTPRINT = np.array([(0, 1, 1, -1, -1), (0, 1, -1, -1, 1)], float)


class Place(NamedTuple):
    """The arguments of `World.spawn` and `World.teleport`. `at` has a z only if it needs one.

    Without a z, the engine stands the body on top of whatever is at that point.
    """

    at: tuple[float, ...]
    heading: float = 0.0


def _waters(world: World) -> tuple[shapely.STRtree, Floats]:
    waters = world.level.waters
    return shapely.STRtree(polygons_of(waters)), np.array([water.surface for water in waters])


def _highest_water(world: World) -> float:
    return max((water.surface for water in world.level.waters), default=-inf)


def water_level(world: World, x: Floats, y: Floats) -> Floats:
    """Return the height of the water at each point, or minus infinity where there is none."""
    heights = np.full(len(x), -np.inf)
    if world.level.waters:
        tree, surfaces = world.fixture(_waters)
        point, water = tree.query(shapely.points(x, y), "intersects")
        np.maximum.at(heights, point, surfaces[water])
    return heights


def is_land(world: World, x: Floats, y: Floats, z: Floats | float) -> NDArray[np.bool_]:
    """Return which points, with floors at heights `z`, are inside the level and not in water."""
    west, south, east, north = world.level.terrain.bounds
    land: NDArray[np.bool_] = (west <= x) & (x <= east) & (south <= y) & (y <= north)
    if np.any(z < world.fixture(_highest_water)):
        land &= water_level(world, x, y) <= z
    return land


def floor_under(world: World, x: float, y: float, z: float) -> float:
    """Return the height of the floor under a point. Unlike `World.ground_z`, it works indoors."""
    depth = max(z - world.space.floor, 0.0)
    return z - world.static_distance((x, y, z), _DOWN, depth)


def dry_floor_under(world: World, x: float, y: float, z: float) -> float | None:
    """Return the height of the floor under a point, or None if it is missing or under water."""
    hit = world.space.ray((x, y, z), _DOWN, max(z - world.space.floor, 0.0), STATIC)
    if hit is None or not is_land(world, np.array([x]), np.array([y]), z - hit.distance)[0]:
        return None
    return z - hit.distance


def _outline(at: Sequence[float], heading: float, long: float, wide: float) -> Floats:
    """Return a row of x and a row of y for a rectangle's centre and four corners."""
    c, s = cos(heading), sin(heading)
    turn = np.array([(c * long, -s * wide), (s * long, c * wide)])
    points: Floats = turn @ _FOOTPRINT + ((at[0],), (at[1],))
    return points


def _rectangle(outline: Floats) -> shapely.Polygon:
    return shapely.Polygon(outline.T[1:])


class _SearchOffsets(NamedTuple):
    near: Floats
    far: Floats


@cache
def _search_offsets() -> _SearchOffsets:
    """Return the offsets that a search tries, nearest first: a close grid and a far spiral."""
    span = np.arange(-PLACEMENT.near, PLACEMENT.near + 1.0)
    grid = (span + 1j * span[:, None]).ravel()
    grid = grid[np.argsort(np.abs(grid), kind="stable")]
    near = grid[np.abs(grid) <= PLACEMENT.near]
    # A golden-angle spiral, which ends beyond the far corner of the largest level.
    turns = np.arange(2500)
    far = np.round(PLACEMENT.near * 1.003**turns * np.exp(2.39996j * turns))
    return _SearchOffsets(np.array([near.real, near.imag]), np.array([far.real, far.imag]))


def points_around(at: Sequence[float], radius: float) -> Iterator[Point]:
    """Yield points 1 m apart within `radius` (at most `PLACEMENT.near`), nearest first."""
    for x, y in zip(*_search_offsets().near.tolist(), strict=True):
        if hypot(x, y) > radius:
            return
        yield at[0] + x, at[1] + y


@dataclass(frozen=True, slots=True)
class PlaceFinder:
    """A search for free places for a body of one kind."""

    world: World
    kind: str
    # The space (m) to leave between the body and other bodies, water and the level's edge.
    margin: float = PLACEMENT.margin
    # These bodies are ignored, because they are the ones being moved.
    moving: Sequence[Entity] = ()
    # A second body that needs room too: its kind, and how far (m) ahead its centre is.
    partner: tuple[str, float] | None = None

    @classmethod
    def for_vehicle(cls, world: World, vehicle: Vehicle, margin: float) -> Self:
        """Return a search for somewhere else to put a vehicle, with any trailer behind it."""
        if (trailer := vehicle.joined) is None:
            return cls(world, vehicle.kind, margin, [vehicle])
        ahead = vehicle.model_spec.hitch - trailer.model_spec.hitch
        return cls(world, vehicle.kind, margin, [vehicle, trailer], (trailer.kind, ahead))

    def at(self, at: Sequence[float], heading: float, floor: float | None = None) -> Place | None:
        """Return the place at a point, or None if the body may not be put there.

        The place is on the terrain, unless `floor` gives the height of a roof or a ramp to stay on.
        """
        self.world.refresh_queries()
        place = self._fit(self.world.game.kind(self.kind), at, heading, floor)
        if place is None or self.partner is None:
            return place
        kind, ahead = self.partner
        there = (at[0] + ahead * cos(heading), at[1] + ahead * sin(heading))
        other = self._fit(self.world.game.kind(kind), there, heading, floor)
        # A trailer follows its vehicle to the top of whatever is there, so both must be outdoors.
        return place if other and len(other.at) == len(place.at) == 2 else None

    def _fit(
        self, kind: Kind, at: Sequence[float], heading: float, floor: float | None
    ) -> Place | None:
        world, (x, y), (long, wide, _) = self.world, at[:2], kind.solid.bounds.half
        outline = _outline(at, heading, long + self.margin, wide + self.margin)
        terrain = ground_height(world.level.terrain, outline[0], outline[1])
        if floor is None:
            top, depth = float(terrain[0]) + PLACEMENT.step, 2 * PLACEMENT.step
        else:
            top, depth = floor + PLACEMENT.storey, 2 * PLACEMENT.storey
        hit = world.space.ray((x, y, top), _DOWN, depth, STATIC)
        # A ray that starts inside a wall ends where it starts.
        if hit is None or not hit.distance or hit.normal[2] < PLACEMENT.footing:
            return None
        z = top - hit.distance
        place = Place((x, y), heading)
        state = world.standing(kind.name, *place)
        # The engine stands a body on top of whatever is there, which may be a roof above it.
        if abs(state[2] - z - kind.stand_height) > PLACEMENT.step:
            place = Place((x, y, z + kind.stand_height), heading)
            state = world.standing(kind.name, *place)
        others = set(world.space.within(kind.solid, state, self.margin, BODIES & ~LITTER))
        # A body without legs or wheels touches the ground, so lift it before testing for walls.
        lifted = (x, y, state[2] + (0.0 if kind.clearance else 0.15), *state[3:7])
        is_free = (
            others <= {each.id for each in self.moving}
            and not world.space.within(kind.solid, lifted, 0.02, STATIC)
            and is_land(world, outline[0], outline[1], terrain + (z - terrain[0])).all()
            and not self._overlaps_bodiless(_outline(at, heading, long, wide), z)
        )
        return place if is_free else None

    def _overlaps_bodiless(self, outline: Floats, z: float) -> bool:
        """Return whether an outline overlaps a planted piece or a guided entity.

        Neither has a body, so physics queries miss them.
        """
        world, (x, y) = self.world, outline[:, 0].tolist()
        radius = dist((x, y), outline[:, 1])
        others = []
        for number in world.fixture(index_pieces).touching(x, y, radius):
            piece = world.level.pieces[number]
            size = PIECE_SIZES[piece.kind]
            others.append(_outline(piece.at, piece.heading, size.length / 2, size.width / 2))
        guided = world.guided.ids
        # Five metres more includes the centre of the longest vehicle.
        near = (np.abs(world.guided.states[guided, :3] - (x, y, z)) < radius + 5).all(axis=1)
        for number in guided[near].tolist():
            other = world[number]
            if other not in self.moving:
                long, wide, _ = (half + self.margin for half in other.spec.solid.bounds.half)
                others.append(_outline(other.position, heading_of(other.rotation), long, wide))
        return any(_rectangle(outline).intersects(_rectangle(other)) for other in others)

    def beside(self, entity: Entity, points: Iterable[Point], heading: float) -> Place | None:
        """Return the first free place of `points` that is on an entity's floor and in its view."""
        world, (x, y, z) = self.world, entity.position
        floor = floor_under(world, x, y, z)
        if z - floor > entity.spec.solid.radius + 2 * PLACEMENT.storey:
            return None
        is_raised = floor > ground_height(world.level.terrain, x, y) + PLACEMENT.step
        for point in points:
            place = self.at(point, heading, floor if is_raised else None)
            if place and is_in_view(world, (x, y, z), world.standing(self.kind, *place)):
                return place
        return None

    def near(
        self,
        at: Sequence[float],
        heading: float = 0.0,
        suits: Callable[[Place], bool] = lambda _: True,
    ) -> Place | None:
        """Return the free place nearest to a point, on the same side of any wall if possible.

        Only places for which `suits` is true are considered.
        """
        if (place := self.at(at, heading)) and suits(place):
            return place
        eye = self._knee_high(at)
        hidden = None
        for point in self._candidate_points(at, _search_offsets().near):
            is_seen = is_in_view(self.world, eye, self._knee_high(point))
            if (is_seen or not hidden) and (place := self.at(point, heading)) and suits(place):
                if is_seen:
                    return place
                # A hidden place must be outdoors, or it might be behind a locked door.
                hidden = place if len(place.at) == 2 else None
        further = (
            self.at(point, heading) for point in self._candidate_points(at, _search_offsets().far)
        )
        return hidden or next((p for p in further if p and len(p.at) == 2 and suits(p)), None)

    def _knee_high(self, at: Sequence[float]) -> Vec:
        return at[0], at[1], ground_height(self.world.level.terrain, at[0], at[1]) + PLACEMENT.step

    def _candidate_points(self, at: Sequence[float], offsets: Floats) -> Iterator[Point]:
        """Return the points at these offsets that are on land and have no player on them."""
        world = self.world
        x, y = offsets[0] + at[0], offsets[1] + at[1]
        land = is_land(world, x, y, ground_height(world.level.terrain, x, y))
        taken = _occupied_points(world)
        return (p for p in zip(x[land].tolist(), y[land].tolist(), strict=True) if p not in taken)


def _occupied_points(world: World) -> set[tuple[float, ...]]:
    """Return the points that players on foot stand on, so that a search can skip them.

    After a reset, they all stand on the very points that a search tries first.
    """
    return {player.position[:2] for player in world.players.values() if player.carrier is None}


def clamp_to_level(world: World, at: Sequence[float], inset: float) -> Point:
    """Return the point nearest to `at` that is at least `inset` metres inside the level."""
    west, south, east, north = world.level.terrain.bounds
    inset = min(inset, (east - west) / 2, (north - south) / 2)
    return min(max(at[0], west + inset), east - inset), min(
        max(at[1], south + inset), north - inset
    )


def spawn_points(world: World) -> Sequence[Spawn]:
    """Return the level's spawn points, or one at the origin if it has none."""
    return world.level.spawns or [Spawn(clamp_to_level(world, (0.0, 0.0), 1.0))]


def free_spawn(world: World, near: Sequence[float] | None = None, kind: str = "person") -> Place:
    """Return the first free spawn point, or the nearest free one to `near`.

    If all are taken, return a free place beside one.
    """
    spawns, room, taken = (
        list(spawn_points(world)),
        PlaceFinder(world, kind),
        _occupied_points(world),
    )
    if near is None:
        # Players are spread over the spawn points, so that no search has far to go.
        first = spawns[len(world.players) % len(spawns)]
    else:
        spawns.sort(key=lambda spawn: dist(spawn.at, near[:2]))
        first = spawns[0]
    places = chain(
        (room.at(spawn.at, spawn.heading) for spawn in spawns if spawn.at not in taken),
        (room.near(spawn.at, spawn.heading) for spawn in (first, spawns[0])),
    )
    # A level with no free ground at all must still take its players.
    return next(filter(None, places), Place(first.at, first.heading))
