import math

import pytest
from stories import driven, new_match, new_world, run, steps, tap, until

from wingmirror import Input
from wingmirror.bench.scenes import poor_link
from wingmirror.city.rules.players.interaction import prompt_for
from wingmirror.city.rules.vehicles.vehicle import hitch, hitch_point


def rig(world, kind="car", at=(0, 0), **controls):
    car = driven(world, at, kind=kind, **controls)
    trailer = world[world.spawn("trailer", (at[0] + car.model_spec.hitch - 2.6, at[1]))]
    hitch(world, car, trailer)
    return car, trailer


def coupling_gap(car, trailer):
    return math.dist(hitch_point(car), hitch_point(trailer))


def test_a_player_hitches_and_unhitches_a_dormant_trailer():
    match = new_match()
    car = match.world[match.world.spawn("car", (0, 0), dozes=True)]
    trailer = match.world[match.world.spawn("trailer", (-5.6, 0.5), dozes=True)]
    ann = match.join("ann", poor_link(), at=(-3.2, -1.2))
    match.run(1)
    twins = ann.client.world
    for verb, joined in (("Hitch", True), ("Unhitch", False)):
        assert prompt_for(twins, ann.character) == (verb, trailer.id)
        tap(ann, "use")
        match.run(1)
        assert bool(car.joined) == bool(twins[car.id].joined) == joined
        assert len(twins.space.raw.impulse_joints) == joined
        assert coupling_gap(car, trailer) < 0.01


def test_a_trailer_with_no_tow_ball_near_has_no_prompt():
    match = new_match()
    match.world.spawn("car", (3, 0))
    match.world.spawn("trailer", (-5.6, 0))
    ann = match.join("ann", at=(-5, -1.5))
    assert prompt_for(match.world, ann.character) is None


@pytest.mark.parametrize("kind", ["hatchback", "car", "truck"])
def test_a_trailer_follows_through_bends_and_stops_dead_with_its_vehicle(kind):
    world = new_world()
    car, trailer = rig(world, kind)
    for step in steps(world, 10):
        car.control(Input(throttle=0.5, steer=round(math.cos(step / 40)) * 0.75))
        assert coupling_gap(car, trailer) < 0.03
        assert abs(trailer.position[2] - 0.5) < 0.1
    assert trailer.speed > 5
    car.control(Input(brake=1))
    run(world, 5)
    assert math.dist(car.position, trailer.position) > 4
    rest = trailer.position
    run(world, 5)
    assert math.dist(rest, trailer.position) < 0.002


def test_a_trailer_goes_with_its_teleported_vehicle_but_not_the_other_way_round():
    world = new_world()
    car, trailer = rig(world)
    world.teleport(car.id, (100, 50), math.pi / 2)
    run(world, 0.5)
    assert trailer.position[:2] == pytest.approx((100, 45.05), abs=0.01)
    world.teleport(trailer.id, (0, 0))
    run(world, 0.5)
    assert (car.coupling, trailer.joined) == (None, None)
    assert car.position[:2] == pytest.approx((100, 50), abs=0.01)


def test_a_hitched_pair_dozes_and_wakes_together():
    world = new_world()
    car, trailer = (
        world[world.spawn(k, (x, 0), dozes=True)] for k, x in (("car", 0), ("trailer", -5))
    )
    hitch(world, car, trailer)
    rider = world.spawn("person", (9, 9))
    world.seat(rider, car.id)
    run(world, 6)
    assert trailer.mode == "simulated"
    world.despawn(rider)
    until(world, lambda: car.mode == "dormant")
    assert trailer.mode == "dormant"
    world.wake(trailer)
    assert car.mode == "simulated"


def test_a_client_joins_a_pair_whichever_comes_into_view_first_and_parts_it_again():
    match = new_match()
    ann = match.join("ann", poor_link())
    car, trailer = rig(match.world, at=(-215, 0), throttle=0.5)
    twins = ann.client.world
    until(match, lambda: car.id in twins)
    assert twins[car.id].joined is None
    until(match, lambda: trailer.id in twins)
    match.run(0.5)
    assert twins[car.id].joined is twins[trailer.id]
    match.world.despawn(trailer.id)
    match.run(0.5)
    assert car.joined is twins[car.id].joined is None
