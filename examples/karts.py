"""A kart race. Play it with `wingmirror play --game examples/karts.py:GAME`."""

from collections.abc import Iterator
from colorsys import hsv_to_rgb
from dataclasses import dataclass
from math import atan2, cos, dist, remainder, sin, tau
from pathlib import Path

from wingmirror import engine, presentation
from wingmirror.chat import with_chat
from wingmirror.engine import DT, TICK_RATE, Box, Capsule, Entity, Kind, Solid, System, World, whole
from wingmirror.parts import DRIVING, Vehicle, VehicleSpec, vehicle_kind
from wingmirror.presentation import Action, Axis, Marker, Model, Show, Sound, Table, Text, Turn
from wingmirror.vectors import from_heading, heading_of, rotate

TRACK = engine.Geometry.from_gltf(Path(__file__).parent / "models" / "track.glb")
GATES, GRID = TRACK.places_named("gate"), TRACK.places_named("grid")
LAPS, BOTS = 3, ("Axle", "Bolt", "Clutch", "Diesel", "Sprocket")
FINISH = LAPS * len(GATES) + 1  # Gates to pass, counting the start line.
CHARGED = 40  # Ticks of drifting that earn a boost.
HELD = 3 * TICK_RATE  # The countdown stays at this until a player accelerates.


@dataclass(frozen=True)
class Keys:
    throttle: float = engine.real(-1, 1, 1 / 64)
    steer: float = engine.real(-1, 1, 1 / 64)
    drift: bool = engine.flag()
    fire: bool = engine.press()


class Kart(Vehicle):
    waiting: int = whole(0, 600)  # This and the next three count ticks.
    boost: int = whole(0, 600)
    dizzy: int = whole(0, 600)
    charge: int = whole(0, CHARGED)
    drifting: bool = engine.flag()
    armed: bool = engine.flag()
    name: str = engine.text(64, set_by="server")
    gates: int = whole(0, 10**6, set_by="server")
    place: int = whole(1, 10**4, default=1, set_by="server")
    ahead: Entity | None = engine.reference(set_by="server")
    lost: int = whole(0, 600, seen_by="server")


class Shell(Entity):
    target: Entity | None = engine.reference()
    gate: int = whole(0, 10**6)
    age: int = whole(0, 600)


class Gift(Entity):
    gone: int = whole(0, 600, set_by="server")


class Race(Entity):
    ends_in: int = whole(0, 3600, set_by="server")


KART = VehicleSpec("kart", mass=160, size=(2.1, 1.3, 0.5), power=16_000, top_speed=24, grip=2.3)
SHELL = Solid([Capsule(0.45)], 5, friction=0, layer=16, hits=engine.STATIC, upright=True)
KINDS = [
    vehicle_kind(KART, Kart),
    Kind("shell", Shell, SHELL),
    Kind("pad", solid=Solid([Box((2.5, 2, 0.5))], 1, sensor=True, hits=2), fixed=True),
    Kind("gift", Gift, Solid([Capsule(1.0)], 1, sensor=True, hits=2), fixed=True),
    Kind("race", Race),
]


@engine.shares_input("throttle", "steer", "drift")
def apply_input(world: World, kart: Kart, keys: Keys) -> None:
    is_free = not (kart.waiting or kart.dizzy)
    kart.throttle, kart.steer = keys.throttle * (not kart.dizzy), keys.steer * is_free
    kart.drifting = keys.drift and is_free and kart.speed > 10
    if keys.fire and kart.armed and is_free:
        kart.armed, (x, y, z), owner = False, kart.position, kart if kart.is_player else None
        world.spawn("shell", (x, y, z + 0.4), owner=owner, target=kart.ahead, gate=kart.gates)


def handle(world: World) -> None:
    """Make a car a kart: it stays upright, and a drift turns it tighter and earns a boost."""
    for kart in world.awake(Kart):
        (x, y, z, i, j, k), up = kart.body.motion(), rotate(kart.rotation, (0, 0, 1))
        if kart.drifting:
            kart.charge = min(kart.charge + (abs(kart.steer) > 0.3), CHARGED)
            (x, y, z), k = rotate(from_heading(0.7 * kart.steer * DT), (x, y, z)), 1.5 * kart.steer
        elif kart.charge == CHARGED and not kart.dizzy:
            kart.boost = max(kart.boost, 45)
            world.emit("boost", kart)
        kept = 0 if kart.waiting else 0.99 if kart.dizzy else 1
        kart.body.set_motion((kept * x, kept * y, z), (0.8 * i + up[1], 0.8 * j - up[0], k))
        if kart.boost and kart.speed < 32:
            kart.body.push(rotate(kart.rotation, (22 * KART.mass * DT, 0, 0)))
        kart.waiting, kart.dizzy = kart.waiting - (0 < kart.waiting < HELD), max(kart.dizzy - 1, 0)
        kart.boost, kart.charge = max(kart.boost - 1, 0), kart.charge * kart.drifting


def gate(number: int) -> engine.Locator:
    return GATES[number % len(GATES)]


def bearing(entity: Entity, goal: tuple[float, ...]) -> float:
    return atan2(goal[1] - entity.position[1], goal[0] - entity.position[0])


def home(world: World) -> None:
    """A shell follows the road until its target is near, and then goes straight for it."""
    for shell in world.awake(Shell):
        shell.age, target = shell.age + 1, shell.target
        shell.gate += dist(shell.position, gate(shell.gate).position) < 12
        gap = dist(shell.position, target.position) if target else 1000
        way = bearing(shell, (target if target and gap < 18 else gate(shell.gate)).position)
        shell.body.set_velocity((40 * cos(way), 40 * sin(way), min(shell.velocity[2], 3)))
        if world.authoritative and isinstance(target, Kart) and gap < 1.5:
            target.dizzy, target.boost, shell.age = TICK_RATE, 0, 600
        if shell.age >= 8 * TICK_RATE:
            world.despawn(shell.id)


def pick_up(world: World) -> None:
    for sensor, kart in world.entered:
        if isinstance(kart, Kart) and sensor.kind == "pad":
            kart.boost = TICK_RATE
            world.emit("boost", kart)
        elif isinstance(kart, Kart) and isinstance(sensor, Gift) and not sensor.gone:
            kart.armed = True
            world.emit("gift", kart)
            if world.authoritative:
                sensor.gone = 2 * TICK_RATE


def line_up(world: World, karts: list[Kart]) -> None:
    for slot, kart in enumerate(karts):
        place = GRID[slot % len(GRID)]
        world.teleport(kart.id, place.above(0.5 + slot // len(GRID)), place.heading)
        kart.gates, kart.boost, kart.armed, kart.waiting = 0, 0, False, HELD


def standing(kart: Kart) -> tuple[int, float]:
    """Return what orders the karts. Those that have finished keep their places."""
    gap = dist(kart.position, gate(kart.gates).position)
    return (-FINISH, kart.place) if kart.gates >= FINISH else (-kart.gates, gap)


def referee(world: World) -> None:
    [race], karts = world.awake(Race), sorted(world.awake(Kart), key=standing)
    is_on = any(kart.throttle if kart.is_player else kart.waiting < HELD for kart in karts)
    for index, kart in enumerate(karts):
        kart.waiting -= is_on and kart.waiting == HELD
        kart.place, kart.ahead = index + 1, karts[index - 1] if index else None
        coming, last = gate(kart.gates), gate(kart.gates - 1)
        gap = dist(kart.position, coming.position)
        kart.gates += gap < 12 and cos(bearing(kart, coming.position) - coming.heading) < 0
        is_stuck = kart.throttle and kart.speed < 1.5 and not kart.waiting
        kart.lost = (kart.lost + 1) % (2 * TICK_RATE) if gap > 50 or is_stuck else 0
        if kart.lost == 2 * TICK_RATE - 1:
            world.teleport(kart.id, last.above(1), last.heading)
        if not kart.is_player:
            apply_input(world, kart, bot(world, kart))
    for gift in world.every(Gift):
        gift.gone = max(gift.gone - 1, 0)
    if karts[0].gates >= FINISH:
        race.ends_in = (race.ends_in or 15 * TICK_RATE) - 1
        if not race.ends_in:
            line_up(world, karts[::-1])


def join(world: World, name: str) -> int:
    place = GRID[(slot := len(list(world.every(Kart)))) % len(GRID)]
    at = place.above(0.5 + slot // len(GRID))
    return world.spawn("kart", at, place.heading, name=name, paint=slot % 16, waiting=HELD)


def populate(world: World) -> None:
    world.spawn("race", (0, 0))
    for kind, height in (("pad", 0.5), ("gift", 1.0)):
        for place in TRACK.places_named(kind):
            world.spawn(kind, place.above(height), place.heading)
    for name in BOTS:
        join(world, name)


def bot(world: World, kart: Kart) -> Keys:
    """Make for a gate a little way on, in a lane of its own, and drift round the tight bends."""
    goal = gate(kart.gates + (dist(kart.position, gate(kart.gates).position) < 11))
    x, y, _ = rotate(goal.rotation, (0, 3 * sin(kart.id + kart.gates / 5), 0))
    way = bearing(kart, (goal.position[0] + x, goal.position[1] + y))
    turn = remainder(way - heading_of(kart.rotation), tau)
    drift = abs(turn) > (0.12 if kart.drifting else 0.3)
    throttle = 0.4 if abs(turn) > 0.7 else min(0.84 + 0.03 * kart.place, 1)  # Leaders ease.
    return Keys(throttle, min(max(3 * turn, -1), 1), drift, (world.tick + 40 * kart.id) % 180 == 0)


GO, STOP = Action("Go", "w", "arrow_up"), Action("Brake", "s", "arrow_down")
LEFT, RIGHT = Action("Left", "a", "arrow_left"), Action("Right", "d", "arrow_right")
THROTTLE, STEER = Axis(GO, STOP, "triggers"), Axis(LEFT, RIGHT, "left")
DRIFT, FIRE = Action("Drift", "space", "pad_a"), Action("Fire", "e", "mouse1", "pad_x")


def hud(world: World, me: Kart) -> Iterator[Text | Table | Marker]:
    yield Table(sorted((k.place, k.name) for k in world.every(Kart))[:12], highlight=me.place - 1)
    place = f"{me.place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(me.place, 'th')}"
    yield Text(f"Lap {min(max(me.gates - 1, 0) // len(GATES) + 1, LAPS)}/{LAPS}", "bottom right")
    yield Text(place, "bottom right", size=64, colour=(1, 0.85, 0.1))
    if 0 < me.waiting < HELD or me.gates >= FINISH:
        yield Text(me.waiting // TICK_RATE + 1 if me.waiting else f"{place}!", "middle", size=96)
    yield from (Text(f"Next race in {r.ends_in // 60}") for r in world.every(Race) if r.ends_in)
    if me.armed or me.waiting == HELD:
        yield Text("Fire" if me.armed else "Start the race", "bottom", key=FIRE if me.armed else GO)
    yield from (Marker(shell, "Shell!") for shell in world.every(Shell) if shell.target is me)


KART_MODEL = Model(
    "models/kart.glb",
    tint=lambda kart: hsv_to_rgb((0.23 + 0.382 * kart.paint) % 1, 0.85, 1),
    tinted=["paint"],
    wheels=[f"wheel-{end}-{side}" for end in ("front", "back") for side in ("left", "right")],
    steering="wheel_angle",
    nodes={
        "kart": Turn(lambda k: k.dizzy * tau / 30 + min(k.charge, 10) * k.steer / 25),
        "driver": Turn("steer", axis=(1, 0, 0), scale=-0.2),
        "flames": Show("boost"),
        "sparks": Show(lambda kart: kart.charge == CHARGED),
        "shell": Show("armed"),
    },
)
GIFT = Model("models/gift.glb", animation="spin", nodes={"gift": Show(lambda gift: not gift.gone)})
MODELS = {"shell": Model("models/shell.glb", animation="spin"), "pad": Model("models/pad.glb")}
GAME = engine.Game(
    name="karts",
    level=TRACK,
    kinds=KINDS,
    input=Keys,
    apply_input=apply_input,
    before_physics=[DRIVING, System(handle, predicted=True), System(home, predicted=True)],
    after_physics=[System(pick_up, predicted=True), System(referee, predicted=False)],
    populate=populate,
    join=join,
    bot=bot,
    presentation=presentation.Presentation(
        help="Three laps. Drift through a bend until it sparks, and let go for a boost.",
        models={"kart": KART_MODEL, "gift": GIFT, **MODELS},
        bindings={"throttle": THROTTLE, "steer": STEER, "drift": DRIFT, "fire": FIRE},
        camera=presentation.Chase(distance=5.5, height=1.5),
        hud=hud,
        sounds={name: Sound(f"models/{name}.wav") for name in ("boost", "gift")},
    ),
)
GAME = with_chat(GAME)
