"""Measures prediction and drawing on and against joints and movers, in a game with no netcode."""

from collections.abc import Callable
from dataclasses import replace
from math import copysign, cos, dist, sin
from typing import cast

from wingmirror.bench.report import Report
from wingmirror.bench.scenes import poor_link
from wingmirror.city.rules.input import Input
from wingmirror.engine import (
    DT,
    Ball,
    Box,
    Capsule,
    Entity,
    Game,
    Geometry,
    Hinge,
    Kind,
    Solid,
    World,
    block,
)
from wingmirror.lab import Match, Player, Probe
from wingmirror.parts import PERSON, WALKING
from wingmirror.vectors import AT_REST, NO_TURN, Pose, from_axis, relative

SEEDS = range(3)


def _shuttle(_: Entity, tick: int) -> Pose:
    return (4 * sin(tick * DT), 0, 1, *NO_TURN)


POST = Kind("post", solid=Solid([Box((0.1, 0.1, 0.1))], 1), fixed=True)
HAMMER = Kind("hammer", solid=Solid([Box((0.6, 0.6, 0.5)), Box((0.1, 0.1, 2), (0, 0, 2))], 300))
PLANK = Kind("plank", solid=Solid([Box((4, 1, 0.1))], 120))
LINK = Kind("link", solid=Solid([Capsule(0.15, 0.3)], 10))
PLATFORM = Kind("platform", solid=Solid([Box((2, 2, 0.2))], 1), path=_shuttle)
GAME = Game(
    name="mechanisms",
    level=Geometry(hulls=[block((-100, -100, -1), (100, 100, 0))]),
    kinds=[PERSON, POST, HAMMER, PLANK, LINK, PLATFORM],
    input=Input,
    apply_input=lambda _, person, keys: person.control(keys),
    before_physics=[WALKING],
    join=lambda world, _: world.spawn("person", (-20, -20)),
)


def add_hammer(world: World) -> Entity:
    """Hang a 300 kg hammer 4 m below a pivot, and let it go from high on one side."""
    post, head, angle = world.spawn("post", (0, 0, 5)), world.spawn("hammer", (0, 0, 1)), 1.1
    place = -4 * sin(angle), 0, 5 - 4 * cos(angle)
    world.place(head, place + from_axis((0, 1, 0), angle) + AT_REST)
    world.add_joint(post, head, Hinge(anchor=(0, 0, 5), axis=(0, 1, 0)))
    return world[head]


def add_chain(world: World, top: Entity | int, x: float = 0, dozes: bool = False) -> list[Entity]:
    """Hang five links of a metre each from a height of 5.5 m."""
    links = [world[world.spawn("link", (x, 0, 5 - i), dozes=dozes)] for i in range(5)]
    for i, (above, link) in enumerate(zip([top, *links], links, strict=False)):
        world.add_joint(above, link, Ball((x, 0, 5.5 - i)))
    return links


def _player_at(match: Match, at: tuple[float, ...]) -> tuple[Player, Entity]:
    player = match.join("ann", poor_link())
    match.world.teleport(player.character, at)
    match.run(1.5)
    return player, match.world[player.character]


def _worst_p99(
    match: Match, player: Player, bodies: list[Entity], keys: Callable[[], Input]
) -> float:
    """Play for 8 s, and return the highest p99 error of some bodies, all of which must move."""
    probes, fastest = [Probe(match, player, [body]) for body in bodies], dict.fromkeys(bodies, 0.0)
    for _ in range(8 * 60):
        player.input = keys()
        match.step()
        for body, probe in zip(bodies, probes, strict=True):
            probe.observe()
            fastest[body] = max(fastest[body], abs(body.velocity[0]) + abs(body.spin[1]))
    return max(probe.p99 for probe in probes) if min(fastest.values()) > 0.1 else float("inf")


def hammer(seed: int) -> float:
    """The player walks into the hammer's way, and is hit."""
    match = Match(game=GAME, seed=seed)
    head = add_hammer(match.world)
    player, person = _player_at(match, (0, -10))
    return _worst_p99(
        match, player, [person, head], lambda: Input(move_y=person.position[1] < -0.7)
    )


def see_saw(seed: int) -> float:
    """The player walks up a see-saw and back, again and again."""
    match = Match(game=GAME, seed=seed)
    world = match.world
    post, plank = (world.spawn(kind, (0, 0, 0.6)) for kind in ("post", "plank"))
    world.add_joint(post, plank, Hinge((0, 0, 0.6), (0, 1, 0)))
    player, person = _player_at(match, (-2, 0, 1.7))

    def keys() -> Input:
        x = person.position[0]
        return Input(move_x=-copysign(0.7, x)) if abs(x) > 1.5 else cast(Input, player.input)

    return _worst_p99(match, player, [person, world[plank]], keys)


def chain(seed: int) -> float:
    """The player, who joins once the chain is dormant, sprints into it."""
    match = Match(game=GAME, seed=seed)
    links = add_chain(match.world, match.world.spawn("post", (0, 0, 5.5)), dozes=True)
    match.run(1)
    player, person = _player_at(match, (-6, 0.1))
    running = Input(move_x=1, sprint=True)
    return _worst_p99(
        match, player, [person, *links], lambda: replace(running, move_x=person.position[0] < -1)
    )


def platform(seed: int) -> tuple[float, float]:
    """Return how far a rider slides in 8 s, and how far from its path the platform is drawn."""
    match = Match(game=GAME, seed=seed)
    deck = match.world[match.world.spawn("platform", (0, 0))]
    player, person = _player_at(match, (1, 0, 2.3))
    start, slide, behind = relative(deck.state, person.state)[:3], 0.0, 0.0
    for _ in range(8 * 60):
        match.step()
        slide = max(slide, dist(relative(deck.state, person.state)[:3], start))
        drawn = player.client.frame()[deck.id].position
        behind = max(behind, dist(drawn, _shuttle(deck, player.client.tick)[:3]))
    return slide, behind


def run() -> Report:
    slides, behind = zip(*map(platform, SEEDS), strict=True)
    results = {
        "A swinging hammer and the player whom it hits: p99 error": (max(map(hammer, SEEDS)), 0.02),
        "A see-saw and its rider: p99 error": (max(map(see_saw, SEEDS)), 0.02),
        "A chain of five links: p99 error": (max(map(chain, SEEDS)), 0.02),
        "A rider's slide on a platform, in 8 s": (max(slides), 0.2),
        "The platform as drawn, from its place at the client's tick": (max(behind), 0.15),
    }
    return Report(
        "Joints and movers at 150 ms, 20 ms of jitter and 5 % loss",
        ("Case", "cm", "Target"),
        [(name, f"{got * 100:.3f}", f"{most * 100:g}") for name, (got, most) in results.items()],
        {name: {"metres": got} for name, (got, _) in results.items()},
        all(got <= most for got, most in results.values()),
        f"The worst of {len(SEEDS)} seeds, and of the bodies in each case. The platform goes at up "
        "to 4 m/s, and a frame is drawn up to one tick behind the client's latest.",
    )
