from wingmirror.mods import Mod
from wingmirror.mods.runner import ModRunner


def modded(seat, mod):
    ModRunner(seat.match.server, [mod], contain_faults=False)
    seat.run()
    return mod.players[0]


def test_what_a_mod_shows_is_on_the_screen(sit):
    seat = sit()
    player = modded(seat, mod := Mod("show"))
    mod.show_text("Get set")
    mod.show_objective("Tag", "Run away", until=mod.time + 65.3)
    mod.show_table("Scores", [(player, 12), ("bob", 7)], ("Who", "Points"))
    mod.show_marker("Base", (50, 0))
    mod.show_route([(0, 0), (500, 0)])
    seat.run()
    for text in "Get set", "Tag", "Run away", "1:05", "Scores", "Points", "12", "Base  50 m":
        assert text in seat.texts
    mod.hide()
    seat.run()
    assert not seat.says("Base")


def test_a_mods_command_is_in_the_menu_and_its_own_menu_answers(sit):
    seat, mod, bought = sit(), Mod("shop"), []
    options = {"Tea\t$2": None, "Cake\t$3": bought.append}
    mod.command("shop", menu="Shop")(lambda player: player.show_menu("Bakery", options))
    player = modded(seat, mod)
    for choose in lambda: seat.press("escape"), lambda: seat.click("Cake"):
        seat.press("escape")
        seat.click("Shop")
        seat.run()
        assert seat.says("Bakery")
        assert "$3" in seat.texts
        choose()
        assert not seat.ui.busy
        seat.run()
        assert not seat.ui.busy
    assert bought == [player]
