"""A game can read who pushed whom in a tick, where, and how hard."""

import pytest
from playground import spawned, world_with
from stories import run

from wingmirror.engine import DT, GRAVITY, Capsule, Kind, Solid

BALL = Kind("ball", solid=Solid([Capsule(0.5)], 2, falls=False, friction=0))


def test_a_body_at_rest_is_borne_by_the_ground_with_its_weight():
    world = world_with()
    crate = spawned(world, "crate", (3, 4))
    run(world, 1)
    (contact,) = world.contacts(crate)
    assert contact.other is None
    assert contact.point == pytest.approx((3, 4, 0), abs=0.02)
    assert contact.normal == pytest.approx((0, 0, 1), abs=0.01)
    assert contact.impulse == pytest.approx(40 * GRAVITY * DT, rel=0.05)


@pytest.mark.parametrize("speed", [2, 20])
def test_a_knock_is_reported_from_both_sides_with_the_momentum_that_passed(speed):
    world = world_with(BALL)
    a, b = spawned(world, "ball", (0, 0, 5), speed=speed), spawned(world, "ball", (2, 0, 5))
    seen = []
    for _ in range(60):
        world.step()
        seen += world.contacts()
    on_a, on_b = seen[:2]
    assert (on_a.entity, on_a.other, on_b.entity, on_b.other) == (a, b, b, a)
    assert (on_a.normal[0], on_b.normal[0]) == pytest.approx((-1, 1), abs=0.01)
    assert on_b.point == pytest.approx((1.5, 0, 5), abs=0.02 + speed * DT)
    given = sum(contact.impulse for contact in seen if contact.entity is b)
    assert given == pytest.approx(2 * b.velocity[0], rel=0.05)


def test_a_fixed_body_reports_what_hits_it_and_a_dormant_one_reports_nothing():
    world = world_with(BALL)
    post, crate = spawned(world, "post", (1, 0, 5)), spawned(world, "crate", (9, 9), dozes=True)
    ball, others = spawned(world, "ball", (0, 0, 5), speed=2), set()
    for _ in range(60):
        world.step()
        others |= {contact.other for contact in world.contacts(post)}
    assert others == {ball}
    assert (crate.mode, world.contacts(crate)) == ("dormant", [])


def test_a_body_that_has_been_despawned_or_moved_since_the_step_is_no_trouble():
    world = world_with()
    lower, upper = spawned(world, "crate", (0, 0)), spawned(world, "crate", (0, 0, 1.5))
    run(world, 1)
    assert [contact.other for contact in world.contacts(lower)] == [None, upper]
    world.despawn(upper)
    assert [contact.other for contact in world.contacts(lower)] == [None]
