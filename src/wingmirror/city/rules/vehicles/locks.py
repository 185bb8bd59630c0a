"""Car ownership and locking. A player keeps one car: the last one that they drove."""

from math import dist

from wingmirror.city.rules.messages import LockCar
from wingmirror.city.rules.people.citizen import Citizen, notify
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.parking import tow_later
from wingmirror.engine import Entity, World

# A keeper can lock and unlock their car from this distance (m).
FOB_RANGE = 30.0


def _kept_cars(_: World) -> dict[Entity, CityVehicle]:
    """Create the `World.part` that maps each character to the car that it keeps."""
    return {}


def car_of(world: World, character: Entity) -> CityVehicle | None:
    """Return the car that a character keeps, if it has one."""
    car = world.part(_kept_cars).get(character)
    # The keeper of a despawned character's car reads None.
    is_theirs = car is not None and world.get(car.id) is car and car.keeper in (character, None)
    return car if is_theirs else None


def give_up_car(world: World, character: Entity) -> None:
    """Unlock a character's car, if it has one, and schedule it to be towed."""
    if (car := car_of(world, character)) is not None:
        car.keeper, car.locked = None, False
        tow_later(world, car)
    world.part(_kept_cars).pop(character, None)


def claim(world: World, character: Entity, car: CityVehicle) -> None:
    """Make a character the keeper of a car that is not lent, in place of any that it kept."""
    if car.is_lent:
        return
    give_up_car(world, character)
    if car.keeper is not None:
        world.part(_kept_cars).pop(car.keeper, None)
    world.part(_kept_cars)[character] = car
    car.left_by = ""
    car.keeper, car.locked = character, False


def forget_lost_keepers(world: World) -> None:
    """Give up the cars of despawned characters."""
    for character in [c for c in world.part(_kept_cars) if world.get(c.id) is not c]:
        give_up_car(world, character)


def lock_car(world: World, person: Citizen, _: LockCar) -> None:
    """Toggle the lock of a player's own car, if it is in range."""
    car = car_of(world, person)
    if car is None:
        notify(world, person, "You have no car to lock. The last that you drive is yours.")
    elif dist(car.position, person.position) > FOB_RANGE:
        notify(world, person, "Your car is too far away.")
    else:
        car.locked = not car.locked
        notify(world, person, "Your car is locked." if car.locked else "Your car is unlocked.")
