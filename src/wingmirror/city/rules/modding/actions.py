"""Every change that a mod can make to the city, as an action with its handler.

Actions pass through the server's command log, so a recording repeats them without the mod. Even a
search for free ground is part of an action, because it refreshes the physics' queries. A recording
may come from anyone, so each number has its bounds.
"""

from collections.abc import Callable
from itertools import pairwise
from math import dist
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.items.bags import LARGEST_STACK, Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.modding.inbox import Inbox
from wingmirror.city.rules.modding.screen import ScreenEvent
from wingmirror.city.rules.people.citizen import Cause, Citizen
from wingmirror.city.rules.people.injuries import hurt, respawn_players
from wingmirror.city.rules.people.person import FULL_HEALTH, OUTFITS, Stance
from wingmirror.city.rules.placement import PlaceFinder, clamp_to_level, points_around
from wingmirror.city.rules.saving.cars import Cars
from wingmirror.city.rules.vehicles import locks, parking, racing
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.vehicle import PAINTS
from wingmirror.engine import Entity, WingmirrorError, World
from wingmirror.level.format import Bay, Heading, Line, Point, VehicleKind
from wingmirror.vectors import heading_of

LONGEST_ROUTE = 50_000.0
# A vehicle is put this far (m) from anything else, so that its doors can be reached.
_VEHICLE_MARGIN = 0.5

E = TypeVar("E", bound=Entity)
_Health = Annotated[int, Meta(ge=0, le=FULL_HEALTH)]
_Paint = Annotated[int, Meta(ge=0, lt=PAINTS)]
_Skill = Annotated[float, Meta(ge=0.1, le=1)]


class _Action(Struct, frozen=True, array_like=True):
    pass


def _find(world: World, number: int, cls: type[E]) -> E:
    if not isinstance(entity := world.get(number), cls):
        raise WingmirrorError(f"entity {number} is not a {cls.__name__}")
    return entity


class OpenInbox(_Action, frozen=True):
    """From now on, a line of chat that starts with "/" is a command for the mods."""


def _open_inbox(world: World, _: OpenInbox) -> None:
    world.fixture(Inbox).is_open = True


class SendScreen(_Action, frozen=True):
    """Send one player the changes to what mods show them."""

    character: int
    events: tuple[ScreenEvent, ...]


def _send_screen(world: World, action: SendScreen) -> None:
    for event in action.events:
        world.send(event, to=action.character)


class ChangeItems(_Action, frozen=True):
    """Give a player so many of an item, or take them. Those that do not fit are dropped."""

    character: int
    item: Item
    count: Annotated[int, Meta(ge=-LARGEST_STACK, le=LARGEST_STACK)]


def _change_items(world: World, action: ChangeItems) -> None:
    person, item, count = _find(world, action.character, Citizen), action.item, action.count
    if count > 0:
        spare = count - person.bag.add(Stack(item, count))
        drop_bag(world, Bag([Stack(item, spare)]), person)
    for stack in person.bag.stacks:
        if count < 0 and stack.item == item:
            person.bag.spend(Stack(item, taken := min(-count, stack.count), stack.tag))
            count += taken


class ChangePlayer(_Action, frozen=True):
    """Set those of a player's values that are not None."""

    character: int
    health: _Health | None = None
    is_protected: bool | None = None


def _change_player(world: World, action: ChangePlayer) -> None:
    person = _find(world, action.character, Citizen)
    if action.is_protected is not None:
        person.is_protected = action.is_protected
    if action.health is not None and person.stance != Stance.DEAD:
        world.wake(person.carrier or person)
        person.health = max(action.health, 1)
        if not action.health:
            # Nothing spares a player from the mod itself.
            was_protected, person.is_protected, person.ghost = person.is_protected, False, 0
            hurt(person, FULL_HEALTH, Cause.NONE)
            person.is_protected = was_protected


class JoinTeam(_Action, frozen=True):
    """Put a player in a team, or with None in no team."""

    character: int
    team: str | None


def _join_team(world: World, action: JoinTeam) -> None:
    if (profile := world.player_of(action.character)) is not None:
        profile.team = action.team


def _revive(world: World, person: Citizen) -> None:
    """Respawn a dead player now, with all that a respawn costs them."""
    if person.stance == Stance.DEAD:
        world.wake(person)
        person.timer = 0
        respawn_players(world)


class FindPlace(_Action, frozen=True):
    """Change nothing, and return the nearest point outdoors where a person could stand, or None."""

    at: Point


def _find_place(world: World, action: FindPlace) -> tuple[float, ...] | None:
    at = clamp_to_level(world, action.at, 1.0)
    place = PlaceFinder(world, "person").near(at, suits=lambda place: len(place.at) == 2)
    return None if place is None else place.at


class MovePlayer(_Action, frozen=True):
    """Stand a player on the free ground nearest to a point. It returns whether there was any."""

    character: int
    at: Point
    heading: Heading


def _move_player(world: World, action: MovePlayer) -> bool:
    person = _find(world, action.character, Citizen)
    room = PlaceFinder(world, person.kind, moving=[person])
    if (place := room.near(clamp_to_level(world, action.at, 1.0), action.heading)) is None:
        return False
    _revive(world, person)
    world.teleport(person, *place)
    return True


def _put_out(world: World, rider: Entity, vehicle: Entity) -> None:
    """Stand a rider beside their vehicle at once."""
    room, heading = PlaceFinder(world, rider.kind), heading_of(vehicle.rotation)
    place = room.beside(vehicle, points_around(vehicle.position, 8.0), heading)
    world.teleport(rider, *(place or room.near(vehicle.position) or (vehicle.position[:2],)))


class TakeTheWheel(_Action, frozen=True):
    """Put a player in the driver's seat of a vehicle, and whoever was there beside it."""

    character: int
    vehicle: int


def _take_the_wheel(world: World, action: TakeTheWheel) -> None:
    person, car = _find(world, action.character, Citizen), _find(world, action.vehicle, CityVehicle)
    _revive(world, person)
    if (driver := car.riders.get(0)) is not None and driver is not person:
        _put_out(world, driver, car)
    if person.carrier is car and person.seat != 0:
        _put_out(world, person, car)
    world.seat(person, car)
    if locks.car_of(world, person) is not car:
        locks.claim(world, person, car)


class GiveCar(_Action, frozen=True):
    """Make a vehicle a player's own car."""

    character: int
    vehicle: int


def _give_car(world: World, action: GiveCar) -> None:
    car = _find(world, action.vehicle, CityVehicle)
    car.is_lent = False
    parking.make_spare(world, car)
    locks.claim(world, _find(world, action.character, Citizen), car)


class SpawnVehicle(_Action, frozen=True):
    """Park a new vehicle on the free ground nearest to a point. It returns its id, or None."""

    model: VehicleKind
    at: Point
    heading: Heading
    paint: _Paint | None
    is_lent: bool


def _spawn_vehicle(world: World, action: SpawnVehicle) -> int | None:
    room = PlaceFinder(world, action.model, _VEHICLE_MARGIN)
    if (place := room.near(clamp_to_level(world, action.at, 3.0), action.heading)) is None:
        return None
    paint = world.random.randrange(PAINTS) if action.paint is None else action.paint
    car = _find(world, world.spawn(action.model, *place, dozes=True, paint=paint), CityVehicle)
    # Its trunk starts empty, or spawning vehicles would be a way to make loot.
    car.bag, car.is_lent = Bag(), action.is_lent
    if not action.is_lent:
        parking.make_spare(world, car)
    return car.id


class MoveVehicle(_Action, frozen=True):
    """Stand a vehicle, with its riders, near a point. It returns whether there was room."""

    vehicle: int
    at: Point
    heading: Heading


def _move_vehicle(world: World, action: MoveVehicle) -> bool:
    car = _find(world, action.vehicle, CityVehicle)
    room = PlaceFinder(world, car.kind, _VEHICLE_MARGIN, moving=[car])
    if (place := room.near(clamp_to_level(world, action.at, 3.0), action.heading)) is None:
        return False
    car.unhitch(world)
    world.teleport(car, *place)
    return True


class ChangeVehicle(_Action, frozen=True):
    """Set those of a vehicle's values that are not None. Full health also mends its tyres."""

    vehicle: int
    health: _Health | None = None
    paint: _Paint | None = None
    locked: bool | None = None
    held: bool | None = None


def _change_vehicle(world: World, action: ChangeVehicle) -> None:
    car = _find(world, action.vehicle, CityVehicle)
    world.wake(car)
    for name in ("paint", "locked", "held"):
        if (value := getattr(action, name)) is not None:
            setattr(car, name, value)
    if action.health == FULL_HEALTH:
        car.mend()
    elif action.health:
        car.health, car.condition = action.health, Condition.SOUND
    elif action.health == 0:
        apply_damage(world, car, FULL_HEALTH, Cause.NONE)


class RemoveVehicle(_Action, frozen=True):
    """Take a vehicle out of the world. Players in it are left standing beside where it was."""

    vehicle: int


def _remove_vehicle(world: World, action: RemoveVehicle) -> None:
    car = _find(world, action.vehicle, CityVehicle)
    for rider in list(car.riders.values()):
        if rider.is_player:
            _put_out(world, rider, car)
        else:
            world.despawn(rider)
    world.despawn(car)


class DriveBot(_Action, frozen=True):
    """Have a bot drive a vehicle along a route, or into a target, or with neither brake."""

    vehicle: int
    skill: _Skill
    route: Line | None = None
    # An entity's id, or a point.
    target: int | Point | None = None


def _drive_bot(world: World, action: DriveBot) -> None:
    car, bots = _find(world, action.vehicle, CityVehicle), world.part(racing.bots_of)
    if action.route and sum(dist(*leg) for leg in pairwise(action.route)) > LONGEST_ROUTE:
        raise WingmirrorError(f"a route may be {LONGEST_ROUTE:.0f} m long: give a shorter one")
    person, driver = bots.get(car, (None, None))
    if person is None or car.riders.get(0) is not person:
        if person is not None and world.get(person.id) is person:
            world.despawn(person)
        if 0 in car.riders:
            _put_out(world, car.riders[0], car)
        person = world[world.spawn("person", car.position, outfit=car.id % OUTFITS)]
        world.seat(person, car)
    target = world.get(action.target) if isinstance(action.target, int) else action.target
    if action.route:
        driver = racing.Racer(action.route, action.skill)
    elif isinstance(driver, racing.Rammer):
        # It goes on with its manoeuvre, such as backing out.
        driver.target, driver.skill = target, action.skill
    else:
        driver = racing.Rammer(target, action.skill)
    bots[car] = person, driver


class ClearParking(_Action, frozen=True):
    """Remove the parked vehicles in a circle that nobody has a claim on. It returns their bays.

    Absent players' cars are garaged, and so come back with their owners.
    """

    at: Point
    radius: Annotated[float, Meta(ge=0, le=200)]


def _clear_parking(world: World, action: ClearParking) -> list[Bay]:
    bays = []

    def inside() -> list[CityVehicle]:
        cars = world.every(CityVehicle)
        return [each for each in cars if dist(each.state[:2], action.at) < action.radius]

    for owner in [car.left_by for car in inside() if car.left_by]:
        world.part(Cars).garage(owner)
    for car in inside():
        if parking.is_unclaimed(car):
            bays += [car.bay] if car.bay else []
            world.despawn(car)
    return bays


class RefillBays(_Action, frozen=True):
    """Park a new vehicle in each of these bays. It returns those that are blocked for now."""

    bays: Annotated[tuple[Bay, ...], Meta(max_length=64)]


def _refill_bays(world: World, action: RefillBays) -> list[Bay]:
    return [bay for bay in action.bays if not parking.restock(world, bay)]


ACTIONS: dict[type, Callable[[World, Any], Any]] = {
    OpenInbox: _open_inbox,
    SendScreen: _send_screen,
    ChangeItems: _change_items,
    ChangePlayer: _change_player,
    JoinTeam: _join_team,
    FindPlace: _find_place,
    MovePlayer: _move_player,
    TakeTheWheel: _take_the_wheel,
    GiveCar: _give_car,
    SpawnVehicle: _spawn_vehicle,
    MoveVehicle: _move_vehicle,
    ChangeVehicle: _change_vehicle,
    RemoveVehicle: _remove_vehicle,
    DriveBot: _drive_bot,
    ClearParking: _clear_parking,
    RefillBays: _refill_bays,
}
