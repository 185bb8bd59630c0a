from math import dist

import pytest
from stories import new_match, until

from wingmirror.chat import ChatState, Say
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.players.social import GoTo
from wingmirror.lab import Link
from wingmirror.level.format import Building, Wall


def company(player):
    return player.client.world.part(ChatState)


def heard(player, speaker):
    return [line.text for line in company(player).lines if line.speaker == speaker]


@pytest.fixture
def two(request):
    match = new_match(**getattr(request, "param", {}))
    ann, bob = match.join("ann", at=(300, 0)), match.join("bob", at=(0, 0))
    match.run(0.2)
    return match, ann, bob


def travel(match, player, friend):
    """Travel to a friend, and return the distance between the two afterwards."""
    player.client.request(GoTo(friend.character))
    match.run(0.3)
    return dist(match.world[player.character].position, match.world[friend.character].position)


def test_everyone_knows_who_is_playing_however_far_away(two):
    match, ann, bob = two
    assert company(ann).names == company(bob).names == {ann.character: "ann", bob.character: "bob"}
    match.leave(bob)
    match.run(0.2)
    assert company(ann).names == {ann.character: "ann"}
    assert heard(ann, "") == ["bob joined", "bob left"]


@pytest.mark.parametrize("how", ["reset", "despawn"])
def test_names_follow_new_characters_and_nobody_is_announced_again(two, how):
    match, ann, bob = two
    if how == "reset":
        match.world.reset()
    else:
        match.world.despawn(ann.character)
    match.world.spawn("car", at=(50, 50))
    match.run(0.3)
    assert company(ann).names == company(bob).names == {ann.character: "ann", bob.character: "bob"}
    assert (heard(ann, ""), heard(bob, "")) == (["bob joined"], [])


def test_chat_reaches_everyone_once_over_a_poor_link(two):
    match, ann, _ = two
    cat = match.join("Кот", Link(rtt_ms=150, jitter_ms=20, loss=0.2, duplicate=0.2))
    cat.client.request(Say("привет 你好"))
    until(match, lambda: heard(cat, "Кот"))
    match.run(1)
    assert heard(ann, "Кот") == heard(cat, "Кот") == ["привет 你好"]


def test_the_server_passes_on_nothing_that_a_screen_would_act_on(two):
    match, ann, bob = two
    bob.client.take_events()
    ann.client.request(Say("\1red\1a\2\nb\x1b[2J\u202ec\5" + "\u0301" * 30))
    ann.client.request(Say(" \n\u200b"))
    match.run(0.2)
    assert [event.text for event in bob.client.take_events()] == ["red a b [2Jc " + "\u0301" * 4]


@pytest.mark.parametrize("text", ["a" * 121, "好" * 115])
def test_a_message_that_is_too_long_is_refused(two, text):
    match, ann, bob = two
    ann.client.request(Say(text))
    match.run(0.2)
    assert not heard(bob, "ann")
    assert "too long" in heard(ann, "")[-1]


def test_a_player_who_chats_too_fast_is_held_back_until_they_pause(two):
    match, ann, bob = two
    for number in range(10):
        ann.client.request(Say(str(number)))
    match.run(2.2)
    ann.client.request(Say("later"))
    match.run(0.2)
    assert heard(bob, "ann") == ["0", "1", "2", "3", "later"]
    assert "too fast" in heard(ann, "")[-1]


def test_the_whole_citys_chat_is_limited_too(two):
    match, ann, bob = two
    for player in (ann, bob, match.join("cat")):
        for _ in range(4):
            player.client.request(Say("好" * 110))
    match.run(1.5)
    assert 8 <= sum(bool(line.speaker) for line in company(ann).lines) <= 9


def test_a_player_goes_to_a_friend_but_not_twice_in_a_row(two):
    match, ann, bob = two
    assert travel(match, ann, bob) < 2
    match.world.teleport(bob.character, (-100, 0))
    assert travel(match, ann, bob) > 90
    assert "wait 10 s" in heard(ann, "")[-1]
    match.run(10)
    assert travel(match, ann, bob) < 2


def test_a_traveller_arrives_beside_a_friends_vehicle(two):
    match, ann, bob = two
    truck = match.world.spawn("truck", at=(0, 20))
    match.world.seat(bob.character, truck)
    assert travel(match, ann, bob) < 5
    assert not match.world.bodies_within(ann.character, 0.5)


SHED = Building(((-4, -1), (4, -1), (4, 4), (-4, 4)), height=4, hollow=True)


@pytest.mark.parametrize("two", [{"buildings": (SHED,)}], indirect=True)
def test_a_traveller_arrives_indoors_and_not_on_the_roof_or_past_the_wall(two):
    match, ann, bob = two
    match.world.teleport(bob.character, (0, 0, 1))
    match.run(0.3)
    assert travel(match, ann, bob) < 2
    assert match.world[ann.character].position[1] > 0


PEN = Wall(((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9), (-0.9, -0.9)), 3, 0.1)


@pytest.mark.parametrize("two", [{"walls": (PEN,)}], indirect=True)
def test_nobody_is_put_where_there_is_no_room(two):
    match, ann, bob = two
    assert travel(match, ann, bob) > 200
    assert "nowhere to stand" in heard(ann, "")[-1]


def test_nobody_travels_from_a_seat_from_the_ground_or_to_a_stranger(two):
    match, ann, bob = two
    ann.client.request(GoTo(match.world.spawn("person", at=(9, 9))))
    match.run(0.2)
    assert heard(ann, "")[-1] == "That player is not here."
    person = match.world[ann.character]
    person.stance, person.timer = Stance.DOWN, 60
    assert travel(match, ann, bob) > 200
    match.world.seat(person, match.world.spawn("car", at=(300, 5)))
    assert travel(match, ann, bob) > 200
    assert heard(ann, "")[-2:] == ["You must be on your feet.", "Get out of the vehicle first."]
