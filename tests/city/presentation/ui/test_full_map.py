"""The full map and its waypoint, and the rest of what is around a player."""

from math import dist

import pytest
from stories import hand

from wingmirror.city.presentation.outfits import LOOKS
from wingmirror.city.presentation.ui.full_map import FullMap
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.city.rules.people.person import OUTFITS
from wingmirror.level import Level
from wingmirror.level.format import Road

WIDE = {"terrain": Level.flat(1000).terrain}
CORNERS = ((-20, 2), (300, 2), (300, 300), (-20, 300))
RING = tuple(Road((a, b)) for a, b in zip(CORNERS, CORNERS[1:] + CORNERS[:1], strict=True))


def place_of(seat, text):
    [words] = [each for each in seat.words if each.text == text]
    return words.x - 14, words.y


def route_of(seat):
    waypoint = seat.ui.plugin(FullMap).waypoint
    seat.run(0)
    waypoint._thread.submit(int).result()
    seat.run(0)
    return waypoint.route


def test_the_map_names_far_players_where_they_are_and_follows_them(sit):
    seat = sit(**WIDE)
    bob = seat.match.join("bob", at=(400, -300))
    seat.press("m")
    for at in ((400, -300), (-350, 200)):
        seat.world.teleport(bob.character, at)
        for _ in range(3):
            seat.run(0.4)
        assert seat.ui.menu.to_level(*place_of(seat, "bob")) == pytest.approx(at, abs=3)
    assert seat.ui.menu.to_level(*place_of(seat, "ann")) == pytest.approx((0, 0), abs=3)
    seat.press("m")
    assert not seat.ui.busy
    assert "bob" not in seat.texts


def test_a_click_sets_a_waypoint_whose_route_keeps_to_the_roads_until_it_is_reached(sit):
    seat = sit(roads=RING, **WIDE)
    seat.press("m")
    view = seat.ui.menu
    seat.ui.point(*view.to_screen((310, 200)))
    seat.press("wheel_up", "wheel_up", "mouse1", "escape")
    route = route_of(seat)
    assert dist(route[-1], (310, 200)) < 3
    assert min(dist(point, (300, 2)) for point in route) < 15
    assert seat.says("500 m")
    # Further along, what is behind has gone. Far off it, there is another.
    seat.world.teleport(seat.character, (30, 0))
    seat.run(0.2)
    assert dist(route_of(seat)[0], (30, 0)) < 3
    seat.world.teleport(seat.character, (150, 303))
    seat.run(0.2)
    assert dist(route_of(seat)[0], (150, 303)) < 3
    seat.world.teleport(seat.character, (305, 200))
    seat.run(0.2)
    assert route_of(seat) == []


def test_the_screen_shows_cash_who_killed_whom_and_the_scores(sit):
    seat = sit()
    bob = seat.match.join("bob", at=(10, 0))
    assert seat.says("$0")
    hand(seat.match, seat.player, Item.CASH, 1250)
    hurt(seat.character, 100, Cause.SHOT, seat.world[bob.character])
    seat.run()
    assert seat.says("+1,250   $1,250")
    assert seat.says("bob shot ann")
    seat.ui.press("tab")
    seat.run(0)
    assert seat.says("Kills / deaths / jobs 10 m   1 / 0 / 0 bob you   0 / 1 / 0 ann")


def test_a_player_chooses_their_looks_from_the_menu(sit):
    seat = sit()
    seat.press("escape")
    seat.click("Change your looks")
    seat.press("a", "a")
    assert seat.says(LOOKS[OUTFITS - 2])
    seat.press("enter")
    seat.run()
    assert (seat.character.outfit, seat.ui.busy) == (OUTFITS - 2, False)


def test_a_driver_looks_behind_while_the_key_is_held_and_recovers_the_car_with_another(sit):
    seat = sit()
    car = seat.world[seat.world.spawn("car", (9, 0))]
    seat.world.seat(seat.character, car)
    seat.run()
    for change, way in ((seat.ui.controls.press, -1), (seat.ui.controls.release, 1)):
        change("c")
        seat.run(0)
        seat.run(0)
        view = seat.renderer.rendered.view
        assert (view.forward[0] * way > 0.9, (9 - view.eye[0]) * way > 0) == (True, True)
    seat.press("r")
    seat.run()
    assert dist(car.position[:2], (9, 0)) > 2
