"""The manual's first mod and its test run as they stand, and its tables name what exists."""

import ast
import re
from pathlib import Path

import pytest

from wingmirror import mods
from wingmirror.mods.loading import SHIPPED, mod_file

PAGE = (Path(__file__).parents[2] / "docs" / "mods.md").read_text(encoding="utf-8")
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


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_mod_uses_public_names_only(name):
    for node in ast.walk(ast.parse(mod_file(name).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("wingmirror") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("wingmirror"):
            assert node.module == "wingmirror.mods"
            assert {alias.name for alias in node.names} <= set(mods.__all__)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
