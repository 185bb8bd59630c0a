from mod_stories import modded
from stories import steps, until

from wingmirror.city.rules.modding.inbox import Pick
from wingmirror.city.rules.modding.screen import Screen
from wingmirror.lab import Link
from wingmirror.mods import Mod


def test_all_that_is_shown_arrives_on_a_poor_link_and_later_for_a_newcomer():
    match, ann, player = modded(mod := Mod("show"), link=Link(150, 20, 0.05))
    mod.show_objective("Run", "To the hills", until=mod.time + 9)
    mod.show_table("Scores", [(player, n) for n in range(30)], ("Who", "Points"))
    mod.show_marker("home", (5, 6, 99), label="Home", colour="#102030")
    mod.show_route([(0, 0), (50, 0), (100, 0), (100, 20)])
    mod.show_text("For all", None)
    player.show_text("Only\x1b[2J\nann " + "é" * 500, 1.5)
    match.run(1)
    bob = match.join("bob")
    match.run(0.2)
    for screen in ann.screen, bob.screen:
        assert screen.objectives == {"Run": "To the hills"}
        assert screen.tables == {"Scores": [("ann", str(n)) for n in range(16)]}
        assert screen.markers == {"Home": (5, 6)}
        assert screen.route == [(0, 0), (100, 0), (100, 20)]
    assert ann.screen.texts == ["Only [2J ann " + "é" * 66 + "…"]
    assert bob.screen.texts == ["For all"]
    until(match, lambda: ann.screen.texts == ["For all"], 2)
    mod.hide("home", "table")
    until(match, lambda: not (ann.screen.markers or ann.screen.tables), 2)
    assert ann.screen.objectives


def test_a_mod_that_shows_too_much_cannot_bury_a_client():
    match, ann, _ = modded(mod := Mod("loud"))
    ann.link.cut(1.5)
    for step in steps(match, 2):
        mod.show_table("Count", [(step, n) for n in range(16)])
        for _ in range(50):
            mod.tell(step)
        assert ann.backlog.messages < 100
    until(match, lambda: ann.screen.tables["Count"][15] == ("119", "15"), 2)
    assert ann.screen.chat[-1] == "119"
    version = ann.client.world.part(Screen).version
    for _ in steps(match, 0.3):
        mod.show_table("Count", [(119, n) for n in range(16)])
    assert ann.client.world.part(Screen).version == version


def test_a_marker_follows_a_player_out_of_sight_and_goes_with_them():
    match, ann, bob, _, quarry = modded(mod := Mod("hunt"), names=("ann", "bob"))
    mod.show_marker("it", quarry)
    quarry.move_to((400, 0))
    until(match, lambda: ann.screen.markers.get("it") == (400, 0), 1)
    match.leave(bob)
    until(match, lambda: not ann.screen.markers, 1)


def test_a_menu_takes_one_choice_and_only_from_its_own_player():
    match, ann, bob, player, _ = modded(Mod("shop"), names=("ann", "bob"))
    bought = []
    player.show_menu("Old", {"Tea": lambda _: bought.append("stale")})
    until(match, lambda: ann.screen.menu == "Old")
    ann.choose("Tea")
    player.show_menu("Shop", {"Nothing": None, "Tea\t$2": bought.append})
    until(match, lambda: ann.screen.menu == "Shop")
    assert ann.screen.options == ["Nothing", "Tea $2"]
    bob.client.request(Pick(ann.client.world.part(Screen).menu.slot, 1))
    match.run(0.2)
    assert bought == []
    ann.choose("Tea")
    ann.choose("Tea")
    until(match, lambda: ann.screen.menu is None)
    assert bought == [player]
    player.show_menu("Shop", {"Tea": bought.append})
    until(match, lambda: ann.screen.menu)
    ann.client.request(Pick(ann.client.world.part(Screen).menu.slot, -1))
    until(match, lambda: ann.screen.menu is None)
    assert bought == [player]
