"""A client that is turned away for its version learns which side must upgrade."""

import pytest

from wingmirror import Level, WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.engine import Client
from wingmirror.engine.protocol import messages, versions
from wingmirror.engine.protocol.channel import Channel
from wingmirror.lab import Match


def told(goodbye):
    client = Client(CITY, Channel(stream_in=bytearray(messages.framed(goodbye))), "ann")
    client.update(0.0)
    return client.ended


def test_a_server_of_the_last_release_is_the_one_to_upgrade():
    old_words = "the server speaks protocol version 3 and this client version 4: install the same"
    assert told(messages.Goodbye(old_words)).endswith("version 4: the host must upgrade Wingmirror")


@pytest.mark.parametrize(
    ("release", "advice"),
    [
        ("0.9.0", "the host must upgrade Wingmirror"),
        ("0.11.0rc1", "you must upgrade Wingmirror"),
        ("0.10.0", "run the same version of the game on both"),
        ("\x1b[2J", "run the same version of the game on both"),
    ],
)
def test_when_the_games_differ_the_releases_decide(monkeypatch, release, advice):
    monkeypatch.setattr(versions, "own_release", lambda: "0.10.0")
    assert told(messages.Goodbye("the server runs another game", {}, release)).endswith(advice)


def test_a_server_of_another_game_names_its_release(monkeypatch):
    monkeypatch.setattr("wingmirror.engine.server.session.own_release", lambda: "999.0")
    monkeypatch.setattr("wingmirror.engine.client.handshake.game_fingerprint", lambda _: 1)
    with pytest.raises(WingmirrorError, match=r"it has Wingmirror 999\.0 .* you must upgrade"):
        Match(Level.flat()).join("ann")
