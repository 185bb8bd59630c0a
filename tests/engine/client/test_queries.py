"""A client puts off refreshing Rapier's queries, and no query may be able to tell."""

import pytest
from arena import ARENA

from wingmirror.engine import BODIES, Suspension, Wheel, Wheels, World
from wingmirror.engine.sim.entity_states import Change
from wingmirror.vectors import AT_REST, NO_TURN

CRATE, PUCK = 1, 2
OLD, NEW = (50.0, 0.0, 0.4), (100.0, 0.0, 0.4)


def state(x, y, z):
    return (x, y, z, *NO_TURN, *AT_REST)


def world_with_a_moved_proxy():
    world = World(ARENA, ARENA.levels.default(), authoritative=False)
    crate = world.entities.add(ARENA.kind("crate"), CRATE, 0, state(*OLD))
    world.entities.add(ARENA.kind("puck"), PUCK, 0, state(NEW[0], 0.0, 1.3))
    world.step()
    world.entities.place(crate, state(*NEW), Change.HOLD)
    world.refresh_queries()
    return world


def by_ray(world, x):
    return world.space.ray((x, 30, 0.4), (0, -1, 0), 40, BODIES) is not None


def by_ray_on_bodies(world, x):
    return world.space.ray_on_bodies((x, 30, 0.4), (0, -1, 0), 40, BODIES, bool) is not None


def by_search(world, x):
    return CRATE in world.space.within(world[PUCK].body.solid, state(x, 5, 0.4), 5, BODIES)


def by_clearance(world, x):
    return not world.space.is_clear(world[PUCK].body, state(x, 5, 0.4), 5, BODIES)


def by_sweep(world, x):
    solid, crate = world[PUCK].body.solid, world[CRATE].body
    return world.space.sweep(solid, state(x, 9, 0.4), (0, -20, 0), crate, 0) is not None


@pytest.mark.parametrize("finds", [by_ray, by_ray_on_bodies, by_search, by_clearance, by_sweep])
def test_a_query_finds_a_moved_proxy_in_its_new_place_and_not_in_its_old(finds):
    assert finds(world_with_a_moved_proxy(), NEW[0])
    assert not finds(world_with_a_moved_proxy(), OLD[0])


def test_wheels_stand_on_a_proxy_that_has_just_been_put_under_them():
    world = world_with_a_moved_proxy()
    wheel, springs = Wheel(0, 0, 0.2, 1, 1), Suspension(100, 10, 0.3, ride_height=0.5)
    wheels = Wheels(world.space, world[PUCK].body, [wheel], springs, BODIES)
    world[PUCK].body.simulate(world[PUCK].state)
    wheels.push(0, 0, 0)
    assert wheels.contacts() == [True]


def test_a_query_that_is_far_from_what_has_moved_needs_no_refresh():
    world = world_with_a_moved_proxy()
    assert not by_search(world, 0)
    assert world.space.stale
