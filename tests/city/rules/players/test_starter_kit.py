"""A player who joins late starts with what the first had: a car, and stocked crates."""

from math import dist

import pytest
from stories import ask, carried, new_match, prompts, settle, use

from wingmirror import Level
from wingmirror.city.rules.buildings.fittings import ContainerEntity, Stock
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.messages import Take
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.players import starter_kit
from wingmirror.city.rules.saving import cars
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.city.rules.vehicles.locks import claim
from wingmirror.lab import Match
from wingmirror.level import format as parts

START = {
    "spawns": (parts.Spawn((0, 0)),),
    "lots": (parts.Lot(((2, -3), (9, -3), (9, 3), (2, 3)), bays=(parts.Bay((5, 0)),)),),
    "containers": (
        parts.Container((0, 9), stock="weapons"),
        parts.Container((0, -9), stock="tools"),
    ),
}


def free_cars(match, player):
    """Return the free cars beside a player, nearest first."""
    me = match.world[player.character]
    cars = [
        car
        for car in match.world.every(CityVehicle)
        if dist(car.position, me.position) < 10
        and not (car.is_trailer or car.locked or car.keeper or car.riders)
        and car.condition == Condition.SOUND
    ]
    return sorted(cars, key=lambda car: dist(car.position, me.position))


def drive_off(match, player, to):
    car = free_cars(match, player)[0]
    match.world.seat(player.character, car)
    claim(match.world, match.world[player.character], car)
    match.world.teleport(car, to)
    return car


@pytest.mark.slow
def test_each_of_many_who_join_a_town_one_after_another_finds_a_car_and_the_crates():
    match = Match(Level.city(blocks=4))
    world, taken = match.world, []
    for number, spawn in enumerate(world.level.spawns[-1:] * 14):
        player = match.join(f"p{number}")
        near = [
            c
            for c in world.every(ContainerEntity)
            if c in world.bodies_within(player.character, 25)
        ]
        assert {Stock.WEAPONS, Stock.TOOLS} <= {crate.stock for crate in near}
        taken.append(drive_off(match, player, (spawn.at[0], spawn.at[1], 200 + 5 * number)))
    assert len({car.id for car in taken if world.get(car.id) is car and car.riders}) == 14


def test_an_empty_bay_is_filled_for_a_friend_and_the_first_player_keeps_their_car():
    match = new_match(**START)
    ann = match.join("ann")
    first = drive_off(match, ann, (200, 0))
    bob = match.join("bob")
    (car,) = free_cars(match, bob)
    assert (car.position[:2], first.riders[0].id) == (pytest.approx((5, 0)), ann.character)
    match.world.teleport(bob.character, (5, 1.6))
    settle(match)
    assert prompts(match, bob) == "Enter"


@pytest.mark.parametrize("how", ["wrecked", "kept", "meant for another"])
def test_a_car_is_put_out_when_the_one_in_the_bay_is_not_to_be_had(how):
    match = new_match(**START)
    ann = match.join("ann")
    (first,) = free_cars(match, ann)
    if how == "wrecked":
        apply_damage(match.world, first, 100, Cause.SHOT)
    elif how == "kept":
        claim(match.world, match.world[ann.character], first)
    (car,) = set(free_cars(match, match.join("bob"))) - {first}
    assert not match.world.bodies_within(car, 0.9)
    assert first.position[:2] == pytest.approx((5, 0), abs=0.01)


def test_players_who_come_and_go_do_not_fill_the_level_with_cars(monkeypatch):
    monkeypatch.setattr(starter_kit, "MOST_IDLE_CARS", 2)
    monkeypatch.setattr(cars, "GARAGE", cars.GarageSettings(most_parked=3))
    match = new_match(**START)
    for number in range(8):
        player = match.join(f"p{number}")
        drive_off(match, player, (100, 9 * number))
        match.leave(player)
    assert len(match.world.every(CityVehicle)) == 3


def test_a_level_with_no_car_at_its_spawns_is_given_none():
    match = new_match(spawns=START["spawns"])
    match.join("ann")
    assert len(match.world) == 1


@pytest.mark.parametrize(
    ("y", "items"),
    [
        (9, {Item.GUN, Item.BULLETS, Item.LAUNCHER, Item.ROCKETS}),
        (-9, {Item.LOCKPICK, Item.REPAIR_KIT, Item.NAIL_STRIP}),
    ],
)
def test_an_emptied_crate_is_stocked_for_each_friend_but_only_once(y, items):
    match = new_match(**START)
    for name in ("ann", "bob", "cat"):
        player = match.join(name, at=(1.2, y))
        settle(match)
        hauls = []
        for _ in range(2):
            use(match, player, "Open")
            ask(match, player, Take())
            use(match, player, "Close")
            hauls.append(carried(player))
        assert (set(hauls[0]), hauls[1]) == (items, hauls[0])
        match.world.teleport(player.character, (50, 0))


def test_after_a_reset_only_the_players_who_are_still_by_a_spawn_point_are_given_a_car():
    match = new_match(**START)
    world, players = match.world, [match.join(f"p{n}") for n in range(5)]
    for number, player in enumerate(players[2:]):
        world.teleport(player.character, (-60, 3 * number))
    match.server.reset()
    match.run(0.2)
    assert len(world.every(CityVehicle)) == 2
    for number, player in enumerate(players[2:]):
        assert dist(world[player.character].position[:2], (-60, 3 * number)) < 0.1
