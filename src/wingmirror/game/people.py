"""People on foot: capsules that float on one ray, so that kerbs and seams never catch them."""

from dataclasses import dataclass
from enum import IntEnum
from math import atan2, hypot, remainder, tau

from wingmirror.game.input import CONTROL_STEP, Input
from wingmirror.game.layers import PEOPLE, SUPPORT
from wingmirror.physics.shapes import Capsule, Solid
from wingmirror.physics.space import GRAVITY, Hit
from wingmirror.physics.vectors import ZERO
from wingmirror.world.entity import Entity, Kind
from wingmirror.world.fields import flag, real, whole
from wingmirror.world.time import DT
from wingmirror.world.world import World


@dataclass(frozen=True, slots=True)
class Gait:
    # m/s. Brisk, because a city is large.
    walk_speed: float = 3.0
    sprint_speed: float = 6.5
    # m/s². Full speed within a few frames on the ground, and a little say in the air.
    ground_acceleration: float = 28.0
    air_acceleration: float = 5.0
    turn_rate: float = 12.0  # rad/s
    jump_speed: float = 4.8  # m/s, which clears a bonnet
    # Feet follow ground that drops away by up to this many metres, as at a kerb.
    step_down: float = 0.3
    # The share of the way to its standing height that a body makes up in a tick,
    leg_stiffness: float = 0.35
    # at no more than this (m/s). A body that moves faster up or down is in the air.
    leg_speed: float = 2.4
    # Metres from its standing height at which a body stops adjusting, and so costs no bytes.
    leg_slack: float = 0.005
    # The least upward part of the ground's normal that can be stood on: about 55°.
    footing: float = 0.57


GAIT = Gait()
OUTFITS = 16


class Stance(IntEnum):
    STANDING = 0
    BOARDING = 1
    SEATED = 2
    EXITING = 3
    DOWN = 4
    DEAD = 5


@dataclass(eq=False, repr=False)
class Person(Entity):
    move_x: float = real(-1, 1, CONTROL_STEP)
    move_y: float = real(-1, 1, CONTROL_STEP)
    sprint: bool = flag()
    stance: int = whole(0, max(Stance))
    outfit: int = whole(0, OUTFITS - 1)
    # Ticks left in the present stance.
    timer: int = whole(0, 1 << 16, seen_by="server")

    def __post_init__(self) -> None:
        # A press lasts for the one tick, so it needs neither replication nor rollback.
        self.jumping = False

    def control(self, wish: Input) -> None:
        self.move_x, self.move_y = wish.move_x, wish.move_y
        self.sprint, self.jumping = wish.sprint, wish.jump

    def effort(self) -> float:
        pace = GAIT.sprint_speed if self.sprint else GAIT.walk_speed
        return min(hypot(self.move_x, self.move_y), 1.0) * pace

    def on_placed(self, world: World) -> None:
        self.control(Input())
        self.stance = Stance.STANDING if self.carrier is None else Stance.SEATED


_FIGURE = Solid(
    (Capsule(0.3, 0.425, (0.0, 0.0, 0.175)),),
    mass=80,
    friction=0.0,
    layer=PEOPLE,
    upright=True,
    falls=False,
)
PERSON = Kind("person", Person, _FIGURE, stand_height=0.9, wake_speed=0.3, on_foot=True)


def _footing(world: World, person: Person, height: float) -> Hit | None:
    """What the person stands on, or lands on within this tick."""
    x, y, z = person.state[:3]
    rising = person.state[9]
    if rising > GAIT.leg_speed + 0.1:
        return None
    below = GAIT.step_down if rising > -GAIT.leg_speed - 0.1 else -rising * DT
    hit = world.space.ray((x, y, z), (0.0, 0.0, -1.0), height + below, SUPPORT)
    return hit if hit is not None and hit.normal[2] > GAIT.footing else None


def _turning(person: Person) -> float:
    if not (person.move_x or person.move_y):
        return 0.0
    facing = 2 * atan2(person.state[5], person.state[6])
    turn = remainder(atan2(person.move_y, person.move_x) - facing, tau)
    if abs(turn) < 0.01:
        return 0.0
    # Halving the rest each tick eases the end of the turn.
    return min(max(turn / (2 * DT), -GAIT.turn_rate), GAIT.turn_rate)


def walk(world: World) -> None:
    for person in world.awake(Person):
        vx, vy, vz = person.state[7:10]
        height = person.spec.stand_height
        ground = _footing(world, person, height)

        pace = person.effort()
        scale = pace / hypot(person.move_x, person.move_y) if pace else 0.0
        dx, dy = person.move_x * scale - vx, person.move_y * scale - vy
        if ground is None:
            most = GAIT.air_acceleration * DT if pace else 0.0
            vz -= GRAVITY * DT
        else:
            most = GAIT.ground_acceleration * DT
            if ground.key is not None:
                floor = world[ground.key]
                carried = ZERO if floor.body.held else floor.velocity
                dx, dy = dx + carried[0], dy + carried[1]
            if vz < -GAIT.leg_speed - 0.1:
                world.emit("land", person, -vz / 12)
            short = height - ground.distance
            vz = short * GAIT.leg_stiffness / DT if abs(short) > GAIT.leg_slack else 0.0
            nx, ny, nz = ground.normal
            vz = min(max(vz - (nx * vx + ny * vy) / nz, -GAIT.leg_speed), GAIT.leg_speed)
            if person.jumping:
                vz = GAIT.jump_speed
                world.emit("jump", person)
        person.jumping = False

        change = hypot(dx, dy)
        share = 1.0 if change <= most else most / change
        person.body.set_motion((vx + dx * share, vy + dy * share, vz), (0.0, 0.0, _turning(person)))
