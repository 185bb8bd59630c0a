import math
from itertools import combinations

import pytest

from wingmirror.chat import ChatState, Say
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.messages import Notice
from wingmirror.level.format import Container, Mission, Spawn

INVITE = "wingmirror://192.0.2.1:26570/fingerprint/secret"


def test_a_typed_line_is_sent_without_the_key_that_opened_the_chat(sit):
    seat = sit()
    bob = seat.match.join("bob")
    seat.ui.press("t")
    for character in "tto Zoëx\b":
        seat.ui.type(character)
    assert seat.ui.press("w"), "typing must not also walk"
    seat.press("backspace", "enter")
    seat.run()
    assert bob.client.world.part(ChatState).lines[-1] == ("ann", "to Zoë")
    assert seat.says("ann to Zoë")
    assert not seat.ui.busy
    seat.run(13)
    assert not seat.says("Zoë")


def test_the_chat_box_takes_no_more_than_the_server_does(sit):
    seat = sit()
    seat.press("enter")
    seat.ui.type("я" * 500)
    seat.press("enter")
    seat.run()
    assert seat.client.world.part(ChatState).lines[-1] == ("ann", "я" * 120)


def test_panda3ds_escapes_never_reach_it_from_a_server(sit):
    seat = sit()
    seat.world.send(Notice("a\1big\1b\2c\5image\5d"))
    seat.run()
    assert "a big b c image d" in seat.texts


def test_the_list_of_players_shows_while_its_key_is_held(sit):
    seat = sit()
    seat.match.join("bob", at=(-40, 0))
    seat.ui.press("tab")
    seat.run()
    assert seat.says("2 players Kills / deaths / jobs you   0 / 0 / 0 ann 40 m   0 / 0 / 0 bob")
    assert not seat.ui.busy
    seat.ui.release("tab")
    seat.run(0)
    assert not seat.says("2 players")


def test_the_menu_goes_to_a_friend(sit):
    seat = sit()
    bob = seat.match.join("bob", at=(-80, 0))
    seat.run()
    seat.press("pad_start", "pad_down", "pad_down", "pad_a", "pad_a")
    seat.run()
    assert math.dist(seat.character.position, seat.world[bob.character].position) < 2
    assert not seat.ui.busy


def test_without_a_clipboard_the_invite_goes_to_the_terminal_and_is_never_drawn(sit, monkeypatch):
    monkeypatch.setattr("wingmirror.viewer.clipboard.copy", lambda _: False)
    seat, printed = sit(), []
    seat.ui.menus.invite, seat.ui.menus.say = INVITE, printed.append
    seat.press("escape")
    seat.click("Copy the invite")
    assert printed == [INVITE]
    assert seat.says("in the terminal")
    assert not seat.says("secret")


def test_a_player_who_is_alone_is_told_how_to_let_friends_in(sit):
    seat = sit()
    seat.press("escape", "s", "enter")
    assert seat.says("wingmirror play --host 0.0.0.0")


def test_the_input_delay_is_set_in_the_menu_and_takes_effect_at_once(sit):
    seat = sit()
    seat.press("escape")
    seat.click("Settings")
    seat.press(*["s"] * 9, "d", "d", "d")
    assert seat.says("50 ms")
    assert seat.client.input_delay_ticks == 3


def test_settings_are_changed_and_a_key_is_bound_in_the_menu(sit):
    seat = sit()
    seat.press("escape")
    seat.click("Settings")
    seat.press("s", "a", "a")
    assert seat.preferences.settings.sound.volume == 0.6
    seat.click("Keys and buttons")
    assert seat.says("No gamepad is plugged in.")
    seat.click("Inventory")
    seat.press("escape")
    seat.click("Inventory")
    seat.press("s", "escape", "escape", "escape", "s")
    assert seat.says("Your pockets are empty.")
    assert seat.preferences.bindings["back"] == ("arrow_down",)


def test_a_silent_server_is_shown_as_reconnecting(sit, monkeypatch):
    seat = sit()
    assert not seat.says("Reconnecting")
    monkeypatch.setattr(type(seat.client), "reconnecting", True)
    seat.run()
    assert seat.says("Reconnecting")


def assert_legible(seat, layers):
    """All words are inside the window, and none is over another."""
    ui_root = seat.ui.ui_root
    words = [each for layer in layers if layer.canvas for each in layer.canvas.words]
    # The map's N is placed by its layer.
    boxes = [(w.x, w.y - w.size / 2, w.x + w.width, w.y + w.size / 2, w.text) for w in words if w.y]
    assert boxes
    for left, top, right, bottom, text in boxes:
        assert 0 <= left < right <= ui_root.width, text
        assert 0 <= top < bottom <= ui_root.height, text
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] + 1 or b[2] <= a[0] + 1 or a[3] <= b[1] or b[3] <= a[1], (a, b)


@pytest.mark.parametrize("size", [(320, 240), (240, 480), (900, 200), (800, 600), (2560, 1080)])
def test_every_screen_fits_a_window_of_any_shape(sit, size):
    job = Mission("haul", Spawn((1.2, 0), math.pi), Spawn((0, 30)), (0, -80))
    chest = Container((0, -9), math.pi / 2, "tools")
    seat = sit(size, credit="© " + "Mappers " * 30, missions=(job,), containers=(chest,))
    seat.preferences.change("window", scale=2.0 if size == (800, 600) else 1.0)
    for item in list(Item)[1:]:
        seat.character.bag.add(Stack(item, 999_999))
    bob = seat.match.join("W" * 32, at=(-50, 0))
    layers = seat.ui.ui_root.layers
    page = [seat.ui._page_layer]

    seat.use()
    assert_legible(seat, page)
    seat.press("enter", "q")
    seat.run()
    for text in ("W" * 120, "word " * 24):
        bob.client.request(Say(text))
    seat.world.teleport(seat.character, (0, -8))
    seat.run()
    for key in ("t", "escape", "f3"):
        seat.press(key)
        assert_legible(seat, layers)
    seat.use()
    for key in (
        "s",
        "escape f1",
        "escape i",
        "escape escape",
        "s s enter",
        "escape s enter",
        "escape escape s s s s enter",
        "escape escape w w enter",
        "enter",
    ):
        seat.press(*key.split())
        assert_legible(seat, page)
    assert "Defaults" in seat.texts
    seat.ui.menus.end("why " * 150)
    seat.run(0)
    assert_legible(seat, page)
