from dataclasses import replace
from math import pi

import pytest
from stories import (
    dormant_car,
    driven,
    new_match,
    new_world,
    prompts,
    run,
    settle,
    steps,
    until,
    use,
)

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.city.rules.combat import fire
from wingmirror.city.rules.combat.blasts import explode
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.vehicles import locks, parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.engine import Entity
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.level import Bay, Lot, Piece, Spawn, Wall, Water


def car_park(rows, length):
    bays = (Bay((2.8 * i, 5.4 * row), pi / 2) for row in range(rows) for i in range(length))
    return (Lot(((-5, -5), (90, -5), (90, 50), (-5, 50)), bays=tuple(bays)),)


@pytest.mark.parametrize("other", ["wall", "truck"])
def test_a_crash_at_top_speed_hurts_but_neither_wrecks_nor_kills(other):
    world = new_world(walls=(Wall(((30, -20), (34, 20)), height=5),) * (other == "wall"))
    car = driven(world, (0, 0), speed=58, kind="coupe")
    if other == "truck":
        driven(world, (50, 0.5), pi, speed=32, kind="truck")
    driver, car.riders[0].health = car.riders[0], 5
    run(world, 1)
    car.control(Input())
    run(world, 4)
    assert (70 <= car.health < 75, car.condition) == (True, Condition.SOUND)
    assert (driver.health, driver.stance) == (1, Stance.SEATED)


def test_a_bump_does_no_harm():
    world = new_world()
    cars = [driven(world, (0, 0), speed=8), world[world.spawn("car", (8, 0))]]
    run(world, 2)
    assert (cars[1].position[0] > 9, [car.health for car in cars]) == (True, [100, 100])


def test_a_wreck_loses_its_engine_burns_and_explodes_killing_a_driver_who_stays():
    match = new_match()
    ann, number = driver(match, (0, 0), poor_link())
    car, me = match.world[number], match.world[ann.character]
    stranger = driven(match.world, (0, 50))
    other_driver = stranger.riders[0]
    for each in (car, stranger):
        apply_damage(match.world, each, 100, Cause.SHOT)
    settle(match)
    ann.input = Input(throttle=1)
    match.run(2)
    assert (car.speed, ann.client.world[number].speed) == (0, 0)
    assert ann.client.world[number].condition == Condition.BURNING
    assert (me.carrier, other_driver.carrier) == (car, None)
    until(match, lambda: car.condition == Condition.BURNT, 6)
    assert (me.stance, me.cause, me.carrier) == (Stance.DEAD, Cause.BLAST, None)
    until(match, lambda: me.ghost, 5)
    check_invariants(match.world)
    match.world.teleport(me, (car.position[0], car.position[1] + 2))
    settle(match)
    assert prompts(match, ann) is None


def test_a_blast_does_the_same_to_a_dormant_car_as_to_an_awake_one():
    def thrown(awake):
        world = new_world()
        car = dormant_car(world, (0, 0))
        if awake:
            world.wake(car)
        explode(world, (1, 4.5, 0.5))
        run(world, 1.5)
        return car.health, car.position

    assert thrown(False) == thrown(True)
    assert 0 < thrown(False)[0] < 50
    assert thrown(False)[1][1] < -0.3


def test_a_blast_fells_the_near_spares_the_far_the_sheltered_and_ghosts_and_topples_posts():
    world = new_world(walls=(Wall(((-1, -5), (-1, 5)), height=3),), pieces=(Piece("post", (0, 2)),))
    people = [world[world.spawn("person", (x, 0))] for x in (1, 5, 8, -2)]
    people.append(world[world.spawn("person", (0, -1), ghost=100)])
    explode(world, (0, 0, 1))
    run(world, 0.5)
    assert [p.stance for p in people] == [Stance.DEAD, Stance.DOWN, *[Stance.STANDING] * 3]
    assert [p.health for p in people[2:]] == [100] * 3
    assert next(world[n] for n in world if world[n].kind == "post").position[1] > 2.5


def test_a_fire_wakes_and_scorches_the_dormant_car_beside_it_and_stays_awake_itself():
    world = new_world(lots=car_park(1, 3))
    first, second, third = world.every(CityVehicle)
    apply_damage(world, first, 100, Cause.SHOT)
    run(world, 1.1)
    assert (second.mode, second.health) == ("simulated", 88)
    assert (third.mode, third.health) == ("dormant", 100)
    assert first.stays_awake()


def test_a_car_park_burns_in_a_bounded_wave_and_then_costs_nothing_again(monkeypatch):
    monkeypatch.setattr(fire, "FIRE", replace(fire.FIRE, most_burning=3, fuse_ticks=(60, 90)))
    world = new_world(lots=car_park(2, 7))
    cars, survivor = world.every(CityVehicle), dormant_car(world, (60, 0))
    explode(world, (-2, 2, 1))
    most = 0
    while world.awake(Entity):
        world.step()
        most = max(most, sum(car.condition == Condition.BURNING for car in cars))
        assert world.tick < 3000
    assert most == 3
    assert {(car.condition, car.mode) for car in cars} == {(Condition.BURNT, "dormant")}
    assert (survivor.health, survivor.mode) == (100, "dormant")
    check_invariants(world)


def test_a_wreck_is_back_in_its_bay_as_new_once_nobody_is_near(monkeypatch):
    monkeypatch.setattr(parking, "PARKING", replace(parking.PARKING, tow_ticks=30))
    monkeypatch.setattr(fire, "FIRE", replace(fire.FIRE, fuse_ticks=(5, 5)))
    match = new_match(lots=car_park(1, 1))
    ann, (car,) = match.join("ann", at=(100, 0)), match.world.every(CityVehicle)
    explode(match.world, (1, 0, 1))
    match.run(2)
    assert car.condition == Condition.BURNT
    match.world.teleport(ann.character, (300, 0))
    match.run(1)
    assert (car.condition, car.needs_repair, car.position[:2]) == (Condition.SOUND, False, (0, 0))


def test_a_car_is_towed_from_where_it_was_left_only_once_its_keeper_gives_it_up(monkeypatch):
    monkeypatch.setattr(parking, "PARKING", replace(parking.PARKING, tow_ticks=10))
    match = new_match(lots=car_park(1, 1))
    ann, (car,) = match.join("ann", at=(2, 0)), match.world.every(CityVehicle)
    use(match, ann, "Enter")
    match.world.teleport(car, (40, 0))
    match.world.teleport(ann.character, (400, 0))
    match.run(0.5)
    assert car.position[0] == 40
    locks.give_up_car(match.world, match.world[ann.character])
    match.run(0.5)
    assert car.position[:2] == (0, 0)


def test_a_car_sinks_in_deep_water_and_its_occupants_get_out_and_ashore():
    lake = Water(((20, -50), (90, -50), (90, 50), (20, 50)), surface=3)
    match = new_match(waters=(lake,), spawns=(Spawn((5, 9)),))
    ann, number = driver(match, (0, 0))
    car, me = match.world[number], match.world[ann.character]
    match.world.seat(passenger := match.world.spawn("person", (0, 9)), car)
    settle(match)
    ann.input = Input(throttle=1)
    until(match, lambda: ann.client.world[number].condition == Condition.SUNK)
    match.run(1.5)
    assert (car.riders, 20 < car.position[0] < 27, car.speed < 0.1) == ({}, True, True)
    assert me.position[0] < 20 > match.world[passenger].position[0]


def test_water_brings_nobody_back_to_life():
    world = new_world(waters=(Water(((20, -50), (90, -50), (90, 50), (20, 50)), surface=3),))
    body = world[world.spawn("person", (30, 0))]
    apply_damage(world, body, 100, Cause.BLAST)
    run(world, 0.5)
    assert (body.stance, body.teleports) == (Stance.DEAD, 0)


def test_a_car_wades_through_shallow_water_and_one_that_falls_off_the_level_is_brought_back():
    ford = Water(((20, -50), (30, -50), (30, 50), (20, 50)), surface=0.6)
    world = new_world(waters=(ford,))
    wading, falling = driven(world, (0, 0), speed=15), driven(world, (490, 0), speed=15)
    assert all(wading.condition == Condition.SOUND for _ in steps(world, 3))
    until(world, lambda: falling.teleports)
    assert wading.position[0] > 30
    assert falling.riders
