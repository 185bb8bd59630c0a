"""The manual's first mod and its test run as they stand, and its tables name what exists."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest
from arena import ARENA
from stories import flat, until

from wingmirror import Input, mods
from wingmirror.lab import Match
from wingmirror.mods.loading import SHIPPED, mod_file

ROOT = Path(__file__).parents[2]
TAG = ROOT / "examples" / "tag.py"
PAGE = (ROOT / "docs" / "mods.md").read_text(encoding="utf-8")
FIRST_MOD, ITS_TEST, *_ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_first_mod_has_twenty_lines_and_passes_its_test(tmp_path, monkeypatch):
    assert len(FIRST_MOD.splitlines()) <= 20
    monkeypatch.chdir(tmp_path)
    Path("treasure.py").write_text(FIRST_MOD, encoding="utf-8")
    names = {}
    exec(ITS_TEST, names)
    names["test_the_finder_is_paid"]()


@pytest.mark.parametrize("cls", [mods.Mod, mods.Player, mods.Vehicle, mods.Route, mods.Lobby])
def test_every_public_member_is_in_the_manual(cls):
    members = {name for name in dir(cls) if not name.startswith("_")}
    assert members - set(re.findall(r"`(?:@mod\.)?(\w+)", PAGE)) == set()


def test_tag_has_sixty_lines_and_its_leaderboard_outlasts_a_reload_and_a_restart(tmp_path):
    assert len(TAG.read_text(encoding="utf-8").splitlines()) <= 60
    with Match(flat(), mods=[TAG], save=tmp_path / "save") as match:
        ann, bob = match.join("ann", at=(0, 0)), match.join("bob", at=(9, 0))
        for player in ann, bob:
            player.say("/tag")
            match.run(0.1)
        ann.input = Input(move_x=1)
        until(match, lambda: bob.screen.objectives == {"Tag": "bob is it."}, 5)
        match.mods.reload("tag")
    with Match(flat(), mods=[TAG], save=tmp_path / "save") as match:
        cy = match.join("cy")
        until(match, lambda: cy.screen.tables == {"Most tags": [("ann", "1")]}, 1)


def test_the_pages_store_counts_visits_across_a_restart(tmp_path):
    page, names = (ROOT / "docs" / "saves.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    for visits in 1, 2:
        game = replace(ARENA, joined=names["joined"])
        with Match(game=game, save=tmp_path / "save") as match:
            match.join("ann")
            assert list(match.world.store.table("visits").values()) == [visits]


@pytest.mark.parametrize("name", [*SHIPPED, TAG], ids=lambda name: Path(name).stem)
def test_a_shipped_mod_uses_public_names_only(name):
    for node in ast.walk(ast.parse(mod_file(name).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("wingmirror") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("wingmirror"):
            assert node.module == "wingmirror.mods"
            assert {alias.name for alias in node.names} <= set(mods.__all__)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
