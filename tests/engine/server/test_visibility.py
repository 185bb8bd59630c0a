"""`Game(visible=)`: a client receives nothing about what is hidden from it."""

import logging
from dataclasses import replace
from random import Random

import pytest
from arena import ARENA
from signs import SIGNS, Heard, Keys, Line, Scribe, Sign, overhear, poor, post, signs

from wingmirror import WingmirrorError
from wingmirror.engine import Kind, System, reference
from wingmirror.engine.server.server import Server
from wingmirror.lab import Link, Match


def unless_spy(world, viewer, entity):
    player = world.player_of(entity)
    return not (player and player.name == "spy") and getattr(entity, "words", "") != "secret"


def all_that_ann_receives(seed, visible):
    """Return her datagrams, while a spy beside her does what a seed says and touches nothing."""
    rng = Random(seed)

    def shout(world):
        for scribe in world.awake(Scribe):
            if scribe.x:
                world.emit("step", scribe)
                if world.tick % 9 == 0:
                    world.send(Heard(f"{scribe.x}"), about=scribe)

    match = signs(visible=visible, after_physics=[System(shout, predicted=True)])
    world = match.world
    ann, spy = match.join("ann", poor(), at=(0, 0)), match.join("spy", at=(0, 2.5))
    # This is in the spy's reach and not in hers, so only a leak would send it exactly.
    slider = world[world.spawn("sign", (0, 5.5))]
    sign, cart = post(world, (-60, 40)), post(world, (-9, -9), words="secret")
    rider = world[world.spawn("scribe", (-20, -20))]
    world.seat(rider, cart)
    match.run(0.5)
    heard = overhear(ann)
    ann.input = Keys(x=0.1)
    for _ in range(150):
        slider.body.set_velocity((0.5, 0, 0))
        hidden = world[spy.character]
        match rng.randrange(12):
            case 0:
                spy.input = Keys(rng.choice((-1, 0, 1)), write=rng.random() < 0.5)
            case 1:
                world.teleport(hidden, rng.choice([(0, 2.5), (0, -2.5), (600, 0)]))
            case 2:
                sign.points_at = rng.choice((hidden, cart, rider, None))
            case 3:
                world.give(sign, rng.choice((hidden, None)))
            case 4:
                world.despawn(hidden)
            case 5:
                cart.lines, rider.said = [Line(count=rng.randrange(99))], str(rng.random())
            case 6:
                world.teleport(cart, (-9, -9 - rng.random()))
        match.step()
    twins = sorted(ann.client.world)
    effects = {effect.entity for effect in ann.client.take_effects()}
    return heard, twins, effects


def test_a_clients_bytes_are_the_same_whatever_the_hidden_do():
    heard, twins, effects = all_that_ann_receives(1, unless_spy)
    assert len(heard) > 60
    assert (twins, effects) == ([0, 2, 3], {0})
    assert all_that_ann_receives(2, unless_spy)[0] == heard


@pytest.mark.slow
def test_without_hiding_those_bytes_would_differ():
    assert all_that_ann_receives(1, None)[0] != all_that_ann_receives(2, None)[0]


def test_an_entity_comes_and_goes_with_its_fields_and_the_links_to_it():
    shown = False
    match = signs(visible=lambda world, viewer, entity: shown or not entity.is_player)
    ann, bob = match.join("ann", poor()), match.join("bob")
    scribe, world = match.world[bob.character], ann.client.world
    sign = post(match.world, points_at=scribe, owner=scribe)
    for turn in range(5):
        shown, scribe.said = turn % 2 == 1, f"turn {turn}"
        for _ in range(35):
            sign.arrow = (match.world.tick % 8 / 8, 0)
            match.step()
        twin, other = world[sign.id], world.get(bob.character)
        assert (other is not None, bob.character in ann.client.frame()) == (shown, shown)
        assert twin.points_at is twin.owner is world.profiles[1].character is other
        assert match.world.can_see(ann.character, scribe) == shown
        assert not shown or (other.said, world.player_of(other).name) == (scribe.said, "bob")
    assert [each.name for each in world.profiles] == ["ann", "bob"]
    assert ann.client.stats.malformed == 0


def test_a_player_knows_their_character_and_what_it_rides_in_whatever_the_game_says():
    match = signs(visible=lambda *_: False)
    ann, cart = match.join("ann"), post(match.world)
    match.world.spawn("board", (0, 0))
    match.run(0.1)
    assert list(ann.client.world) == [ann.character]
    match.world.seat(ann.character, cart)
    match.run(0.1)
    assert list(ann.client.world) == [ann.character, cart.id]
    assert match.world.can_see(ann.character, cart)


def test_a_dependant_is_hidden_with_what_it_names_and_the_game_is_not_asked_about_scenery():
    class Rope(Sign):
        end: object = reference()

        def visible_with(self):
            return (self.end,)

    def visible(world, viewer, entity):
        assert entity.kind != "rope"
        return entity.words != "secret"

    match = signs(kinds=[*SIGNS.kinds, Kind("rope", Rope, hideable=False)], visible=visible)
    world, ann = match.world, match.join("ann")
    sign, loose = post(world), world.spawn("rope", (0, 0))
    first = world.spawn("rope", (0, 0), end=sign)
    second = world.spawn("rope", (0, 0), end=first)
    for words, known in [("", [sign.id, loose, first, second]), ("secret", [loose])]:
        sign.words = words
        match.run(0.1)
        assert list(ann.client.world) == [ann.character, *known]
        assert [n for n in world if world.can_see(ann.character, n)] == [ann.character, *known]


def test_an_event_about_an_entity_reaches_those_who_could_see_it_when_it_was_sent():
    match = signs(visible=lambda world, viewer, entity: entity.owner is viewer)
    world, ann, bob = match.world, match.join("ann"), match.join("bob")
    sign = post(world, (700, 0), owner=ann.character)
    world.send(Heard("bang"), about=sign)
    world.send(Heard("psst"), to=bob.character, about=sign)
    world.despawn(sign)
    world.send(Heard("all"))
    match.run(0.1)
    assert ann.client.take_events() == [Heard("bang"), Heard("all")]
    assert bob.client.take_events() == [Heard("all")]


def test_an_event_for_a_list_of_players_reaches_those_of_them_who_may_know_of_its_subject():
    match = signs(visible=lambda *_: False)
    world, players = match.world, [match.join(name) for name in ("ann", "bob", "cat")]
    ann, bob, _ = (world[each.character] for each in players)
    world.send(Heard("nobody"), to=[])
    world.send(Heard("both"), to=[ann, bob])
    world.send(Heard("psst"), to=[ann, bob], about=bob)
    match.run(0.1)
    heard = [each.client.take_events() for each in players]
    assert heard == [[Heard("both")], [Heard("both"), Heard("psst")], []]


def test_a_hidden_body_stops_the_player_whose_client_is_then_corrected():
    wall = replace(SIGNS.kinds[1], name="wall", fixed=True)
    match = signs(kinds=[*SIGNS.kinds, wall], visible=lambda *_: False)
    match.world.spawn("wall", (4, 0))
    ann = match.join("ann", Link(rtt_ms=150))
    ann.input = Keys(x=0.5)
    match.run(2.5)
    assert match.world[ann.character].position[0] == pytest.approx(3.1, abs=0.05)
    assert ann.client.stats.corrections > 0
    assert ann.client.world[ann.character].position[0] < 3.5


def test_a_fault_in_visible_drops_that_player_alone_and_shows_them_nothing(caplog):
    def visible(world, viewer, entity):
        if entity.kind == "sign" and world.player_of(viewer).name == "bob":
            raise KeyError("a bug")
        return True

    game = replace(SIGNS, visible=visible)
    match = Match(game=game)
    match.server = Server(game, contain_faults=True)
    match.world = match.server.world
    ann, bob = match.join("ann"), match.join("bob")
    sign = post(match.world)
    with caplog.at_level(logging.ERROR):
        match.run(0.2)
    assert "a bug" in caplog.text
    assert (sign.id in ann.client.world, sign.id in bob.client.world) == (True, False)
    assert (ann.client.ended, "failed" in bob.client.ended) == (None, True)


def test_visible_must_be_a_function():
    with pytest.raises(WingmirrorError, match="give a function"):
        replace(SIGNS, visible=True)


@pytest.mark.parametrize("wait", [0, 1])
def test_an_owners_field_does_not_outlive_a_character_that_is_replaced_between_ticks(wait):
    match = Match(game=ARENA)
    world, ann = match.world, match.join("ann")
    crate = world[world.spawn("crate", (5, 5, 30), owner=ann.character, loot=55)]
    match.run((20 + wait) / 60)
    assert ann.client.world[crate.id].loot == 55
    world.despawn(ann.character)
    world.spawn("ball", (-9, 9))
    match.run(0.3)
    assert (ann.client.world[crate.id].loot, ann.client.stats.malformed) == (0, 0)
