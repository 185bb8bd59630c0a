"""The host's menu, with the server's end of it in the same process."""

from concurrent.futures import Future
from math import dist
from types import SimpleNamespace

import pytest

from wingmirror import WingmirrorError
from wingmirror.chat import ChatState
from wingmirror.city.game import CITY
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.cli.host_controls import HostControls
from wingmirror.engine import Host
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.reader import Recording
from wingmirror.engine.recording.verify import verify
from wingmirror.engine.transport.invite import Invite
from wingmirror.viewer.ui.host_menu import HostMenu


@pytest.fixture
def router():
    return SimpleNamespace(public_address="192.0.2.1", public_port=1, problem=None)


@pytest.fixture
def seat(sit, router):
    seat = sit()
    invite = Invite("127.0.0.1", 1, "0" * 64, "")
    host = Host(seat.match.server, SimpleNamespace(address=("", 1)), invite, invite, None, router)
    controls = HostControls(host)

    def ask(request):
        answer = Future()
        answer.set_result(controls.answer(request))
        return answer

    seat.ui.plugins.append(HostMenu(seat.ui, ask))
    return seat


def choose(seat, *labels):
    seat.ui.menus.close_all()
    seat.renderer.update(seat.client, 1)
    seat.run(0)
    seat.press("escape")
    for label in labels:
        seat.click(label)
    seat.run(0.1)


def test_the_host_kicks_bans_and_lifts_a_ban_but_cannot_ban_themselves(seat):
    bob = seat.match.join("bob")
    choose(seat, "Host", "Kick or ban", "bob", "Kick")
    assert "the host removed you" in bob.client.ended
    seat.match.players.remove(bob)
    bob = seat.match.join("bob")
    choose(seat, "Host", "Kick or ban", "bob", "Ban")
    with pytest.raises(WingmirrorError, match="banned"):
        seat.match.join("bob", identity="bob")
    choose(seat, "Host", "Lift a ban", "bob")
    seat.match.join("bob", identity="bob")
    seat.match.join("twin", identity="ann")
    choose(seat, "Host", "Kick or ban", "twin", "Ban")
    assert seat.says("another window of your own")
    assert seat.client.ended is None


def test_the_host_learns_of_a_lost_port_and_copies_the_invite_of_a_new_address(seat, router):
    seat.ui.menus.invite = f"wingmirror://192.0.2.1:1/{'0' * 64}"
    choose(seat)
    assert not seat.says("friends")
    router.problem = "No router answered."
    choose(seat, "Resume")
    assert seat.says("has not renewed the port")
    router.problem, router.public_address = None, "192.0.2.9"
    choose(seat, "Resume")
    assert Invite.parse(seat.ui.menus.invite).host == "192.0.2.9"
    assert seat.says("Send your friends the invite again")
    assert not seat.says("has not renewed the port")


def test_the_host_gathers_announces_and_switches_damage_off(seat):
    bob = seat.match.join("bob", at=(80, 0))
    choose(seat, "Host", "Gather everyone")
    assert dist(seat.world[bob.character].position, seat.character.position) < 3
    choose(seat, "Host", "Announce")
    seat.ui.type("Pizza!")
    seat.press("enter")
    seat.run(0.1)
    assert bob.client.world.part(ChatState).lines[-1] == ("", "Host: Pizza!")
    assert "Pizza!" in seat.texts
    choose(seat, "Host", "Player damage")
    hurt(seat.character, 50)
    assert (seat.character.health, seat.says("Off Player damage")) == (100, True)


def test_the_host_records_part_of_a_game_which_can_be_watched(seat, tmp_path, monkeypatch):
    monkeypatch.setenv("WINGMIRROR_HOME", str(tmp_path))
    world = seat.world
    world.doze(car := world.spawn("car", (30, 0)))
    seat.run(0.1)
    choose(seat, "Host", "Record")
    assert seat.says("Recording")
    seat.run(1)
    choose(seat, "Host", "Record")
    [path] = (tmp_path / "recordings").iterdir()
    with path.open("rb") as file:
        recording = Recording(file, path.name)
        playback = Playback(recording, CITY)
        assert (recording.complete, recording.header.secret) == (True, b"")
        assert playback.frame(0.5, (0, 0, 0))[car].position[0] == 30
        assert playback.players(0.5) == {seat.character.id: "ann"}
        with pytest.raises(WingmirrorError, match="watched but not run again"):
            verify(recording, CITY)


def test_quitting_warns_the_host_only_if_others_are_playing(seat):
    bob = seat.match.join("bob")
    choose(seat, "Quit")
    assert seat.says("quitting ends the game for bob too. Nothing is saved.")
    seat.press("enter")
    assert not seat.ui.menus.quitting
    choose(seat, "Quit", "End the game")
    assert seat.ui.menus.quitting
    seat.ui.menus.quitting = False
    seat.match.leave(bob)
    choose(seat, "Quit")
    assert seat.ui.menus.quitting
