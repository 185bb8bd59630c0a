import shutil
from pathlib import Path

import pytest
from processes import IS_WINDOWS

from wingmirror import WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.city.presentation.declaration import PRESENTATION
from wingmirror.presentation import Action
from wingmirror.viewer.settings import (
    GamepadSettings,
    MouseSettings,
    Preferences,
    WindowSettings,
    game_settings_path,
    settings_path,
)

ACTIONS = PRESENTATION.actions_for(CITY)
SAMPLE = Path(__file__).parent / "samples" / "settings_version_1.toml"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path / "settings.toml"))


def test_a_file_of_version_1_opens_whole():
    preferences = Preferences(ACTIONS, SAMPLE)
    settings, bindings = preferences.settings, preferences.bindings
    assert (settings.name, settings.sound.volume) == ("Zoë", 0.5)
    assert settings.window == WindowSettings(1600, 900, False, 1.2, "mph", False)
    assert (settings.mouse, settings.gamepad) == (
        MouseSettings(1.5, True),
        GamepadSettings(0.8, False, 0.25),
    )
    assert (bindings["use"], bindings["jump"], bindings["chat"]) == (("f", "pad_y"), ("space",), ())
    assert bindings["inventory"] == ("i",), "a usual button gives way to a chosen one"


@pytest.mark.skipif(IS_WINDOWS, reason="Windows has no XDG folders")
def test_the_file_is_in_the_users_config_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("WINGMIRROR_HOME")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert settings_path() == tmp_path / "wingmirror" / "settings.toml"


def test_the_first_change_writes_every_setting_for_a_person_to_edit(tmp_path):
    first = Preferences(ACTIONS, tmp_path / "new" / "settings.toml")
    first.change("sound", volume=0.3)
    again = Preferences(ACTIONS, first.path)
    assert (again.settings.sound.volume, again.bindings) == (0.3, first.bindings)
    assert all(f"\n{key} = " in first.path.read_text() for key in ("version", "scale", *ACTIONS))


def test_a_change_keeps_comments_and_edits_made_meanwhile(path):
    preferences = Preferences(ACTIONS, path)
    edited = (
        path.read_text("utf-8").replace("1600", "800").replace("[sound]\nvolume", "[Sound]\nVolume")
    )
    path.write_text(edited, encoding="utf-16", newline="\r\n")
    preferences.change("sound", volume=0.1)
    assert path.read_text("utf-8") == edited.replace("0.5  #", "0.1  #")


def test_a_file_that_was_broken_meanwhile_is_not_written_over(path):
    preferences = Preferences(ACTIONS, path)
    path.write_text("[sound]\nvolume = 11\n")
    preferences.change("mouse", invert=False)
    assert path.read_text() == "[sound]\nvolume = 11\n"
    assert "line 2" in preferences.problem
    assert not preferences.settings.mouse.invert


def test_a_change_that_cannot_be_saved_still_holds_and_says_why(path):
    preferences = Preferences(ACTIONS, path / "settings.toml")
    preferences.change("sound", volume=0.1)
    assert preferences.settings.sound.volume == 0.1
    assert "WINGMIRROR_HOME" in preferences.problem


def test_a_button_that_is_bound_is_taken_from_its_old_action(path):
    Preferences(ACTIONS, path).bind("use", "w")
    bindings = Preferences(ACTIONS, path).bindings
    assert (bindings["use"], bindings["forward"]) == (("w", "pad_y"), ("arrow_up",))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "[keys]\njump = 'spce'",
            "line 2: `jump` cannot be bound to 'spce': did you mean `space`?",
        ),
        ("[keys]\nforward = 'Up'", "did you mean `arrow_up`?"),
        ("[keys]\nuse = 'escape'", "`use` cannot be bound to 'escape'"),
        ("[keys]\nuse = 'f'\njump = 'F'", "line 3: 'f' is bound to both `jump` and `use`"),
        ("[keys]\nforwards = 'w'", "did you mean `forward`?"),
        ("[window]\nunits = 'knots'", "give one of 'km/h', 'mph'"),
        (f"name = '{'a' * 40}'", "give 1 to 32 printable characters"),
        ("version = 2", "upgrade Wingmirror"),
    ],
)
def test_a_mistake_is_named_with_its_fix(path, text, said):
    path.write_text(text)
    with pytest.raises(WingmirrorError) as caught:
        Preferences(ACTIONS, path)
    assert said in str(caught.value)


OWN = {"fire": Action("Fire", "f"), "jump": Action("Jump", "space")}


def test_each_game_keeps_its_own_keys_and_shares_the_rest_of_a_released_file(path):
    before, own = path.read_text(), path.with_name("game-own.toml")
    Preferences(OWN, path, own).bind("fire", "k")
    again = Preferences(OWN, path, own)
    assert again.bindings == {"fire": ("k",), "jump": ("space",)}
    assert (again.settings.name, path.read_text()) == ("Zoë", before)
    again.change("sound", volume=0.2)
    assert Preferences(ACTIONS, path).bindings["use"] == ("f", "pad_y")
    assert [again.take_first_help(), Preferences(OWN, path, own).take_first_help()] == [True, False]


def test_a_game_that_has_changed_its_actions_still_starts_and_has_its_new_defaults(tmp_path):
    paths = tmp_path / "settings.toml", SAMPLE.with_name("game_version_1.toml")
    assert Preferences(OWN, *paths).bindings == {"fire": ("k", "pad_y"), "jump": ("space",)}
    changed = Preferences({"jump": Action("Jump", "j")}, *paths)
    assert changed.bindings == {"jump": ("j",)}
    assert "no action 'fire'" in changed.problem


def test_settings_that_another_game_wrote_first_leave_the_city_its_keys(tmp_path):
    path = tmp_path / "settings.toml"
    Preferences(OWN, path, tmp_path / "own.toml").change("graphics", shadows="off")
    city = Preferences(ACTIONS, path)
    assert (city.settings.graphics.shadows, city.bindings["jump"]) == ("off", ("space", "pad_a"))


def test_the_defaults_can_be_restored(path):
    Preferences(ACTIONS, path).restore_keys()
    assert Preferences(ACTIONS, path).bindings == Preferences(ACTIONS).bindings


def test_no_name_of_a_game_leads_out_of_the_folder_or_to_anothers_file():
    paths = {game_settings_path(name) for name in ("../x", "___x", "a b", "A b", "é" * 300)}
    assert len(paths) == 5
    assert {path.parent for path in paths} == {settings_path().parent}
