"""What the host can do to a city."""

from math import dist

import pytest
from stories import new_match, settle

from wingmirror import WingmirrorError
from wingmirror.chat import ChatState
from wingmirror.city.rules.combat.blasts import explode
from wingmirror.city.rules.players.hosting import Announce, Gather, SetPlayerDamage


def test_an_announcement_reaches_everyone_as_plain_text():
    match = new_match()
    ann = match.join("ann")
    match.server.act(Announce("Race\x1b at\neight"))
    for bad in (" ", "x" * 121):
        with pytest.raises(WingmirrorError, match="1 to 120"):
            match.server.act(Announce(bad))
    settle(match)
    assert list(ann.client.world.part(ChatState).lines) == [("", "Host: Race at eight")]


def test_with_player_damage_off_a_blast_kills_only_others_even_after_a_reset():
    match = new_match()
    ann = match.join("ann", at=(30, 0))
    match.server.act(SetPlayerDamage(on=False))
    match.server.reset()
    match.run(3.1)
    world = match.world
    player, other = world[ann.character], world[world.spawn("person", (30, 1))]
    explode(world, (30, 0.5, 1))
    assert (player.health, other.health) == (100, 0)
    match.server.act(SetPlayerDamage(on=True))
    explode(world, (30, 0.5, 1))
    assert player.health == 0


def test_gathering_brings_walkers_and_drivers_with_their_cars_and_passengers():
    match = new_match()
    world = match.world
    host, walker, driver, passenger, racer = (
        world[match.join(name, at=(100 * n, 0)).character] for n, name in enumerate("abcde")
    )
    car, lent = (world[world.spawn("car", (300, y))] for y in (100, 200))
    lent.is_lent = True
    for rider, vehicle in ((driver, car), (passenger, car), (racer, lent)):
        world.seat(rider, vehicle)
    moved = [match.server.act(Gather(number, host.id)) for number in list(world.players)]
    assert moved == [False, True, True, True, False]
    match.run(0.5)
    assert all(1 < dist(each.position, host.position) < 8 for each in (walker, car))
    assert (driver.carrier, passenger.carrier, host.health) == (car, car, 100)
