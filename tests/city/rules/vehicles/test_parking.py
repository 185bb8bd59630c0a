"""A reset keeps the parked vehicles that are as the level put them, and replaces the others."""

import pytest
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.city.ambient.scheduler import AmbientLife
from wingmirror.city.game import CITY
from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import World
from wingmirror.lab import Link, Match
from wingmirror.level.format import Bay, Lot

BAYS = tuple(Bay((10.0 + 6 * i, 10.0)) for i in range(3))
LOT = replace(Level.flat(), lots=(Lot(((5, 5), (30, 5), (30, 15), (5, 15)), bays=BAYS),))


def nudge(world, car):
    world.place(car, (car.state[0] + 0.1, *car.state[1:]))
    world.doze(car)


CHANGES = {
    "nudged": nudge,
    "woken": World.wake,
    "despawned": World.despawn,
    "damaged": lambda _, car: setattr(car, "health", 1),
    "relocked": lambda _, car: setattr(car, "locked", not car.locked),
    "painted": lambda _, car: setattr(car, "paint", car.paint ^ 1),
    "looted": lambda _, car: setattr(car, "bag", Bag()),
    "left": lambda _, car: setattr(car, "left_by", "ann"),
    "lent": lambda _, car: setattr(car, "is_lent", True),
    "spare": lambda _, car: setattr(car, "bay", None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_reset_replaces_a_parked_car_that_has_changed_and_no_other(change):
    world = World(CITY, LOT)
    before = world.every(CityVehicle)
    states = [car.state for car in before]
    CHANGES[change](world, before[1])
    for _ in range(2):
        world.reset()
        after = world.every(CityVehicle)
        assert [new is old for new, old in zip(after, before, strict=True)] == [True, False, True]
        assert [(car.bay, car.state) for car in after] == list(zip(BAYS, states, strict=True))


def test_after_a_reset_a_client_draws_the_cars_that_were_kept_and_the_one_that_came_back():
    match = Match(LOT)
    ann = match.join("ann", Link(rtt_ms=100, loss=0.1))
    match.world.teleport(match.world.every(CityVehicle)[0], (-20, -20))
    match.run(0.5)
    match.server.reset()
    match.run(1)
    frame = ann.client.frame()
    assert sorted(frame) == list(match.world)
    drawn = [frame[car.id].position[:2] for car in match.world.every(CityVehicle) if car.bay]
    assert drawn == [bay.at for bay in BAYS]


def test_after_a_reset_the_traffic_and_the_crowd_come_back_in_batches():
    world = World(CITY, replace(Level.city(blocks=4), lots=(), traffic=45, crowd=100))
    world.reset()
    life = world.part(AmbientLife)
    assert (len(life.cars), (~life.walkers.is_dog).sum()) == (0, 0)
    for _ in range(30):
        world.step()
    assert len(life.cars) >= 40
    assert (~life.walkers.is_dog).sum() >= 90
