"""What the city remembers, when a player leaves, the level is reset, or the server restarts."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from math import dist
from pathlib import Path

import pytest
from recordings import opened
from stories import ask, carried, flat, hand, notices, until, use

from wingmirror import Input, WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.city.rules.buildings.fittings import ContainerEntity
from wingmirror.city.rules.items.bags import LARGEST_STACK, Item, Stack
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.messages import Drop, LockCar, Put
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.city.rules.players import records
from wingmirror.city.rules.players.looks import Wear
from wingmirror.city.rules.saving import cars
from wingmirror.city.rules.vehicles import locks, parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import ServerSettings
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.lab import Match
from wingmirror.level.format import Bay, Building, Container, Lot, Road
from wingmirror.vectors import heading_of

SAMPLE = Path(__file__).parent / "samples/version_1.sqlite"
PARTS = {
    "lots": (Lot(((40, -10), (60, -10), (60, 10), (40, 10)), bays=(Bay((50, 0), vehicle="van"),)),),
    "containers": (Container((20, 20), stock="note", site="depot"),),
}
TOWN = flat(**PARTS)


@pytest.fixture
def save(tmp_path):
    return tmp_path / "city.sqlite"


def live_a_little(match):
    """Ann changes, takes the van, fills its trunk and a chest, drops a thing, and walks off."""
    world, ann = match.world, match.join("ann", at=(50.5, 1.9))
    person, [van] = world[ann.character], world.every(CityVehicle)
    for stack in (Stack(Item.CASH, 900), Stack(Item.ROCKETS, 9), Stack(Item.KEY, 1, 1)):
        person.bag.add(stack)
    match.run(0.2)
    use(match, ann, "Enter")
    van.paint, van.health, van.flat_tyres, person.health = 7, 61, 0b0100, 80
    for at, verb, rockets in (((46.8, 0), "Open trunk", 2), ((21.2, 20), "Open", 3)):
        world.teleport(person, at)
        match.run(0.3)
        use(match, ann, verb)
        ask(match, ann, Put(Stack(Item.ROCKETS, rockets)))
    world.teleport(person, (40, 20))
    ask(match, ann, Drop(Stack(Item.ROCKETS, 1)), Wear(11), LockCar())
    records.add(world, person, "jobs", 4)
    world.teleport(person, (30, -15), 1.0)
    return ann


def rockets(holders):
    return [each.bag.count(Item.ROCKETS) for each in holders if each.bag]


def check_the_van(world):
    [van] = world.every(CityVehicle)
    assert (van.kind, van.paint, van.health, van.flat_tyres, van.locked) == ("van", 7, 61, 4, True)
    assert rockets([van]) == [2]
    assert dist(van.position[:2], (50, 0)) < 0.1
    return van


def check_ann(match, ann):
    world, person = match.world, match.world[ann.character]
    match.run(0.2)
    assert carried(ann) == {Item.CASH: 900, Item.ROCKETS: 3, Item.KEY: 1}
    assert (person.outfit, person.health, records.of(world, person)) == (11, 80, {"jobs": 4})
    assert (*person.position[:2], heading_of(person.rotation)) == pytest.approx((30, -15, 1), 0.01)
    assert locks.car_of(world, person) is check_the_van(world)


def test_a_player_who_leaves_drops_nothing_and_finds_it_all_again_even_with_no_save():
    match = Match(TOWN)
    match.leave(live_a_little(match))
    assert rockets(match.world.every(Pile)) == [1]
    van = check_the_van(match.world)
    # Nobody else is given her things, though they get her character's id.
    bob = match.join("bob", at=(50.5, 1.9))
    match.run(0.2)
    assert carried(bob) == {}
    use(match, bob, "Locked")
    assert van.left_by
    check_ann(match, match.join("ann"))


@pytest.mark.parametrize("how", ["a lost link", "a kick"])
def test_a_player_who_is_cut_off_or_kicked_keeps_it_all_too(how):
    match = Match(TOWN, settings=ServerSettings(grace_seconds=1))
    ann = live_a_little(match)
    if how == "a kick":
        match.server.dismiss(ann._session, "kicked")
    else:
        ann.paused = True
    until(match, lambda: not match.world.players, 20)
    check_ann(match, match.join("ann"))


@pytest.mark.parametrize("source", ["this version", "the sample of version 1"])
def test_a_restart_keeps_players_cars_containers_and_the_ground(save, source):
    if source == "this version":
        with Match(TOWN, save=save) as match:
            live_a_little(match)
    else:
        shutil.copy(SAMPLE, save)
    # The second start shows that a server to which she never came has kept it all too.
    Match(TOWN, save=save).close()
    with Match(TOWN, save=save) as match:
        assert check_the_van(match.world).mode == "dormant"
        assert rockets(match.world.every(ContainerEntity)) == [3]
        assert rockets(match.world.every(Pile)) == [1]
        check_ann(match, match.join("ann"))


def test_a_reset_keeps_what_players_have_and_clears_the_rest_for_good(save):
    with Match(TOWN, save=save) as match:
        ann = live_a_little(match)
        # A match's `at` would put her back where she first joined.
        ann._session.at = None
        match.server.reset()
        check_ann(match, ann)
    with Match(TOWN, save=save) as match:
        assert rockets(match.world.every(Pile) + match.world.every(ContainerEntity)) == []
        check_ann(match, match.join("ann"))


def test_after_the_level_is_edited_nothing_is_in_a_wall_and_a_key_fits_its_own_site(save):
    shutil.copy(SAMPLE, save)
    block = Building(((15, -20), (58, -20), (58, 25), (15, 25)), height=12)
    # Another site now comes first, so the depot's number has changed.
    chests = (Container((-50, 0), site="abbey"), Container((-60, 0), site="depot"))
    with Match(flat(buildings=(block,), containers=chests), save=save) as match:
        world, person = match.world, match.world[match.join("ann").character]
        match.run(0.5)
        things = [person, locks.car_of(world, person), *world.every(Pile)]
        for x, y, z in (each.position for each in things):
            assert not (15 < x < 58 and -20 < y < 25)
            assert (z < 1.5, dist((x, y), (36, 0)) < 45) == (True, True)
        assert sum(rockets(things)) == 9
        assert person.bag.count(Item.KEY, 2) == 1


def test_two_clients_of_one_player_double_nothing_and_lose_nothing(save, tmp_path):
    with Match(TOWN, save=save) as match:
        ann = live_a_little(match)
        twin = match.join("twin", identity="ann")
        hand(match, twin, Item.CASH, LARGEST_STACK - 100)
        assert carried(twin) == {Item.CASH: LARGEST_STACK - 100}
        assert notices(twin) == ["You are also here as ann, who has your things."]
        crashed = match.server.checkpoints.back_up(tmp_path / "crashed").result()
        match.leave(ann)
        assert locks.car_of(match.world, match.world[twin.character]) is check_the_van(match.world)
    for each in (save, crashed):
        with Match(TOWN, save=each) as match:
            person = match.world[match.join("ann").character]
            assert (person.bag.count(Item.CASH), rockets([person])) == (LARGEST_STACK, [3])
            assert sum(pile.bag.count(Item.CASH) for pile in match.world.every(Pile)) == 800


def test_a_car_that_is_taken_while_its_owner_is_away_changes_hands_once(save):
    shutil.copy(SAMPLE, save)
    with Match(TOWN, save=save) as match:
        bob = match.join("bob", at=(50.5, 1.9))
        check_the_van(match.world).locked = False
        match.run(0.2)
        use(match, bob, "Enter")
    with Match(TOWN, save=save) as match:
        ann, bob = (match.world[match.join(name).character] for name in ("ann", "bob"))
        assert locks.car_of(match.world, ann) is None
        assert rockets([locks.car_of(match.world, bob)]) == [2]
        assert len(match.world.every(CityVehicle)) == 1


def test_a_driver_who_leaves_at_speed_leaves_a_car_that_stops_and_dozes():
    match = Match(flat())
    world, ann = match.world, match.join("ann")
    car = world[world.spawn("car", (0, 9), dozes=True)]
    world.seat(ann.character, car)
    locks.claim(world, world[ann.character], car)
    ann.input = Input(throttle=1)
    match.run(2)
    match.leave(ann)
    until(match, lambda: car.mode == "dormant", 12)


@pytest.mark.parametrize("how", ["leaving", "a crash"])
def test_dying_costs_a_player_their_things_however_they_go(save, tmp_path, how):
    with Match(flat(), save=save) as match:
        person = match.world[match.join("ann", at=(70, 0)).character]
        person.bag.add(Stack(Item.ROCKETS, 5))
        hurt(person, 100)
        crashed = match.server.checkpoints.back_up(tmp_path / "crashed").result()
    with Match(flat(), save=save if how == "leaving" else crashed) as match:
        person = match.world[match.join("ann").character]
        [pile] = match.world.every(Pile)
        assert (person.health, rockets([person, pile]), round(pile.position[0])) == (100, [5], 70)


def leave_a_car(match, name, at):
    world, player = match.world, match.join(name)
    car = world[world.spawn("car", at, dozes=True, paint=len(name))]
    locks.claim(world, world[player.character], car)
    match.leave(player)


def test_surplus_cars_and_those_in_a_lane_are_garaged_and_come_back_with_their_owners(monkeypatch):
    monkeypatch.setattr(cars, "GARAGE", replace(cars.GARAGE, most_parked=2))
    monkeypatch.setattr(cars, "PARKING", replace(parking.PARKING, tow_ticks=60))
    match = Match(flat(roads=(Road(((-100, 50), (100, 50))),)))
    places = {"a": (0, 20), "bb": (0, 48.5), "ccc": (0, 30)}
    for name, at in places.items():
        leave_a_car(match, name, at)
    assert [car.paint for car in match.world.every(CityVehicle)] in ([2, 3], [3, 2])
    match.run(2)
    assert [car.paint for car in match.world.every(CityVehicle)] == [3]
    for name, at in places.items():
        car = locks.car_of(match.world, match.world[match.join(name).character])
        assert (car.paint, car.position[:2]) == (len(name), pytest.approx(at, abs=0.01))
    assert len(match.world.every(CityVehicle)) == 3


def test_a_damaged_account_keeps_its_player_out_and_is_not_overwritten(save):
    shutil.copy(SAMPLE, save)
    with closing(sqlite3.connect(save)) as database, database:
        database.execute("""UPDATE entries SET value = replace(value, 'cash",900', 'gold",900')""")
    with Match(TOWN, save=save) as match:
        with pytest.raises(WingmirrorError, match="no item 'gold'"):
            match.join("ann")
        # A match lets the error out, where a real server drops the player and goes on.
        match.server.executor.is_torn = False
        match.players.clear()
        match.server.stop("")
    assert b'["gold",900' in save.read_bytes()


def test_a_recording_of_a_saved_city_verifies_and_lacks_those_who_never_came(save, tmp_path):
    shutil.copy(SAMPLE, save)
    with Match(TOWN, save=save) as match:
        hand(match, match.join("absentee"), Item.CASH, 777)
    with Match(TOWN, save=save) as match, Recorder(match.server, tmp_path / "it.wmr"):
        ann = match.join("ann")
        match.run(2)
        match.server.reset()
        match.leave(ann)
        check_ann(match, match.join("ann"))
    result = verify(opened((tmp_path / "it.wmr").read_bytes()), CITY)
    assert (result.how, result.ticks) == ("", match.world.tick)
    assert len(result.world.store._saved["players"]) == 1
