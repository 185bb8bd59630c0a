"""The starter kit that every new player finds nearby: a free car, and crates of equipment.

The level provides these for the first few players. The game spawns more for later ones.
"""

from math import atan2, cos, dist, pi, sin

import shapely

from wingmirror.city.rules.buildings.fittings import ContainerEntity, Stock
from wingmirror.city.rules.collision import FITTINGS, VEHICLES, is_in_view
from wingmirror.city.rules.placement import Place, PlaceFinder, points_around, spawn_points
from wingmirror.city.rules.vehicles import parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.parking import PARKING
from wingmirror.city.rules.vehicles.vehicle import PAINTS
from wingmirror.engine import CellIndex, Entity, World
from wingmirror.level.format import Bay
from wingmirror.level.shapes import lines_of
from wingmirror.vectors import heading_of, rotate

# A car or a crate within this distance (m) of a player counts as theirs to start with.
CAR_DISTANCE, CRATE_DISTANCE = 10.0, 25.0
# This much room (m) is left around a new car or crate, for people to get past.
_CLEARANCE = 1.0
# When more than this many spare cars are unused, the oldest is despawned.
MOST_IDLE_CARS = 32


class _SpawnArea:
    """A `World.fixture` of what the level has at its spawn points, and what must stay clear."""

    def __init__(self, world: World) -> None:
        level, spawns = world.level, spawn_points(world)
        self.bays = [bay for lot in level.lots for bay in lot.bays if bay.vehicle != "trailer"]
        self.bay_tree = shapely.STRtree([shapely.Point(bay.at) for bay in self.bays])
        points = [shapely.Point(spawn.at) for spawn in spawns]
        self.surroundings = CellIndex()
        for number, spawn in enumerate(spawns):
            self.surroundings.add(number, *spawn.at, CRATE_DISTANCE)
        self.has_cars = bool(self.bay_tree.query(points, "dwithin", PARKING.spawn_distance).size)
        near = {
            box.stock for box in level.containers if dist(box.at, spawns[0].at) < CRATE_DISTANCE
        }
        self.stocks = [Stock[name.upper()] for name in ("weapons", "tools") if name in near]
        widths = [
            max(road.lanes_forward, road.lanes_backward) * road.lane_width for road in level.roads
        ]
        lanes = shapely.buffer(lines_of(level.roads), widths, quad_segs=2) if widths else ()
        doors = [shapely.Point(door.at).buffer(_CLEARANCE, quad_segs=2) for door in level.doors]
        self.keep_clear = shapely.STRtree([*lanes, *doors, *points])

    def bays_near(self, at: tuple[float, ...], distance: float) -> list[Bay]:
        found = self.bay_tree.query(shapely.Point(at[:2]), "dwithin", distance)
        return sorted((self.bays[n] for n in sorted(found)), key=lambda bay: dist(bay.at, at[:2]))

    def is_out_of_the_way(self, place: Place, radius: float) -> bool:
        """Return whether something of this radius would block no lane, doorway or spawn point."""
        return not self.keep_clear.query(shapely.Point(place.at[:2]), "dwithin", radius).size


def is_in_the_way(world: World, vehicle: Entity) -> bool:
    """Return whether a vehicle stands in a lane, in a doorway or on a spawn point."""
    half_width = vehicle.spec.solid.bounds.half[1]
    return not world.fixture(_SpawnArea).is_out_of_the_way(Place(vehicle.position), half_width / 2)


def is_by_a_spawn_point(world: World, x: float, y: float) -> bool:
    """Return whether a place is so near a spawn point that a kit there could be in reach."""
    return bool(world.fixture(_SpawnArea).surroundings.touching(x, y, 0.0))


def _reserved_cars(_: World) -> dict[CityVehicle, Entity]:
    """Create the `World.part` that maps each car reserved for a new player to that player."""
    return {}


def _spare_cars(_: World) -> dict[CityVehicle, None]:
    """Create the `World.part` that holds the spare cars made for new players, oldest first."""
    return {}


def _is_available(world: World, car: CityVehicle, player: Entity) -> bool:
    """Return whether a car is free, usable, and near enough to be a new player's."""
    return (
        not (car.is_trailer or car.locked or car.is_in_use or car in world.part(_reserved_cars))
        and (car.bay is not None or car in world.part(_spare_cars))
        and (car.condition, car.flat_tyres) == (Condition.SOUND, 0)
        and rotate(car.rotation, (0.0, 0.0, 1.0))[2] > 0.7
        and car.speed < 1
        and dist(car.position, player.position) < CAR_DISTANCE
        and is_in_view(world, player.position, car.position)
    )


def _clean_up(world: World) -> None:
    """End the reservations that have lapsed, and despawn surplus spare cars."""
    reserved, spares = world.part(_reserved_cars), world.part(_spare_cars)
    for car, player in list(reserved.items()):
        is_waiting = world.get(player.id) is player and world.get(car.id) is car
        if not is_waiting or dist(car.position, player.position) > CRATE_DISTANCE:
            del reserved[car]
    for car in [car for car in spares if world.get(car.id) is not car]:
        del spares[car]
    idle = [car for car in spares if car.is_spare and not (car.is_in_use or car in reserved)]
    for car in idle[:-MOST_IDLE_CARS]:
        world.despawn(car)


def _spawn_car(world: World, player: Entity) -> CityVehicle | None:
    """Spawn a car for a player in an empty bay nearby, or else on free ground."""
    area, spares = world.fixture(_SpawnArea), world.part(_spare_cars)
    for bay in area.bays_near(player.position, CAR_DISTANCE):
        if place := PlaceFinder(world, bay.vehicle, margin=0.1).at(bay.at, bay.heading):
            car, displaced = parking.refill(world, bay, place)
            if displaced is not None:
                spares[displaced] = None
            return car
    room, radius = PlaceFinder(world, "car", _CLEARANCE), world.game.kind("car").solid.radius
    heading = heading_of(player.rotation)
    place = room.near(player.position, heading, lambda place: area.is_out_of_the_way(place, radius))
    if place is None:
        return None
    spare = world[world.spawn("car", *place, dozes=True, paint=world.random.randrange(PAINTS))]
    assert isinstance(spare, CityVehicle)
    spares[spare] = None
    parking.make_spare(world, spare)
    return spare


def _give_a_car(world: World, player: Entity) -> None:
    """Reserve a nearby car for a new player, spawning one if there is none."""
    _clean_up(world)
    (x, y, _), facing = player.position, heading_of(player.rotation)
    # A spawn point faces the car that is meant for it.
    ahead = (x + 4 * cos(facing), y + 4 * sin(facing))
    cars = [
        car
        for car in world.bodies_within(player, CAR_DISTANCE, VEHICLES)
        if isinstance(car, CityVehicle) and _is_available(world, car, player)
    ]
    car = min(cars, key=lambda car: dist(car.position[:2], ahead), default=None)
    car = car or _spawn_car(world, player)
    if car is None:
        return
    if not _is_available(world, car, player):
        # The nearest free place for the car was far off or behind a wall, so move the player to it.
        room = PlaceFinder(world, player.kind, moving=[player])
        if place := room.beside(car, points_around(car.position, CAR_DISTANCE), facing):
            towards = atan2(car.state[1] - place.at[1], car.state[0] - place.at[0])
            world.teleport(player, place.at, towards)
    world.part(_reserved_cars)[car] = player


def _give_crates(world: World, player: Entity) -> None:
    """Spawn each type of starter crate that a new player does not have nearby."""
    area = world.fixture(_SpawnArea)
    near = world.bodies_within(player, CRATE_DISTANCE, FITTINGS)
    for stock in area.stocks:
        if not any(isinstance(box, ContainerEntity) and box.stock == stock for box in near):
            place = PlaceFinder(world, "container", _CLEARANCE).near(
                player.position,
                heading_of(player.rotation) + pi,
                lambda place: (
                    area.is_out_of_the_way(place, 1.5) and not area.bays_near(place.at, 4.0)
                ),
            )
            if place and dist(place.at[:2], player.position[:2]) < CRATE_DISTANCE:
                world.spawn("container", *place, stock=stock)


def give_starter_kit(world: World, player: Entity) -> None:
    """Make sure that a new player has nearby what the level has at its spawn points."""
    if world.fixture(_SpawnArea).has_cars:
        _give_a_car(world, player)
    if world.fixture(_SpawnArea).stocks:
        _give_crates(world, player)
