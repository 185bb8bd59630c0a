import math
from dataclasses import replace

import pytest
from stories import flat, run, steps, until

from wingmirror import Input, WingmirrorError
from wingmirror.engine import Game, Kind, World
from wingmirror.lab import Link, Match, Probe
from wingmirror.level.format import Ramp
from wingmirror.parts import (
    DRIVING,
    PERSON,
    VEHICLES,
    WALKING,
    BodyBlock,
    Vehicle,
    VehicleSpec,
    levels,
    person_kind,
    vehicle_kind,
)
from wingmirror.vectors import heading_of, rotate

KART = VehicleSpec("kart", mass=150, size=(1.8, 1.2, 0.5), power=9_000, top_speed=25, grip=1.6)
SPECS = [
    KART,
    VehicleSpec("lorry", mass=10_000, size=(9, 2.5, 3.5), power=260_000, seats=2),
    VehicleSpec("toy", mass=4, size=(0.8, 0.5, 0.25), power=200, top_speed=12),
    VehicleSpec("bus", mass=12_000, size=(11, 2.5, 3), power=200_000, seats=16),
    VehicleSpec(
        "monster", mass=4_000, size=(5, 3, 3), power=900_000, top_speed=30, wheel_radius=0.9
    ),
    VehicleSpec("racer", mass=750, size=(5, 2, 0.9), power=700_000, top_speed=90, grip=3),
    VehicleSpec(
        "tail_heavy", mass=900, size=(4, 1.7, 1.4), power=50_000, axles=(1.6, -0.8), seats=4
    ),
]
every_spec = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)


def game_of(*kinds, level=flat):
    return Game(
        name="own",
        level=levels(level),
        kinds=kinds,
        input=Input,
        apply_input=lambda world, character, keys: character.control(keys),
        before_physics=[DRIVING, WALKING],
        join=lambda world, name: world.spawn(kinds[0].name, (0, 0)),
    )


def alone(kind, at=(0, 0), speed=0.0, level=None, **controls):
    world = World(game_of(kind), level or flat())
    entity = world[world.spawn(kind.name, at, 0.0, speed)]
    entity.control(Input(**controls))
    return world, entity


def upright(vehicle):
    return rotate(vehicle.rotation, (0, 0, 1))[2]


@every_spec
def test_a_spec_rests_level_at_its_ride_height(spec):
    world, car = alone(vehicle_kind(spec))
    run(world, 2)
    assert car.speed == 0
    assert upright(car) > 0.9999
    assert car.position[2] == pytest.approx(spec.model_spec.ride_height, abs=0.01)


@every_spec
def test_a_spec_pulls_away_and_brakes_straight_and_on_its_wheels(spec):
    world, car = alone(vehicle_kind(spec), (-400, 0), throttle=1)
    assert min(upright(car) for _ in steps(world, 8)) > 0.99
    assert 0.5 < car.speed / spec.model_spec.top_speed <= 1
    car.control(Input(brake=1))
    assert min(upright(car) for _ in steps(world, 5)) > 0.99
    assert car.speed == 0
    assert abs(car.position[1]) < 0.5


@every_spec
def test_a_spec_corners_at_full_lock_without_a_spin_or_a_roll(spec):
    world, car = alone(vehicle_kind(spec), (0, -100), throttle=1, steer=1)
    for _ in steps(world, 8):
        course = math.atan2(car.velocity[1], car.velocity[0])
        assert abs(math.remainder(course - heading_of(car.rotation), math.tau)) < 0.45
        assert upright(car) > 0.98
    assert car.spin[2] * car.speed > 5 * spec.grip


@pytest.mark.parametrize("spec", SPECS[:2], ids=lambda spec: spec.name)
def test_a_spec_jumps_a_ramp_and_drives_on(spec):
    world, car = alone(
        vehicle_kind(spec), speed=15, level=flat(ramps=(Ramp((30, 0)),)), throttle=0.6
    )
    assert max(car.position[2] for _ in steps(world, 7)) > 1.5
    assert upright(car) > 0.99
    assert car.velocity[0] > 10


def test_power_is_the_most_work_that_the_engine_does_in_a_second():
    world, car = alone(vehicle_kind(KART), (-400, 0), throttle=1)
    energy = [KART.mass * car.speed**2 / 2 for _ in steps(world, 4)]
    assert max(b - a for a, b in zip(energy, energy[6:], strict=False)) * 10 == pytest.approx(
        KART.power, rel=0.05
    )


def test_less_grip_takes_longer_to_stop():
    def distance(grip):
        world, car = alone(vehicle_kind(replace(KART, grip=grip)), speed=15, brake=1)
        until(world, lambda: car.speed < 0.1)
        return car.position[0]

    assert distance(0.5) > 2.5 * distance(1.6)


def test_the_citys_vehicles_keep_their_handling():
    numbers = [spec.model_spec for spec in VEHICLES.values()]
    assert [each.pull for each in numbers[:6]] == [5.4, 5.0, 7.5, 4.2, 3.4, 0.0]
    for each in numbers[:6]:
        springs = each.suspension
        assert (springs.stiffness, springs.damping, springs.travel) == (112, 10.5, 0.3)
        assert (each.brakes, each.grip_scale) == (10, 1)
        assert each.traction >= each.pull


def test_a_spec_with_no_power_is_a_trailer_that_stands():
    world, cart = alone(vehicle_kind(VehicleSpec("cart", mass=200, size=(2, 1.4, 0.9), power=0)))
    run(world, 2)
    assert cart.is_trailer
    assert (cart.speed, upright(cart) > 0.999) == (0, True)


@pytest.mark.parametrize(
    "kind",
    [vehicle_kind(KART), person_kind("hare", walk_speed=8, jump_height=3)],
    ids=["kart", "hare"],
)
def test_a_kind_of_ones_own_is_predicted_exactly(kind):
    match = Match(game=game_of(kind))
    ann = match.join("ann", Link(150, 20, 0.05))
    probe = Probe(match, ann, [match.world[ann.character]])
    ann.input = Input(throttle=1, steer=0.5, move_x=1, jump=True)
    probe.run(3)
    assert match.world[ann.character].speed > 7
    assert max(probe.errors) < 0.001


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"power": 9}, "power of the vehicle 'kart' cannot be 9: give watts, from 300 to 300,000"),
        ({"mass": math.nan}, "give kilograms"),
        ({"mass": "150"}, "give kilograms"),
        ({"size": (180, 120, 50)}, "length"),
        ({"size": (1.8, 1.2)}, r"give \(length, width, height\)"),
        ({"size": None}, "needs one shape"),
        ({"blocks": [BodyBlock(-1, 1, 1, 0.1, 0.5)]}, "needs one shape"),
        ({"size": None, "blocks": [BodyBlock(1, -1, 1, 0.1, 0.5)]}, "front of a block"),
        ({"top_speed": 120}, "metres a second"),
        ({"grip": 0}, "friction coefficient"),
        ({"seats": 0}, "1 to 16"),
        ({"seats": [(0, 0)]}, r"give \(x, y, z\)"),
        ({"wheel_radius": 14}, "wheel_radius"),
        ({"axles": (-0.6, 0.6)}, "front axle"),
        ({"axles": (0.6, 0, -0.6)}, "the x of two"),
        ({"power": 0, "seats": 1}, "give it a power"),
    ],
)
def test_an_absurd_spec_is_refused_with_its_unit(change, words):
    with pytest.raises(WingmirrorError, match=words):
        replace(KART, **change)


def test_a_vehicle_that_was_not_made_from_a_spec_says_so():
    world, _ = alone(Kind("car", Vehicle, PERSON.solid))
    with pytest.raises(WingmirrorError, match="make it with vehicle_kind"):
        world.step()


@pytest.mark.parametrize(("sprint", "speed"), [(False, 6), (True, 14)])
def test_a_person_has_the_speeds_of_their_kind(sprint, speed):
    world, hare = alone(person_kind("hare", walk_speed=6, sprint_speed=14), move_x=1, sprint=sprint)
    run(world, 0.3)
    assert hare.speed == pytest.approx(speed)


@pytest.mark.parametrize("height", [0, 0.3, 0.6, 2, 20])
@pytest.mark.parametrize("speed", [1, 10])
def test_a_person_jumps_the_height_of_their_kind_and_lands(height, speed):
    world, hare = alone(person_kind("hare", walk_speed=speed, jump_height=height), jump=True)
    ground = hare.position[2]
    assert max(hare.position[2] for _ in steps(world, 4.5)) - ground == pytest.approx(
        height, abs=0.02
    )
    assert hare.position[2] == pytest.approx(ground, abs=0.01)


@pytest.mark.parametrize(
    "keywords", [{"walk_speed": 0}, {"sprint_speed": 2}, {"jump_height": 180}, {"jump_height": -1}]
)
def test_an_absurd_gait_is_refused(keywords):
    with pytest.raises(WingmirrorError, match=f"the {next(iter(keywords))} of the person 'hare'"):
        person_kind("hare", **keywords)
