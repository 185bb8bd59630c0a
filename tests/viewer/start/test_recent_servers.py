from dataclasses import replace
from pathlib import Path

import pytest
from processes import is_private

from wingmirror.engine.transport.invite import Invite
from wingmirror.viewer.start.recent_servers import KEPT_PER_GAME, RecentServers

SAMPLE = (Path(__file__).parent / "samples" / "recent-v1.json").read_text("utf-8")


def invite(number):
    return Invite(f"192.0.2.{number}", 26570, f"{number:064x}", "5e" * 16)


def hosts(path, game="city"):
    return [Invite.parse(each.invite).host for each in RecentServers(path, game).servers]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "recent.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_and_each_game_keeps_its_own_servers(path, encoding):
    path.parent.mkdir()
    path.write_text(SAMPLE, encoding)
    recent = RecentServers(path, "city")
    assert is_private(path)
    recent.remember(invite(1))
    assert hosts(path) == ["192.0.2.1", "city.example.org"]
    assert hosts(path, "football") == ["2001:db8::7"]
    assert "5e5e" not in repr(recent.servers)


def test_the_latest_servers_are_kept_privately_even_by_two_windows(path):
    windows = RecentServers(path, "city"), RecentServers(path, "city")
    for number in range(12):
        windows[number % 2].remember(invite(number))
    assert hosts(path) == [f"192.0.2.{11 - age}" for age in range(KEPT_PER_GAME)]
    assert is_private(path)


def test_a_new_invite_to_a_server_replaces_its_old_one_and_can_be_forgotten(path):
    recent = RecentServers(path, "city")
    recent.remember(invite(1))
    recent.remember(moved := replace(invite(1), host="192.0.2.99", secret="ab" * 16))
    assert [each.invite for each in recent.servers] == [str(moved)]
    recent.forget(moved)
    assert "abab" not in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (SAMPLE[:200], "damaged"),
        (SAMPLE.replace("26570", "0"), "damaged"),
        ('{"version": 2, "servers": {}}', "later Wingmirror"),
    ],
)
def test_a_file_that_cannot_be_read_is_reported_and_left_alone(path, text, why):
    path.parent.mkdir()
    path.write_text(text, "utf-8")
    recent = RecentServers(path, "city")
    recent.remember(invite(1))
    assert why in recent.problem
    assert path.read_text("utf-8") == text
