"""People on foot, and their character controller.

A person is a capsule that floats on one downward ray, so kerbs and seams never catch it. It
moves in the frame of whatever that ray finds, so a moving floor carries it, in a jump too.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from math import atan2, copysign, hypot, remainder, sqrt, tau

from wingmirror.city.rules.collision import PEOPLE, SUPPORT, VEHICLES
from wingmirror.city.rules.input import CONTROL_STEP, Input
from wingmirror.engine import (
    DT,
    GRAVITY,
    STATIC,
    Capsule,
    Entity,
    Kind,
    Solid,
    WingmirrorError,
    World,
    choice,
    flag,
    real,
    whole,
)
from wingmirror.errors import check_number
from wingmirror.vectors import ZERO, Vec, from_spin, rotate


@dataclass(frozen=True, slots=True)
class Gait:
    """The tuning values of the character controller."""

    # Speeds in m/s. They are brisk, because a city is large.
    walk_speed: float = 3.0
    sprint_speed: float = 6.5
    # Accelerations in m/s²: full speed within a few frames on the ground, and a little air control.
    ground_acceleration: float = 28.0
    air_acceleration: float = 5.0
    turn_rate: float = 12.0  # rad/s
    jump_speed: float = 4.8  # m/s, which clears a bonnet
    # Feet follow ground that drops away by up to this many metres, as at a kerb.
    step_down: float = 0.3
    # In each tick, a body closes this share of the gap to its standing height.
    leg_stiffness: float = 0.35
    # It does so at no more than this (m/s). A body that rises or falls faster is in the air.
    leg_speed: float = 2.4
    # Within this distance (m) of its standing height a body stops adjusting, to save bandwidth.
    leg_slack: float = 0.005
    # The smallest z of a ground normal that can be stood on: a slope of about 55°.
    footing: float = 0.57
    # A floor still carries someone this far (m) above it, which is higher than a jump,
    carry_height: float = 2.0
    # if they pass over it no faster than this (m/s), which is a little more than a sprint.
    carry_speed: float = 7.5
    # m/s. A slower floor is only trembling under its load, and a person on it stops completely.
    still_floor: float = 0.003
    # m/s. Over a slower floor, a jump with no keys held keeps its momentum, as over the ground.
    moving_floor: float = 0.1
    # Someone who is down lies this many metres up, and slides to a stop at this many m/s².
    lying_height: float = 0.3
    sliding_drag: float = 12.0


GAIT = Gait()
OUTFITS = 16
FULL_HEALTH = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class WalkingKind(Kind):
    """The kind of a person who has a gait of their own."""

    gait: Gait


def gait_of(kind: Kind) -> Gait:
    """Return the gait of a kind whose class is `Person`."""
    return kind.gait if isinstance(kind, WalkingKind) else GAIT


class Stance(IntEnum):
    STANDING = 0
    BOARDING = 1
    SEATED = 2
    EXITING = 3
    DOWN = 4
    DEAD = 5


# Looking up an enum member is too slow to do for every person in every tick.
STANDING, SEATED, DOWN, DEAD = Stance.STANDING, Stance.SEATED, Stance.DOWN, Stance.DEAD


class Person(Entity):
    """A human or a dog, which walks by the input last passed to `control`."""

    __slots__ = ("jumping", "velocity_before")

    move_x: float = real(-1, 1, CONTROL_STEP)
    move_y: float = real(-1, 1, CONTROL_STEP)
    sprint: bool = flag()
    stance: Stance = choice(Stance.STANDING)
    outfit: int = whole(0, OUTFITS - 1, set_by="server")
    # Ticks left in the present stance.
    timer: int = whole(0, 1023)
    # Ticks left as a ghost that vehicles do not touch. It stays at 1 while one overlaps.
    ghost: int = whole(0, 1023)
    health: int = whole(0, FULL_HEALTH, default=FULL_HEALTH, set_by="server")

    def __init__(self) -> None:
        # A press lasts for the one tick, so it needs neither replication nor rollback.
        self.jumping = False
        self.velocity_before: tuple[float, ...] = ZERO

    @property
    def is_lying(self) -> bool:
        return self.stance >= DOWN

    @property
    def height(self) -> float:
        """The distance (m) from the ground to the body's origin."""
        return GAIT.lying_height if self.stance >= DOWN else self.spec.stand_height

    def match_body(self) -> None:
        """Give the body the collider that suits `stance` and `ghost`. Call it when they change."""
        solid = self.spec.solid
        self.body.reshape(
            _LYING_SOLID if self.is_lying else _ghost_solid(solid) if self.ghost else solid
        )

    def control(self, controls: Input) -> None:
        wanted, self.jumping = (controls.move_x, controls.move_y, controls.sprint), controls.jump
        if wanted != (self.move_x, self.move_y, self.sprint):
            self.move_x, self.move_y, self.sprint = wanted

    def effort(self) -> float:
        """Return the speed (m/s) at which the person is trying to move."""
        if self.stance != STANDING:
            return 0.0
        gait = gait_of(self.spec)
        pace = gait.sprint_speed if self.sprint else gait.walk_speed
        return min(hypot(self.move_x, self.move_y), 1.0) * pace

    def on_placed(self, world: World) -> None:
        self.control(Input())
        self.stance = Stance.STANDING if self.carrier is None else Stance.SEATED
        self.timer = 0
        self.match_body()

    def on_spawn(self, world: World) -> None:
        self.match_body()

    def on_fields(self, world: World) -> None:
        self.match_body()


_STANDING_SOLID = Solid(
    (Capsule(0.3, 0.425, (0.0, 0.0, 0.175)),),
    mass=80,
    friction=0.0,
    layer=PEOPLE,
    upright=True,
    falls=False,
)
PERSON = Kind("person", Person, _STANDING_SOLID, clearance=0.35, wake_speed=0.3, on_foot=True)
# A dog is low, so that a bumper hits it and whatever flies at chest height does not.
_DOG_SOLID = replace(_STANDING_SOLID, parts=(Capsule(0.22),), mass=20)
DOG = Kind("dog", Person, _DOG_SOLID, clearance=0.23, wake_speed=0.3, on_foot=True)
# Cars and people pass over someone who is lying down.
_LYING_SOLID = replace(_STANDING_SOLID, parts=(Capsule(0.15),), hits=STATIC)


def person_kind(
    name: str,
    cls: type[Person] = Person,
    *,
    walk_speed: float = GAIT.walk_speed,
    sprint_speed: float | None = None,
    jump_height: float | None = None,
) -> Kind:
    """Return a kind like `PERSON`, with its own speeds (m/s) and jump (m). `cls` may add fields."""
    if not (isinstance(cls, type) and issubclass(cls, Person)):
        raise WingmirrorError(f"the class of the person {name!r} must derive from Person")
    whose, unit = f"of the person {name!r}", "metres a second"
    walk_speed = check_number(f"the walk_speed {whose}", walk_speed, 0.5, 30, unit)
    if sprint_speed is None:
        sprint_speed = min(GAIT.sprint_speed * (walk_speed / GAIT.walk_speed), 30)
    sprint_speed = check_number(f"the sprint_speed {whose}", sprint_speed, walk_speed, 30, unit)
    # Someone faster gets up to speed, and stops, in the same time.
    haste = max(walk_speed / GAIT.walk_speed, sprint_speed / GAIT.sprint_speed, 1.0)
    gait = replace(
        GAIT,
        walk_speed=walk_speed,
        sprint_speed=sprint_speed,
        ground_acceleration=GAIT.ground_acceleration * haste,
        air_acceleration=GAIT.air_acceleration * haste,
        leg_speed=GAIT.leg_speed * haste,
        carry_speed=GAIT.carry_speed * haste,
    )
    if jump_height == 0:
        gait = replace(gait, jump_speed=0.0)
    elif jump_height is not None:
        height = check_number(f"the jump_height {whose}", jump_height, 0.3, 20, "0, or metres")
        # The first tick of a jump has no gravity in it.
        half_tick = GRAVITY * DT / 2
        gait = replace(
            gait,
            jump_speed=sqrt(2 * GRAVITY * height + half_tick**2) - half_tick,
            step_down=min(GAIT.step_down, 0.4 * height),
            carry_height=max(GAIT.carry_height, height + 0.8),
        )
    if gait.jump_speed:
        # Legs that were as fast as the jump would pull it back to the ground.
        gait = replace(gait, leg_speed=min(gait.leg_speed, gait.jump_speed / 2))
    return WalkingKind(
        name,
        cls,
        PERSON.solid,
        clearance=PERSON.clearance,
        wake_speed=PERSON.wake_speed,
        on_foot=True,
        gait=gait,
    )


@cache
def _ghost_solid(solid: Solid) -> Solid:
    return replace(solid, hits=solid.hits & ~VEHICLES)


def spin_towards(person: Person, heading: float) -> float:
    """Return the angular velocity (rad/s) that turns a person towards a heading."""
    facing = 2 * atan2(person.state[5], person.state[6])
    turn = remainder(heading - facing, tau)
    if abs(turn) < 0.01:
        return 0.0
    # Halving the remaining angle in each tick eases the end of the turn.
    return min(max(turn / (2 * DT), -GAIT.turn_rate), GAIT.turn_rate)


def _floor_motion(floor: Entity, point: Vec) -> tuple[Vec, float]:
    """Return the velocity that follows a point of a floor for a tick, and the floor's yaw rate."""
    body, state = floor.body, floor.state
    # What a controller has just given a floor counts, unless the ground's friction may undo it.
    motion = body.motion() if body.disturbed and not body.solid.falls else state[7:]
    arm = (point[0] - state[0], point[1] - state[1], point[2] - state[2])
    # The point moves along a chord. To follow its tangent would be to spiral outwards.
    turned = rotate(from_spin(motion[3:], DT), arm)
    x, y, z = (motion[i] + (turned[i] - arm[i]) / DT for i in range(3))
    if hypot(x, y, z, motion[5]) < GAIT.still_floor:
        return ZERO, 0.0
    return (x, y, z), motion[5]


def walk(world: World) -> None:
    """Set the velocity of every awake person from their controls and the ground under them."""
    ray = world.space.ray
    for person in world.awake(Person):
        gait = gait_of(person.spec)
        airborne_speed = gait.leg_speed + 0.1
        body, (x, y, z, _, _, _, _, vx, vy, vz, _, _, _) = person.body, person.state
        if body.disturbed:
            vx, vy, vz = body.motion()[:3]
        height = person.height
        reach = height + max(gait.carry_height, -vz * DT)
        ground = ray((x, y, z), (0.0, 0.0, -1.0), reach, SUPPORT & body.solid.hits)
        floor, carried, yaw_rate = None, ZERO, 0.0
        if ground is not None:
            if ground.normal[2] <= gait.footing:
                ground = None
            elif ground.key is not None:
                floor, foot = world[ground.key], (x, y, z - ground.distance)
                if floor.body.moves or not floor.body.held:
                    carried, yaw_rate = _floor_motion(floor, foot)
                    # From here on, the velocity is relative to the floor.
                    vx, vy, vz = vx - carried[0], vy - carried[1], vz - carried[2]

        pace = person.effort()
        # A person stands on the ground, or lands on it within this tick, or is in the air.
        below = gait.step_down if vz > -airborne_speed else -vz * DT
        if ground is not None and vz <= airborne_speed and ground.distance <= height + below:
            most = (gait.sliding_drag if person.is_lying else gait.ground_acceleration) * DT
            if floor is not None:
                world.space.press(floor.body, body.solid.mass * GRAVITY, foot)
            if vz < -airborne_speed:
                world.emit("land", person, -vz / 12)
            short = height - ground.distance
            vz = short * gait.leg_stiffness / DT if abs(short) > gait.leg_slack else 0.0
            nx, ny, nz = ground.normal
            vz -= (nx * vx + ny * vy) / nz
            if abs(vz) > gait.leg_speed:
                vz = copysign(gait.leg_speed, vz)
            if person.jumping and gait.jump_speed and not person.is_lying:
                vz = gait.jump_speed
                world.emit("jump", person)
        else:
            most = gait.air_acceleration * DT if pace else 0.0
            vz -= GRAVITY * DT
            if hypot(vx, vy) > gait.carry_speed:
                # The floor is only passing underneath, so the person steers in the world's frame.
                vx, vy, vz = vx + carried[0], vy + carried[1], vz + carried[2]
                carried, yaw_rate = ZERO, 0.0
            elif (floor_speed := hypot(carried[0], carried[1])) > gait.moving_floor:
                # Air control keeps up with a floor that speeds up, with enough more for its turn.
                most = (gait.air_acceleration + abs(yaw_rate) * floor_speed) * DT
        person.jumping = False

        scale = pace / hypot(person.move_x, person.move_y) if pace else 0.0
        dx, dy = person.move_x * scale - vx, person.move_y * scale - vy
        change = hypot(dx, dy)
        share = 1.0 if change <= most else most / change
        velocity = (vx + dx * share + carried[0], vy + dy * share + carried[1], vz + carried[2])
        person.velocity_before = velocity
        spin = spin_towards(person, atan2(person.move_y, person.move_x)) if pace else yaw_rate
        body.set_motion(velocity, (0.0, 0.0, spin))
