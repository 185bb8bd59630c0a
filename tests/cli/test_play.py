from dataclasses import replace

import pytest
from arena import ARENA

from wingmirror import Input, Level
from wingmirror.city.game import CITY
from wingmirror.city.presentation.reuse import with_city_looks
from wingmirror.cli.play import preload
from wingmirror.cli.windows import preferences_for


def test_a_preloaded_level_is_reused_and_any_other_is_loaded_as_usual():
    small, large = (CITY.levels.pack(Level.flat(size)) for size in (100, 200))
    worlds = []
    levels = preload(CITY, small, worlds.append).levels
    [world] = worlds
    assert levels.unpack(small) is world.level
    assert levels.geometry(world.level) is levels.geometry(world.level)
    assert levels.unpack(large) == Level.flat(200)
    assert levels.geometry(levels.unpack(large)) is not levels.geometry(world.level)


def test_a_game_with_the_citys_input_has_the_keys_that_the_player_chose_for_the_city(
    tmp_path, monkeypatch
):
    pytest.importorskip("tomlkit", reason="the view extra is not installed")
    monkeypatch.setenv("WINGMIRROR_HOME", str(tmp_path))
    preferences_for(CITY).bind("sprint", "z")
    borrower = with_city_looks(replace(ARENA, input=Input))
    assert preferences_for(borrower).bindings["sprint"] == ("z", "pad_b")
    assert "sprint" not in preferences_for(with_city_looks(ARENA)).bindings
