import math

import pytest
from msgspec.structs import replace

from tests.stories import flat, new_match, steps
from wingmirror import Level
from wingmirror.bench.missions import play_missions
from wingmirror.city.bots.bot import Bot
from wingmirror.city.bots.driving import drive_to
from wingmirror.city.bots.missions import Attempt, play
from wingmirror.city.bots.script import ScriptRunner
from wingmirror.city.bots.walking import walk_to
from wingmirror.city.rules.buildings import security
from wingmirror.city.rules.buildings.fittings import site_names
from wingmirror.city.rules.items.bags import Bag, Item, Stack
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.lab import Match
from wingmirror.level import Building, Container, Door, Mission, Road, Spawn, Wall
from wingmirror.level.sites import furnish

SHED = Building(((10, -6), (24, -6), (24, 6), (10, 6)), height=5, hollow=True)
# The seed of a bot that starts with errands, and takes the first chance that it is offered.
KEEN = 5


def act(match, actors, until=None, seconds=40):
    for _ in steps(match, seconds):
        for actor in actors:
            actor.think()
        if until() if until else all(actor.is_done for actor in actors):
            return
    raise AssertionError(f"it did not happen within {seconds} s")


def errand(kind):
    return Mission(kind, Spawn((4, 6), -math.pi / 2), Spawn((10, 0)), (42, 0))


@pytest.mark.slow
def test_each_mission_is_finished_on_the_poor_link_in_a_small_city():
    city = Level.city(blocks=1)
    # Each starts by their contact, which saves a third of the time.
    posts = [mission.contact.at for mission in city.missions]
    city = replace(city, spawns=tuple(Spawn((x, y + 1.5)) for x, y in posts))
    results = play_missions(city, seed=0, crew=1, patience=150)
    assert {r.kind for r in results if r.seconds} == {"steal", "haul", "break_in"}


def test_a_mission_that_cannot_be_finished_is_reported_so():
    pen = Wall(((1, 3), (7, 3), (7, 9), (1, 9), (1, 3)), height=3)
    (result,) = play_missions(flat(missions=(errand("steal"),), walls=(pen,)), 0, 1, patience=3)
    assert result.seconds is None


@pytest.mark.parametrize("kind", ["steal", "haul"])
def test_two_friends_arrive_in_one_vehicle_and_are_both_paid(kind):
    match = new_match(missions=(errand(kind),))
    players = [match.join(name) for name in ("ann", "bob")]
    attempts = [Attempt(player.client, 0, 2, rank) for rank, player in enumerate(players)]
    act(match, [ScriptRunner(attempt.client, play(attempt)) for attempt in attempts])
    ann, bob = (match.world[player.character] for player in players)
    assert ann.carrier is bob.carrier is not None
    assert ann.bag.count(Item.CASH) == bob.bag.count(Item.CASH) > 0


def test_a_burglar_whom_the_alarm_foils_takes_the_job_again():
    town = furnish(flat(buildings=(replace(SHED, hollow=False),)))
    (job,) = town.missions
    job = replace(job, contact=Spawn((0, 6)), goal=(0, 6))
    match = Match(replace(town, missions=(job,)))
    world, attempt = match.world, Attempt(match.join("ann").client, 0)
    actors = [ScriptRunner(attempt.client, play(attempt))]
    act(match, actors, lambda: "terminal" in attempt.objective.text)
    site = world.part(site_names).index(job.site)
    security.raise_alarm(world, site, world[attempt.client.character])
    act(match, actors)
    assert attempt.is_done
    assert [failure.split(".")[0] for failure in attempt.failures] == ["The alarm went off"]


def test_a_walker_goes_round_cars_and_a_building_and_opens_the_door_at_its_back():
    match = new_match(buildings=(SHED,), doors=(Door((24, 0)),))
    cars = [match.world.spawn("car", (5, y), dozes=True) for y in (-1.9, 0, 1.9)]
    ann = match.join("ann")
    act(match, [ScriptRunner(ann.client, walk_to(ann.client, (14, 0)))], seconds=15)
    assert match.world[ann.character].position == pytest.approx((14, 0, 0.9), abs=0.6)
    assert all(match.world[car].position[0] == pytest.approx(5, abs=0.05) for car in cars)


def test_a_driver_goes_round_a_van_that_is_left_in_the_lane():
    match = new_match(roads=(Road(((-20, 0), (150, 0))),))
    ann, world = match.join("ann"), match.world
    car = world[world.spawn("car", (0, -1.75))]
    van = world[world.spawn("van", (30, -1.75), dozes=True)]
    world.seat(ann.character, car)
    match.run(0.5)
    act(match, [ScriptRunner(ann.client, drive_to(ann.client, (70, -12)))])
    assert math.dist(car.position[:2], (70, -12)) < 3
    assert van.position[:2] == pytest.approx((30, -1.75), abs=0.01)


def test_a_bot_passes_over_locked_and_burnt_cars():
    match = new_match()
    world, bot = match.world, Bot(match.join("bot").client, 0)
    world.spawn("car", (0, 2.5), dozes=True, locked=True)
    world.spawn("car", (0, -2.5), dozes=True, condition=Condition.BURNT)
    free = world.spawn("car", (9, 0), dozes=True)
    act(match, [bot], lambda: bot.driving, seconds=8)
    assert bot.client.controlled == free


def test_a_bot_loots_picks_up_shoots_and_picks_a_lock():
    chests = (Container((3, 3), math.pi, "weapons"), Container((3, -3), math.pi, "tools"))
    match = new_match(containers=chests)
    world, bot = match.world, Bot(match.join("bot").client, KEEN)
    person = world[bot.client.character]
    car = world[world.spawn("car", (-9, 0), dozes=True, locked=True)]
    passer = world[world.spawn("person", (0, 4))]
    drop_bag(world, Bag([Stack(Item.CASH, 7)]), passer)
    world.despawn(passer)
    match.run(0.5)
    act(match, [bot], lambda: bot.driving)
    assert person.bag.count(Item.CASH) == 7
    assert car.health < 100
    assert person.carrier is car


def test_a_bot_takes_a_mission_from_a_contact_that_it_sees():
    match = new_match(missions=(errand("haul"),))
    bot = Bot(match.join("bot").client, KEEN)
    match.run(0.5)
    act(match, [bot], lambda: match.world[bot.client.character].bag.count(Item.CASH))
    assert bot.distance > 25
