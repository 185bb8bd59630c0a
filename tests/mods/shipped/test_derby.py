import pytest
from mod_stories import answer, modded, module_of
from stories import until

from wingmirror.level import Bay, Building, Level, Lot

CAR_PARK = Lot(((70, -30), (130, -30), (130, 30), (70, 30)), bays=(Bay((100, 0)),))


def in_the_ring(rounds):
    match, ann, player = modded("derby", lots=(CAR_PARK,))
    derby = module_of("derby")
    derby.FIELD, derby.ROUNDS, derby.COUNTDOWN_SECONDS = 2, rounds, 0
    answer(match, ann, "/derby start")
    ann.say("/derby go")
    until(match, lambda: ann.screen.texts == ["Go!"])
    return match, ann, player


def test_a_town_with_only_a_tiny_car_park_has_its_derby_on_open_ground():
    tiny = Lot(((10, 10), (18, 10), (18, 18), (10, 18)))
    block = Building(((-400, 20), (400, 20), (400, 400), (-400, 400)), height=9)
    match, ann, player = modded("derby", lots=(tiny,), buildings=(block,))
    answer(match, ann, "/derby start")
    ann.say("/derby go")
    until(match, lambda: "Derby" in ann.screen.markers and player.vehicle)
    assert ann.screen.markers["Derby"][1] < 20 - module_of("derby").RING


def test_a_level_with_no_room_has_no_derby():
    match, ann, _ = modded("derby", terrain=Level.flat(12).terrain)
    assert "no car park or open ground" in answer(match, ann, "/derby start")


def test_a_driver_who_hides_outside_the_ring_is_out_unhurt_and_unpaid():
    match, ann, player = in_the_ring(1)
    module_of("derby").OUTSIDE_DAMAGE = 100
    player.vehicle.move_to((300, 0))
    until(match, lambda: not player.activity)
    match.run(0.3)
    assert ann.screen.tables["Derby results"] == [("1", "Bot 1", "1"), ("2", "ann", "0")]
    assert (player.cash, player.health, player.distance_to((0, 0)) < 1) == (0, 100, True)
    assert match.mods["derby"].store[player.id] == {"name": "ann", "wins": 0, "derbies": 1}


@pytest.mark.parametrize("ending", ["leave", "reset", "reload"])
def test_however_a_derby_ends_the_car_park_is_as_it_was(ending):
    match, ann, player = in_the_ring(3)
    assert not any(getattr(match.world[each], "bay", None) for each in match.world)
    {
        "leave": lambda: ann.say("/derby leave"),
        "reset": match.server.reset,
        "reload": lambda: match.mods.reload("derby"),
    }[ending]()
    match.run(0.8)
    [player] = match.mods["derby"].players
    assert (player.activity, player.protected, ann.screen.markers) == (None, False, {})
    assert sorted(match.world[each].kind for each in match.world) == ["car", "person"]


def test_players_own_cars_are_kept_out_of_the_ring_and_are_theirs_afterwards():
    match, ann, _, cy, *players = modded("derby", names=("ann", "bob", "cy"), lots=(CAR_PARK,))
    mod = match.mods["derby"]
    for player, y in zip(players, (-10, 10, 20), strict=True):
        player.car = mod.spawn_vehicle("van", (100, y))
    own = [player.car for player in players]
    players[0].enter(own[0])
    match.leave(cy)
    answer(match, ann, "/derby start")
    ann.say("/derby go")
    until(match, lambda: players[0].vehicle.model == "car")
    assert min(car.distance_to((100, 0)) for car in own if car.exists) > module_of("derby").RING
    match.mods.reload("derby")
    match.join("cy")
    ann_again, *others = match.mods["derby"].players
    assert [each.model for each in (ann_again.vehicle, *(p.car for p in others))] == ["van"] * 3
