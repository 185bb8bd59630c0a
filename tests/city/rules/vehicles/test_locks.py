import pytest
from stories import (
    ask,
    carried,
    dormant_car,
    hand,
    new_match,
    new_world,
    notices,
    prompts,
    settle,
    steps,
    tap,
    until,
    use,
)

from wingmirror.bench.scenes import poor_link
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.messages import LockCar
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.level import Bay, Lot, Spawn


def test_a_locked_dormant_car_is_picked_with_a_bar_that_shows_only_reported_progress():
    match = new_match()
    car = dormant_car(match.world, (0, 0))
    car.locked, car.paint = True, 7
    ann, bob = match.join("ann", poor_link(), at=(0, 2)), match.join("bob", at=(9, 9))
    me = match.world[ann.character]
    use(match, ann, "Locked")
    assert (notices(ann), car.mode) == (["You need a lockpick."], "dormant")
    hand(match, ann, Item.LOCKPICK)
    use(match, ann, "Pick lock")
    assert (car.mode, car.stays_awake()) == ("simulated", True)
    twin = ann.client.world[me.id]
    assert all(0 < twin.progress < me.progress for _ in steps(match, 1))
    ann.link.cut(1)
    match.run(0.2)
    assert len({twin.progress for _ in steps(match, 0.7)}) == 1
    assert bob.client.world[me.id].progress == 0
    until(match, lambda: not car.locked, 3)
    settle(match)
    assert (prompts(match, ann), ann.client.world[car.id].paint) == ("Enter", 7)


def test_walking_away_ends_the_picking():
    match = new_match()
    car = match.world[match.world.spawn("car", (0, 0), locked=True)]
    ann = match.join("ann", at=(0, 2))
    hand(match, ann, Item.LOCKPICK)
    use(match, ann, "Pick lock")
    match.world.teleport(ann.character, (0, 5))
    match.run(4)
    assert (car.locked, match.world[ann.character].task) == (True, 0)


def test_a_driver_keeps_a_car_and_can_lock_others_out_of_it_even_once_they_leave():
    match = new_match()
    car = match.world[match.world.spawn("car", (0, 0))]
    ann, bob = match.join("ann", at=(0, 2)), match.join("bob", at=(1.5, 2))
    ask(match, bob, LockCar())
    use(match, ann, "Enter")
    match.run(0.5)
    assert prompts(match, bob) == "Carjack"
    ask(match, ann, LockCar())
    ask(match, bob, LockCar())
    use(match, bob, "Locked")
    assert bob.client.world[car.id].keeper is bob.client.world[ann.character]
    tap(ann, "use")
    match.run(0.7)
    assert (prompts(match, ann), prompts(match, bob)) == ("Enter", "Locked")
    match.world.teleport(ann.character, (50, 0))
    ask(match, ann, LockCar())
    assert (car.locked, notices(ann)[-1]) == (True, "Your car is too far away.")
    match.leave(ann)
    settle(match)
    assert (prompts(match, bob), car.keeper) == ("Locked", None)


def test_a_kit_repairs_a_dormant_car_from_its_bonnet():
    match = new_match()
    car = dormant_car(match.world, (0, 0))
    car.health, car.flat_tyres = 40, 5
    ann = match.join("ann", at=(3, 0))
    assert prompts(match, ann) == "Enter"
    hand(match, ann, Item.REPAIR_KIT)
    use(match, ann, "Repair")
    assert (car.mode, car.stays_awake(), prompts(match, ann)) == ("simulated", True, None)
    assert until(match, lambda: not car.needs_repair) == pytest.approx(290, abs=10)
    settle(match)
    twin = ann.client.world[car.id]
    assert (twin.health, twin.flat_tyres, carried(ann)) == (100, 0, {})


def test_a_dealers_cars_are_locked_and_some_others_but_none_beside_a_spawn():
    def lot(y, use):
        bays = tuple(Bay((3.0 * i, y), 1.57) for i in range(40))
        return Lot(((-5, y - 5), (125, y - 5), (125, y + 5), (-5, y + 5)), use=use, bays=bays)

    world = new_world(lots=(lot(0, "dealer"), lot(50, "car_park")), spawns=(Spawn((0, 4)),))
    locked = [car.locked for car in world.every(CityVehicle)]
    assert locked[:40] == [False] * 7 + [True] * 33
    assert 2 < sum(locked[40:]) < 16
