from itertools import combinations
from math import dist, nan

import pytest
from mod_stories import modded
from stories import tap, until

from wingmirror import Input, WingmirrorError
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.messages import private_state
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.level import Bay, Building, Lot
from wingmirror.mods import Mod, RefusalError
from wingmirror.mods import mod as mod_module

SQUARE = ((40, -10), (60, -10), (60, 10), (40, 10))


def test_cash_items_and_team_reach_the_player():
    match, ann, player = modded(Mod("bank"))
    player.cash += 120
    player.give("Repair kit", 3)
    player.team = "red"
    assert (player.take("repair_kit", 4), player.take("repair_kit", 2)) == (False, True)
    with pytest.raises(RefusalError, match=r"costs \$200, and you have \$120"):
        player.cash -= 200
    with pytest.raises(WingmirrorError, match="give a number"):
        player.cash = nan
    assert dict(player.items) == {"repair_kit": 1, "cash": 120}
    assert player.items["gun"] == 0
    match.run(0.3)
    pockets = private_state(ann.client.world).pockets.stacks
    assert pockets == (Stack(Item.REPAIR_KIT), Stack(Item.CASH, 120))
    assert ann.client.world.player_of(ann.character).team == "red"


def test_a_player_who_has_left_does_not_change_the_one_who_has_their_entity():
    match, ann, player = modded(mod := Mod("late"))
    number = ann.character
    match.leave(ann)
    assert match.join("bob").character == number
    player.cash += 5
    player.move_to((50, 50))
    [bob] = mod.players
    assert (player.is_here, bob.cash, bob.distance_to((50, 50)) > 50) == (False, 0, True)


def test_vehicles_and_players_are_put_only_on_free_ground():
    match, _, player = modded(mod := Mod("cars"), buildings=(Building(SQUARE),))
    cars = [mod.spawn_vehicle("van", (50, 0), paint="teal") for _ in range(4)]
    player.move_to(cars[0])
    assert 10 < dist(mod.find_place((50, 0)), (50, 0)) < 15
    before = [each.position for each in (*cars, player)]
    match.run(0.5)
    for thing, at in zip((*cars, player), before, strict=True):
        assert thing.distance_to(at) < 0.05
        assert max(abs(at[0] - 50), abs(at[1])) > 10
        assert at[2] < 1.5
    assert min(a.distance_to(b) for a, b in combinations(cars, 2)) > 2
    with pytest.raises(RefusalError, match="Choose: car, hatchback"):
        mod.spawn_vehicle("tank", player)


def test_a_held_car_stays_put_on_its_own_client_too_and_a_lent_one_is_not_kept():
    match, ann, player = modded(mod := Mod("grid"))
    own, lent = mod.spawn_vehicle("van", (0, 20)), mod.spawn_vehicle("car", (0, 40), lent=True)
    player.enter(own)
    home = player.whereabouts
    lent.held = True
    player.enter(lent)
    ann.input = Input(throttle=1)
    match.run(0.7)
    assert (lent.driver, player.car, own.owner) == (player, own, player)
    assert lent.speed < 0.1
    assert ann.client.world[ann.client.controlled].throttle == 0
    lent.held = False
    until(match, lambda: lent.speed > 2, 1)
    lent.remove()
    assert (lent.exists, player.vehicle) == (False, None)
    player.return_to(home)
    assert player.vehicle is own


def test_protection_stops_damage_but_not_the_mod():
    match, ann, player = modded(Mod("god"))
    player.protected = True
    hurt(match.world[ann.character], 500)
    assert player.health == 100
    player.health = 0
    assert not player.is_alive
    player.move_to((30, 0))
    assert (player.is_alive, player.health, player.position[0]) == (True, 100, 30)


def test_a_mod_has_only_so_many_vehicles(monkeypatch):
    monkeypatch.setattr(mod_module, "MOST_VEHICLES", 2)
    _, _, player = modded(mod := Mod("spam"))
    player.car = sold = mod.spawn_vehicle("car", player)
    player.enter(first := mod.spawn_vehicle("car", player, lent=True))
    second, third = mod.spawn_vehicle("car", player), mod.spawn_vehicle("car", player, lent=True)
    assert (sold.exists, first.exists, second.exists, third.exists) == (True, True, False, True)
    with pytest.raises(RefusalError, match="in use"):
        mod.spawn_vehicle("car", player)


def test_clearing_a_car_park_spares_a_players_car_and_is_undone():
    bays = tuple(Bay((44 + 4 * n, 0), 1.57) for n in range(3))
    match, ann, player = modded(mod := Mod("tow"), lots=(Lot(SQUARE, bays=bays),))
    player.move_to((42.2, 0))
    match.run(0.2)
    tap(ann, "use")
    until(match, lambda: player.car)
    entities = len(match.world)
    mod.clear_parking((50, 0), 20)
    assert (len(match.world), player.car.exists) == (entities - 2, True)
    mod.restore_parking()
    until(match, lambda: len(match.world) == entities, 1)


def test_a_bot_overtakes_a_standing_van_and_stops_at_the_end_of_its_route():
    match, _, _ = modded(mod := Mod("bot"))
    car, van = mod.spawn_vehicle("coupe", (0, 300), 0), mod.spawn_vehicle("van", (35, 300), 0)
    car.drive([(0, 300), (70, 300), (70, 320)])
    until(match, lambda: car.distance_to((70, 320)) < 5 and car.speed < 1, 12)
    assert van.distance_to((35, 300)) < 0.1


def test_protection_and_a_team_outlast_a_reset():
    match, _, player = modded(Mod("guard"))
    player.protected, player.team = True, "red"
    match.server.reset()
    match.step()
    assert (player.protected, player.team) == (True, "red")


def test_a_parked_car_that_outlasts_a_reset_is_a_new_vehicle_to_a_mod():
    match, _, _ = modded(mod := Mod("valet"), lots=(Lot(SQUARE, bays=(Bay((50, 0)),)),))
    car = match.world[0]
    before = mod._scope.vehicle(car)
    match.server.reset()
    assert match.world[0] is car
    assert (before.exists, mod._scope.vehicle(car).exists) == (False, True)
