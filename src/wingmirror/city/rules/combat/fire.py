"""Fire: a wrecked vehicle burns, scorches what is beside it, and then explodes."""

from dataclasses import dataclass

from wingmirror.city.rules.collision import PEOPLE, VEHICLES, is_exposed
from wingmirror.city.rules.combat.blasts import explode
from wingmirror.city.rules.combat.damage import apply_damage, disable, ensure_simulated, wrecks_of
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.city.rules.people.person import FULL_HEALTH, Person
from wingmirror.city.rules.vehicles.city_vehicle import ALL_TYRES, CityVehicle, Condition
from wingmirror.city.rules.vehicles.parking import tow_later
from wingmirror.engine import TICK_RATE, World


@dataclass(frozen=True, slots=True)
class FireSettings:
    # The shortest and longest time that a vehicle burns before it explodes: enough to run away.
    fuse_ticks: tuple[int, int] = (5 * TICK_RATE, 8 * TICK_RATE)
    # Every `scorch_ticks`, a fire deals `scorch_damage` to all within `scorch_distance` (m).
    scorch_ticks: int = 30
    scorch_damage: int = 6
    scorch_distance: float = 1.2
    # At most this many burn at once. The rest wait, which bounds the cost of a burning car park.
    most_burning: int = 12


FIRE = FireSettings()


def _fires(_: World) -> dict[CityVehicle, int]:
    """Create the `World.part` that maps each burning vehicle to the tick at which it explodes."""
    return {}


def _is_in_condition(world: World, vehicle: CityVehicle, condition: Condition) -> bool:
    """Return whether a vehicle still exists and is still in this condition."""
    return world.get(vehicle.id) is vehicle and vehicle.condition == condition


def _catch_fire(world: World, fires: dict[CityVehicle, int]) -> None:
    wrecks = world.part(wrecks_of)
    while wrecks and len(fires) < FIRE.most_burning:
        vehicle = next(iter(wrecks))
        del wrecks[vehicle]
        if _is_in_condition(world, vehicle, Condition.WRECKED):
            ensure_simulated(world, vehicle)
            vehicle.condition = Condition.BURNING
            fires[vehicle] = world.tick + world.random.randint(*FIRE.fuse_ticks)


def _scorch(world: World, vehicle: CityVehicle) -> None:
    for other in world.bodies_within(vehicle, FIRE.scorch_distance, VEHICLES | PEOPLE):
        is_spent = isinstance(other, CityVehicle) and other.condition != Condition.SOUND
        if not is_spent and is_exposed(world, other, vehicle.position):
            apply_damage(world, other, FIRE.scorch_damage, Cause.FIRE, vehicle.wrecked_by)


def _blow_up(world: World, vehicle: CityVehicle) -> None:
    disable(vehicle, Condition.BURNT)
    vehicle.flat_tyres = ALL_TYRES
    for rider in list(vehicle.riders.values()):
        if isinstance(rider, Person):
            hurt(rider, FULL_HEALTH, Cause.BLAST, vehicle.wrecked_by)
    if vehicle.bag and vehicle.bag.is_stash:
        drop_bag(world, vehicle.bag, vehicle)
    x, y, z = vehicle.position
    explode(world, (x, y, z), by=vehicle.wrecked_by)
    tow_later(world, vehicle)


def burn(world: World) -> None:
    """Ignite waiting wrecks, scorch what is near each fire, and explode a vehicle that is due."""
    fires = world.part(_fires)
    _catch_fire(world, fires)
    exploded = False
    for vehicle, due in list(fires.items()):
        if not _is_in_condition(world, vehicle, Condition.BURNING):
            del fires[vehicle]
        elif world.tick >= due and not exploded:
            # At most one vehicle explodes in a tick, so that no tick is slow.
            exploded = True
            del fires[vehicle]
            _blow_up(world, vehicle)
        elif (due - world.tick) % FIRE.scorch_ticks == 0:
            _scorch(world, vehicle)
