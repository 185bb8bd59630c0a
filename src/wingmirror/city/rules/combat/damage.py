"""Damage to vehicles, people and cameras, from any cause. Only the server deals it."""

from dataclasses import dataclass

from wingmirror.city.rules.buildings.fittings import CameraEntity, CameraStatus
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.city.rules.people.person import Person
from wingmirror.city.rules.vehicles.boarding import bail_out
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.engine import TICK_RATE, Entity, Mode, World


@dataclass(frozen=True, slots=True)
class CrashSettings:
    # A change of velocity within one tick of up to `harmless_speed` (m/s) does no damage. Each m/s
    # more costs `damage_per_speed` health.
    harmless_speed: float = 6.0
    damage_per_speed: float = 3.0
    # One crash costs at most this, however long the car tumbles: it takes four to wreck one.
    most_damage: int = 30
    # Impacts that are at most this many ticks apart count as one crash.
    ticks: int = 2 * TICK_RATE
    # Riders take this share of the vehicle's damage. It never kills them.
    riders_share: float = 0.5


CRASHES = CrashSettings()


def wrecks_of(_: World) -> dict[CityVehicle, None]:
    """Create the `World.part` that queues the wrecks that have yet to catch fire, oldest first."""
    return {}


def ensure_simulated(world: World, entity: Entity) -> None:
    """Give a dormant or guided entity a simulated body, so that it can take an impulse."""
    if entity.mode is Mode.DORMANT:
        world.wake(entity)
    elif entity.id in world.guided:
        world.place(entity, entity.state)


def disable(vehicle: CityVehicle, condition: Condition) -> None:
    """Put a vehicle into a broken condition, and cut its throttle."""
    vehicle.condition, vehicle.throttle = condition, 0.0


def apply_damage(
    world: World, entity: Entity, damage: int, cause: Cause, by: Entity | None = None
) -> None:
    """Deal damage to a person, a vehicle or a camera. Other entities are only woken.

    `by` is the character who is to blame, for this and for all that a wreck goes on to do.
    """
    ensure_simulated(world, entity)
    if isinstance(entity, Person):
        hurt(entity, damage, cause, by)
    elif isinstance(entity, CameraEntity):
        entity.status = CameraStatus.WRECKED
    elif isinstance(entity, CityVehicle) and entity.condition == Condition.SOUND:
        entity.health = max(entity.health - damage, 0)
        if not entity.health:
            disable(entity, Condition.WRECKED)
            entity.wrecked_by = by
            world.part(wrecks_of)[entity] = None
            # Players choose for themselves when to run.
            bail_out(world, entity, players_too=False)


def take_crash_damage(world: World) -> None:
    """Damage the vehicles that crashed in this tick, and their riders."""
    for name, number, strength in world.effects:
        excess = strength * HANDLING.crash_full - CRASHES.harmless_speed
        if name == "crash" and excess > 0 and isinstance(car := world.get(number), CityVehicle):
            if world.tick - car.crashed_at > CRASHES.ticks:
                car.crash_damage = 0
            damage = round(excess * CRASHES.damage_per_speed)
            damage = min(damage, CRASHES.most_damage - car.crash_damage)
            car.crashed_at, car.crash_damage = world.tick, car.crash_damage + damage
            for rider in car.riders.values():
                if isinstance(rider, Person):
                    share = round(damage * CRASHES.riders_share)
                    hurt(rider, min(share, rider.health - 1), Cause.CAR)
            apply_damage(world, car, damage, Cause.CAR)
