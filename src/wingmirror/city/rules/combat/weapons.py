"""The gun, which is hitscan, and the rocket launcher, which fires a projectile.

A client shows its own shots at once. The server decides what they hit, with lag compensation:
`World.ray_as_seen` tests against the world as the shooter saw it.
"""

from dataclasses import dataclass
from math import atan2, cos, dist, hypot, sin

from wingmirror.city.rules.collision import TARGETS
from wingmirror.city.rules.combat.blasts import explode
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.combat.nail_strips import pop_tyre
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import AMMUNITION, Item, Stack, count_of
from wingmirror.city.rules.people.citizen import SHOT_COUNTS, Cause, Citizen, pockets
from wingmirror.city.rules.people.person import Person, Stance, spin_towards
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import DT, Capsule, Entity, Hit, Kind, Solid, World, whole
from wingmirror.vectors import NO_TURN, ZERO, Pose, Vec, compose, relative, rotate


@dataclass(frozen=True, slots=True)
class WeaponSettings:
    # Shots start this far (m) above a body's centre: at the shoulder, 1.35 m from the ground.
    muzzle_height: float = 0.45
    # The ticks between shots. A client merges equal effects within 15 ticks, so these are longer.
    gun_ticks: int = 16
    launcher_ticks: int = 90
    # The gun's range (m) is within the 200 m at which a player is replicated.
    gun_range: float = 150.0
    # Four bullets kill, and twenty wreck a car.
    bullet_damage: int = 25
    bullet_damage_to_vehicles: int = 5
    bullet_impulse: float = 12.0  # N s
    # A bullet within this distance (m) of a wheel's hub pops the tyre.
    tyre_size: float = 0.45
    # A rocket's speed (m/s), and the ticks after which it explodes anyway, 160 m away.
    rocket_speed: float = 40.0
    rocket_ticks: int = 240
    # A rocket explodes this far (m) short of a surface, so that the blast is not inside it.
    standoff: float = 0.2


WEAPONS = WeaponSettings()


class Rocket(Entity):
    age: int = whole(0, WEAPONS.rocket_ticks)


ROCKET = Kind(
    "rocket", Rocket, Solid((Capsule(0.1),), 5, layer=0, hits=0, falls=False), wake_speed=1e9
)


def muzzle(position: Pose) -> Vec:
    """Return the point where the shots of a character at this position start."""
    return position[0], position[1], position[2] + WEAPONS.muzzle_height


def aim_at(position: Pose, point: Pose) -> tuple[float, float]:
    """Return the `aim_yaw` and `aim_pitch` with which a character at a position hits a point."""
    x, y, z = (b - a for a, b in zip(muzzle(position), point, strict=False))
    return atan2(y, x), atan2(z, hypot(x, y))


def direction_of(yaw: float, pitch: float) -> Vec:
    """Return the unit vector for a yaw and a pitch."""
    return cos(yaw) * cos(pitch), sin(yaw) * cos(pitch), sin(pitch)


def point_along(origin: Pose, direction: Vec, distance: float) -> Vec:
    """Return the point at a distance along a ray."""
    x, y, z = (origin[i] + direction[i] * distance for i in range(3))
    return x, y, z


def _in_targets_axes(world: World, shooter: Entity, target: Entity, point: Vec) -> Pose:
    """Return a point in a target's local axes, with the target where the shooter saw it."""
    return relative(world.pose_as_seen(shooter, target), point + NO_TURN)


def _shoot(world: World, shooter: Citizen, direction: Vec) -> None:
    """Cast a lag-compensated bullet, and damage what it hits. Only the server calls this."""
    origin = muzzle(world.pose_as_seen(shooter, shooter))
    hit = world.ray_as_seen(shooter, origin, direction, WEAPONS.gun_range, TARGETS)
    if hit is None or hit.key is None:
        return
    target = world[hit.key]
    if isinstance(target, CityVehicle):
        local = _in_targets_axes(
            world, shooter, target, point_along(origin, direction, hit.distance)
        )
        hub_height = target.model_spec.wheel_radius - target.model_spec.ride_height
        for tyre, place in target.model_spec.tyres.items():
            if dist(local[:3], (*place, hub_height)) < WEAPONS.tyre_size:
                pop_tyre(world, target, tyre)
    damage = (
        WEAPONS.bullet_damage if isinstance(target, Person) else WEAPONS.bullet_damage_to_vehicles
    )
    apply_damage(world, target, damage, Cause.SHOT, shooter)
    if isinstance(target, Person):
        world.emit("knock", target)
    if not target.spec.fixed:
        target.body.push(point_along(ZERO, direction, WEAPONS.bullet_impulse))


def _launch(world: World, shooter: Citizen, direction: Vec) -> None:
    """Spawn a rocket. The shooter owns it, so the shooter's client predicts it."""
    start, yaw, pitch = muzzle(shooter.position), shooter.aim_yaw, shooter.aim_pitch
    rocket = world[world.spawn(ROCKET.name, start, yaw, owner=shooter)]
    nose_up = (0.0, -sin(pitch / 2), 0.0, cos(pitch / 2))
    pose = compose(rocket.state, ZERO + nose_up)
    world.place(rocket, pose + point_along(ZERO, direction, WEAPONS.rocket_speed) + ZERO)


def aim_and_fire(world: World, person: Citizen, controls: Input) -> None:
    """Aim and fire the weapon in a player's hand."""
    is_free = person.stance == Stance.STANDING and not person.task
    person.aiming = is_free and (controls.aim or controls.fire or person.cooldown > 0)
    if is_free and (controls.aim or controls.fire):
        person.aim_yaw, person.aim_pitch = controls.aim_yaw, controls.aim_pitch
    if not (controls.fire and is_free) or person.cooldown:
        return
    ammunition, items = AMMUNITION[person.weapon], pockets(world, person)
    if not (count_of(items, ammunition) and count_of(items, person.weapon)):
        world.emit("click", person)
        return
    person.bag.spend(Stack(ammunition))
    person.shots = (person.shots + 1) % SHOT_COUNTS
    direction = direction_of(person.aim_yaw, person.aim_pitch)
    if person.weapon == Item.LAUNCHER:
        person.cooldown = WEAPONS.launcher_ticks
        world.emit("launch", person)
        _launch(world, person, direction)
    else:
        person.cooldown = WEAPONS.gun_ticks
        world.emit("shot", person)
        if world.authoritative:
            _shoot(world, person, direction)


def hold_aim(world: World) -> None:
    """Count down cooldowns, and turn those who aim to face their aim. It runs after `walk`."""
    for person in world.awake(Citizen):
        if person.cooldown:
            person.cooldown -= 1
        if person.aiming:
            person.aiming = person.stance == Stance.STANDING and bool(person.weapon)
            x, y, z = person.body.motion()[:3]
            person.body.set_motion((x, y, z), (0.0, 0.0, spin_towards(person, person.aim_yaw)))


def _detonate(world: World, rocket: Rocket, direction: Vec, hit: Hit | None) -> None:
    """Replace a rocket with an explosion, just short of what it hit."""
    at = point_along(
        rocket.position, direction, max(hit.distance - WEAPONS.standoff, 0) if hit else 0
    )
    if hit is not None and hit.key is not None:
        # The target has moved since the shooter saw it, so the blast moves with the target.
        target = world[hit.key]
        x, y, z = compose(
            target.state, _in_targets_axes(world, rocket.owner or rocket, target, at)
        )[:3]
        at = (x, y, z)
    shooter = rocket.owner
    world.despawn(rocket)
    explode(world, at, by_rocket=True, by=shooter)


def fly_rockets(world: World) -> None:
    """Explode each rocket that would hit something in this tick, or has reached its range."""
    for rocket in world.awake(Rocket):
        direction = rotate(rocket.rotation, (1.0, 0.0, 0.0))
        x, y, z = rocket.position
        reach = rocket.speed * DT + WEAPONS.standoff
        hit = world.ray_as_seen(rocket.owner or rocket, (x, y, z), direction, reach, TARGETS)
        if hit is not None or rocket.age == WEAPONS.rocket_ticks:
            _detonate(world, rocket, direction, hit)
        else:
            rocket.age += 1
