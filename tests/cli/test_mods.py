"""`serve` with mods: a real server, a real client and the console."""

import time

import pytest
from arena import ARENA

from wingmirror import WingmirrorError
from wingmirror.chat import ChatState, Say
from wingmirror.city.game import CITY
from wingmirror.cli.mods import chosen_mods
from wingmirror.engine import connect
from wingmirror.ops.settings import load_settings

GIFT = """
from wingmirror.mods import Mod

mod = Mod("gift")

@mod.on_join
def gift(player):
    player.cash += 100
    player.tell(f"Welcome, {{player.name}}.")

@mod.command("car", permission="cars")
def car(player, model="coupe"):
    player.tell(f"{word} {{mod.spawn_vehicle(model, player).model}}, with ${{player.cash}}")
"""


@pytest.mark.slow
def test_the_console_reloads_a_mod_under_a_connected_player(shell, flat):
    gift = shell.folder / "gift.py"
    gift.write_text(GIFT.format(word="old"), encoding="utf-8")
    (shell.folder / "broken.py").write_text("1 / 0", encoding="utf-8")
    mods = ("--mod", "gift.py", "--mod", "broken.py", "--no-mod", "derby")
    server, invite = shell.serve("--level", flat, *mods, "--record", "it.wmr")
    shell.wait_for(server, "ZeroDivisionError")

    def hear(text):
        deadline = time.perf_counter() + 30
        while not any(text in line.text for line in guest.client.world.part(ChatState).lines):
            assert time.perf_counter() < deadline, f"it never said {text!r}"
            guest.poll()
            time.sleep(0.01)

    with connect(CITY, invite, "ann") as guest:
        while not guest.client.ready:
            guest.poll()
            guest.raise_if_ended()
        hear("Welcome, ann.")
        guest.client.request(Say("/help"))
        hear("Commands: /dealer /race.")
        with guest.kept_alive():
            shell.succeeds("console", "grant", "ann", "cars")
            gift.write_text(GIFT.format(word="new"), encoding="utf-8")
            shell.succeeds("console", "reload", "gift")
        guest.client.request(Say("/car van"))
        hear("new van, with $100")
    server.terminate()
    assert shell.finish(server)[0] == 0
    gift.unlink()
    shell.succeeds("replay", "it.wmr", "--verify")


def test_the_shipped_mods_are_on_by_default_and_only_in_the_city(tmp_path):
    assert [path.stem for path in chosen_mods(CITY, [], ["Derby"])] == ["races", "dealer"]
    assert chosen_mods(ARENA, [], []) is None
    for game, files, left_out, advice in (
        (CITY, [], ["race"], "Choose: races, derby, dealer"),
        (CITY, [tmp_path], [], "is not a file"),
        (ARENA, [__file__], [], "Mods are for the city"),
    ):
        with pytest.raises(WingmirrorError, match=advice):
            chosen_mods(game, files, left_out)


def test_a_settings_file_names_mods_beside_itself(tmp_path):
    (tmp_path / "server.toml").write_text('mods = "tag.py"\nno_mods = ["derby"]', encoding="utf-8")
    settings = load_settings(tmp_path / "server.toml")
    assert (settings.mods, settings.no_mods) == ((tmp_path / "tag.py",), ("derby",))
