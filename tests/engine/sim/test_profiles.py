"""Players' names, lasting ids and teams, on the server and on clients."""

from dataclasses import replace

import pytest
from arena import ARENA
from recordings import opened
from signs import poor

from wingmirror import WingmirrorError
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.lab import Match


def listed(world):
    return [(each.name, each.team) for each in world.profiles]


def pick_team(world, puck, name):
    player = world.player_of(puck)
    player.team = player.team or ("blue", "red")[player.number % 2]


TEAMS = replace(ARENA, joined=pick_team)


def test_a_character_has_a_name_everywhere_and_a_lasting_id_only_on_the_server():
    match, key = Match(game=TEAMS), Credentials().key
    ann = match.join("Åsa 🚗", poor(), credentials=Credentials(key))
    mine = ann.client.world.player_of(ann.character)
    assert (mine.name, mine.team, mine.id) == ("Åsa 🚗", "red", None)
    assert mine.character is ann.client.world[ann.character]
    lasting = match.world.player_of(match.world[ann.character]).id
    assert lasting == match.server.sessions[0].player_id
    match.leave(ann)
    again = match.join("ann", credentials=Credentials(key))
    assert match.world.player_of(again.character).id == lasting


def test_any_other_entity_is_no_player_even_with_an_owner_or_a_former_characters_id():
    match = Match(game=TEAMS)
    ann, bob = match.join("ann"), match.join("bob")
    number = bob.character
    match.leave(bob)
    assert match.world.spawn("crate", (5, 5), owner=ann.character) == number
    match.run(0.3)
    for world in (match.world, ann.client.world):
        assert [world.player_of(each) for each in (number, world[number], 999, None)] == [None] * 4
        assert listed(world) == [("ann", "red")]


def test_a_client_lists_the_players_who_are_out_of_range():
    match = Match(game=TEAMS)
    ann, bob = match.join("ann", poor()), match.join("bob", at=(390, 390))
    match.world.player_of(bob.character).team = "green"
    match.run(0.4)
    assert listed(ann.client.world) == [("ann", "red"), ("bob", "green")]
    far = ann.client.world.profiles[1]
    assert far.character is None
    match.world.teleport(bob.character, (9, 9))
    match.run(0.4)
    assert far.character.id == bob.character


def test_a_profile_outlasts_a_reset_and_a_respawn():
    match = Match(game=TEAMS)
    ann, bob = match.join("ann"), match.join("bob")
    profile = match.world.player_of(ann.character)
    profile.team = "green"
    match.server.reset()
    match.world.despawn(bob.character)
    match.run(0.2)
    assert match.world.player_of(ann.character) is profile
    assert listed(match.world) == listed(bob.client.world) == [("ann", "green"), ("bob", "blue")]
    assert ann.client.world.player_of(bob.character).name == "bob"


def test_a_player_whose_character_went_with_them_is_not_listed():
    match = Match(game=TEAMS)
    ann = match.join("ann")
    match.world.despawn(ann.character)
    match.leave(ann)
    assert match.world.profiles == ()


@pytest.mark.parametrize("team", ["", 3, "x" * 33, "a\nb", "\ud800"])
def test_a_team_must_be_a_short_name(team):
    match = Match(game=ARENA)
    with pytest.raises(WingmirrorError, match="or None for no team"):
        match.world.player_of(match.join("ann").character).team = team


def test_a_client_cannot_change_a_team():
    ann = Match(game=ARENA).join("ann")
    with pytest.raises(WingmirrorError, match="ask for it in a request"):
        ann.client.world.player_of(ann.character).team = "red"


def test_a_recording_has_the_teams_and_runs_again_with_the_same_ids(tmp_path):
    def by_id(world, puck, name):
        world.player_of(puck).team = world.player_of(puck).id

    game, path = replace(ARENA, joined=by_id), tmp_path / "it.wmr"
    match = Match(game=game)
    with Recorder(match.server, path):
        ann = match.join("ann")
        match.server.reset()
        match.run(1.2)
    recording = opened(path.read_bytes())
    playback, team = Playback(recording, game), match.world.profiles[0].id
    assert (playback.players(9), playback.teams(9)) == (
        {ann.character: "ann"},
        {ann.character: team},
    )
    assert verify(recording, game).world.state_hash() == match.world.state_hash()
    assert verify(recording, replace(game, joined=pick_team)).differs_at is not None
