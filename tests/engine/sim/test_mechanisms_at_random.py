"""Joints, movers and sensors survive being made, broken, moved and removed in any order."""

from dataclasses import replace
from math import sin

import pytest
from playground import match_with, playground, poor_link

from wingmirror import WingmirrorError
from wingmirror.engine import (
    DT,
    Ball,
    Box,
    Entity,
    Fixed,
    Hinge,
    Joint,
    Kind,
    Motor,
    Recorder,
    Slider,
    Solid,
    Spring,
    System,
    verify_recording,
    whole,
)
from wingmirror.lab import play_at_random
from wingmirror.vectors import from_heading


class Zone(Entity):
    count: int = whole(0, 999)


def path(deck, tick):
    return (3 * sin(tick * DT) - 20, deck.id % 5 - 16, 0.2, *from_heading(tick * DT / 3))


KINDS = (
    Kind("deck", solid=Solid([Box((2, 1, 0.2))], 1), path=path),
    Kind("zone", Zone, Solid([Box((3, 3, 2))], 1, sensor=True), fixed=True),
)


def meddle(world):
    if world.tick % 10:
        return
    rng, every = world.random, world.every(Entity)
    bodies = [each for each in every if each.spec.has_body and each.body.present]
    near = (rng.uniform(-26, -14), rng.uniform(-26, -14))
    if len(bodies) < 12:
        kind = rng.choice(["crate"] * 4 + ["post", "deck", "zone"])
        world.spawn(kind, near, dozes=kind == "crate")
        return
    a = rng.choice([each for each in bodies if each.kind == "crate"] or bodies)
    b, at = rng.choice(bodies), a.position
    if rng.random() < 0.25:
        if not (victim := rng.choice(every)).is_player:
            world.despawn(victim)
    elif a.kind == "crate" and rng.random() < 0.1:
        world.teleport(a, near)
    elif a.kind == "crate" and a is not b and not world.joints_of(a) and not b.is_player:
        slider, spring = Slider((1, 0, 0), limits=(-1, 1)), Spring(at, b.position, 200, 50)
        joints = [Hinge(at, (0, 0, 1), motor=Motor(1, 50)), Ball(at), Fixed(), slider, spring]
        world.add_joint(b, a, rng.choice(joints))


def count(world):
    for zone, _ in world.entered:
        zone.count = min(zone.count + 1, 999)


def through_passing_fog(world, viewer, entity):
    """Hide each entity from each player for one second in five, and so each joint's either end."""
    return (world.tick // 60 + entity.id + viewer.id) % 5 > 0


SYSTEMS = [System(count, predicted=True), System(meddle, predicted=False)]


@pytest.mark.slow
@pytest.mark.parametrize("visible", [None, through_passing_fog])
def test_random_play_among_them_breaks_no_invariant(visible):
    most = []
    game = playground(*KINDS, after=SYSTEMS, visible=visible)
    play_at_random(
        game,
        seconds=8,
        players=2,
        each_step=lambda match, _: most.append(len(match.world.every(Joint))),
    )
    assert max(most) >= 3


def test_a_recording_of_them_verifies(tmp_path):
    match = match_with(*KINDS, after=SYSTEMS)
    with Recorder(match.server, tmp_path / "it.wmr"):
        match.join("ann", poor_link())
        match.run(5)
    assert match.world.every(Joint)
    game = match.world.game
    assert verify_recording(tmp_path / "it.wmr", game).state_hash() == match.world.state_hash()
    with pytest.raises(WingmirrorError, match=r"tick 10 of .* differs"):
        verify_recording(tmp_path / "it.wmr", replace(game, after_physics=SYSTEMS[:1]))
