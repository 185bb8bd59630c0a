"""People being knocked down, dying and respawning.

    standing --hit by a car or a blast--> down --time, and no car on top--> standing
    down --no health left--> dead --time, for a player--> standing elsewhere, as a ghost

Clients predict falling, getting up and turning solid. Only the server deals damage.
"""

from dataclasses import dataclass
from math import hypot

from wingmirror.city.rules.collision import VEHICLES
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.citizen import Cause, Citizen
from wingmirror.city.rules.people.person import DEAD, FULL_HEALTH, STANDING, Person, Stance
from wingmirror.city.rules.placement import free_spawn
from wingmirror.city.rules.players import records
from wingmirror.city.rules.vehicles.boarding import throw_out
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import Entity, World


@dataclass(frozen=True, slots=True)
class InjurySettings:
    # A car that changes someone's velocity by more than this (m/s) in a tick knocks them down.
    # A slower one only shoves.
    knock_speed: float = 3.5
    # Health lost for each m/s above that, so that about 55 km/h kills.
    damage_per_speed: float = 8.0
    # A car within this distance (m) is taken as the cause, which allows for one tick's bounce.
    blame_distance: float = 0.5
    down_ticks: int = 120
    dead_ticks: int = 240
    # A respawned player is a ghost for long enough to step out of the road.
    ghost_ticks: int = 180


INJURIES = InjurySettings()


class HouseRules:
    """The server's `World.fixture` of what its host has decided."""

    def __init__(self, _: World) -> None:
        self.player_damage = True


def _vehicles_within(world: World, person: Person, distance: float) -> list[Entity]:
    """Return the vehicles within a distance of the shape that a person has when standing."""
    x, y, z = person.position
    pose = (x, y, z + person.spec.stand_height - person.height, *person.rotation)
    keys = world.space.within(person.spec.solid, pose, distance, VEHICLES)
    return [world[key] for key in keys if key is not None]


def _vehicle_that_hit(world: World, person: Person) -> Vehicle | None:
    """Return the fastest vehicle that is near enough, and fast enough, to have hit a person."""
    near = _vehicles_within(world, person, INJURIES.blame_distance)
    fast = [
        (speed, car.id, car)
        for car in near
        if isinstance(car, Vehicle)
        and (speed := hypot(*car.velocity_before)) > INJURIES.knock_speed
    ]
    return max(fast)[2] if fast else None


def _driver_of(vehicle: Vehicle) -> Entity | None:
    """Return whoever drives a vehicle, or the one that tows it."""
    return (vehicle.joined or vehicle if vehicle.is_trailer else vehicle).riders.get(0)


def _set_stance(person: Person, stance: Stance, ticks: int, cause: Cause) -> None:
    person.stance, person.timer = stance, ticks
    person.match_body()
    if isinstance(person, Citizen):
        person.cause = cause


def knock_down(person: Person, cause: Cause) -> None:
    if person.stance == Stance.STANDING:
        _set_stance(person, Stance.DOWN, INJURIES.down_ticks, cause)


def hurt(person: Person, damage: int, cause: Cause = Cause.CAR, by: Entity | None = None) -> None:
    """Take health from a person, and kill them if none is left. `by` is whoever did it.

    Nothing hurts a ghost on foot, so that nobody is killed again as they respawn.
    """
    if person.stance == Stance.DEAD or (person.ghost and person.carrier is None):
        return
    if isinstance(person, Citizen) and person.is_protected:
        return
    world = person.world
    # What has no cause is a mod's own doing, and no harm that the host could switch off.
    if person.is_player and cause and not world.fixture(HouseRules).player_damage:
        return
    person.health = max(person.health - damage, 0)
    if person.health == 0:
        if person.carrier is not None:
            throw_out(world, person, person.carrier)
        _set_stance(person, Stance.DEAD, INJURIES.dead_ticks, cause)
        if isinstance(person, Citizen) and person.is_player:
            person.killed_by = by if by and world.players.get(by.id) is by else None
            records.count_death(world, person, person.killed_by, cause)


def knock_down_and_recover(world: World) -> None:
    """Knock down people whom a vehicle has hit, and count down their timers."""
    for person in world.awake(Person):
        if person.ghost > 1 or (person.ghost and not _vehicles_within(world, person, 0.0)):
            person.ghost -= 1
            person.match_body()
        if person.stance == STANDING:
            before, state = person.velocity_before, person.state
            excess = hypot(state[7] - before[0], state[8] - before[1]) - INJURIES.knock_speed
            if excess > 0 and not person.ghost and (car := _vehicle_that_hit(world, person)):
                knock_down(person, Cause.CAR)
                world.emit("knock", person, excess / 10)
                if world.authoritative:
                    damage = round(excess * INJURIES.damage_per_speed)
                    hurt(person, damage, Cause.CAR, _driver_of(car))
        elif person.timer:
            person.timer -= 1
        elif person.stance == Stance.DOWN and not _vehicles_within(world, person, 0.0):
            _set_stance(person, Stance.STANDING, 0, Cause.NONE)


def respawn_players(world: World) -> None:
    """Respawn each player who has been dead long enough, and drop their items."""
    for player in world.awake(Person):
        if player.stance == DEAD and not player.timer and player.is_player:
            spawn = free_spawn(world, player.position)
            if isinstance(player, Citizen):
                drop_bag(world, player.bag, player)
                player.cause = Cause.NONE
            player.health, player.ghost = FULL_HEALTH, INJURIES.ghost_ticks
            world.teleport(player, *spawn)
