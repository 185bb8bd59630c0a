"""The start screen's pages, worked by keys, with no window."""

from pathlib import Path

import pytest

from wingmirror.engine.transport.invite import Invite
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.start.pages import Audience, HostChoice, Outfit, StartPages
from wingmirror.viewer.start.recent_servers import RecentServers

SECRET = "5e" * 16
INVITE = Invite("192.0.2.7", 26570, "a" * 64, SECRET)
RED, BLUE = (Outfit(name, *[(0, 0, 0, 1)] * 4) for name in ("Red", "Blue"))


class Player:
    def __init__(self, folder):
        self.folder, self.clipboard = folder, ""
        self.recent = RecentServers(folder / "recent.json", "city")
        self.pages = StartPages(
            "Wingmirror",
            "player0001",
            self.stored(),
            self.recent,
            outfits=(RED, BLUE),
            levels_folder=folder / "levels",
            port=26570,
        )

    def stored(self):
        return Preferences({}, self.folder / "settings.toml")

    @property
    def page(self):
        return self.pages.menu.build_page()

    def type(self, text):
        for character in text:
            self.pages.press("space" if character == " " else character)
            self.pages.type(character)

    def paste(self, text):
        self.clipboard = text
        self.pages.paste()

    def press_on(self, label, *buttons):
        for _ in range(12):
            page, cursor = self.pages.menu.state()
            if page.rows(cursor.column)[cursor.row].label == label:
                for button in buttons:
                    self.pages.press(button)
                return
            self.pages.press("arrow_down")
        raise AssertionError(f"there is no {label!r} on {self.page}")


@pytest.fixture
def player(tmp_path, monkeypatch):
    player = Player(tmp_path)
    monkeypatch.setattr("wingmirror.viewer.clipboard.paste", lambda: player.clipboard)
    return player


def test_a_name_is_typed_over_the_made_up_one_wherever_the_cursor_is(player):
    player.press_on("Play alone")
    player.type("sw adx\b \u0141")
    assert player.pages.choice is None
    player.press_on("Play alone", "enter")
    assert player.pages.choice == HostChoice(Audience.NOBODY)
    assert player.stored().settings.name == "sw ad \u0141"


def test_nothing_starts_without_a_name(player):
    player.type("\b")
    player.paste(str(INVITE))
    player.pages.press("enter")
    assert player.pages.choice is None
    assert player.pages.is_on_main_page
    assert "name cannot be used" in player.page.text


def test_looks_are_remembered(player):
    assert player.pages.outfit is None
    player.press_on("Looks", "arrow_left")
    assert Player(player.folder).pages.outfit == BLUE


def test_an_invite_is_found_in_a_pasted_message_and_its_secret_is_never_shown(player):
    player.paste(f"come and drive:\r\n<{str(INVITE)[:76]}\r\n{str(INVITE)[76:]}>. See you!")
    [field] = player.pages.fields().values()
    assert field.shown_as(field.text).startswith("192.0.2.7:26570/")
    for text in (field.text, field.text[1:], field.text[-40:]):
        assert SECRET[:8] not in field.shown_as(text)
    player.pages.press("enter")
    assert player.pages.choice == INVITE
    assert player.pages.name.text == "player0001"


@pytest.mark.parametrize(
    ("text", "why"),
    [(str(INVITE)[:50], "fingerprint"), ("hello", "not a valid invite"), ("", "holds no text")],
)
def test_a_paste_that_fails_says_why_at_once(player, text, why):
    player.press_on("Join a friend", "enter")
    player.paste(text)
    assert why in player.page.text
    player.pages.press("enter")
    assert "First copy the invite" in player.page.text
    assert player.pages.choice is None


def test_a_failed_join_says_why_and_can_be_tried_again(player):
    player.pages.show_failure(INVITE, "the server is full")
    assert player.page.text == "The server is full."
    player.press_on("Try again", "enter")
    assert player.pages.choice == INVITE


def test_a_recent_server_is_joined_or_forgotten(player):
    player.recent.remember(INVITE)
    player.press_on("Join a friend", "enter")
    player.press_on("192.0.2.7:26570", "enter")
    assert player.pages.choice == INVITE
    player.press_on("192.0.2.7:26570", "arrow_right", "enter")
    assert not player.recent.servers


def test_hosting_is_private_and_for_the_own_network_unless_more_is_chosen(player):
    (player.folder / "levels").mkdir()
    (town := player.folder / "levels" / "town.json").touch()
    player.press_on("Host a game", "enter")
    player.press_on("Host", "enter")
    assert player.pages.choice == HostChoice(Audience.NETWORK, None, 26570, None, public=False)

    player.press_on("Who can reach it", "arrow_right")
    player.press_on("Who may join", "enter")
    player.press_on("Level", "arrow_right")
    player.press_on("Port")
    player.type("70000")
    player.press_on("Host", "enter")
    assert "1 to 65535" in player.page.text
    player.type("\b")
    player.press_on("Host", "enter")
    assert player.pages.choice == HostChoice(Audience.INTERNET, town, 7000, None, public=True)


@pytest.mark.parametrize("copied", [lambda path: f'"{path}"', Path.as_uri], ids=["quoted", "URL"])
def test_a_host_can_give_its_own_address_and_any_level_file(player, copied):
    player.press_on("Host a game", "enter")
    player.press_on("Who can reach it", "arrow_right", "arrow_right")
    player.press_on("Address")
    player.type("city.example.org")
    player.press_on("Level", "arrow_left")
    player.press_on("File")
    player.paste(copied(player.folder / "my town.json"))
    player.pages.press("enter")
    level = player.folder / "my town.json"
    assert player.pages.choice == HostChoice(Audience.FORWARDED, level, 26570, "city.example.org")
