"""Each mistake that an author can make says what to do about it."""

import math
from dataclasses import dataclass, replace

import pytest
from arena import ARENA, Crate, Keys, Mood, Puck, Said, Say, Score

from wingmirror import Input, WingmirrorError
from wingmirror.engine import (
    Box,
    Entity,
    Geometry,
    Kind,
    Solid,
    System,
    block,
    choice,
    flag,
    press,
    real,
    whole,
)
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.server.server import Server
from wingmirror.lab import Match


def entity(name, annotation, member):
    return type("Thing", (Entity,), {"__annotations__": {name: annotation}, name: member})


def record(name, annotation, frozen=True, **members):
    namespace = {"__annotations__": {"value": annotation}, **members}
    return dataclass(frozen=frozen)(type(name, (), namespace))


MISTAKES = {
    "two kinds are named 'puck'": lambda: replace(ARENA, kinds=[*ARENA.kinds, Kind("puck")]),
    "two events are named Said": lambda: replace(ARENA, events=[Said, record("Said", int)]),
    "Thing.position has a name that every entity uses": lambda: entity(
        "position", int, whole(0, 1)
    ),
    "Thing.owner has a name": lambda: entity("owner", int, whole(0, 1)),
    "Thing.title, of type str, is not a field": lambda: entity("title", str, "nobody"),
    r"Thing.lives, of type int, .* whole\(\)": lambda: entity("lives", int, 3),
    "Thing.title is annotated str": lambda: entity("title", str, whole(0, 9)),
    r"press\(\) is for input": lambda: entity("fire", bool, press()),
    "too many fields": lambda: type("Big", (Entity,), {f"f{i}": flag() for i in range(31)}),
    "cannot start as 0: give default=": lambda: whole(1, 9),
    "cannot start as 'x'": lambda: real(0, 1, default="x"),
    "a far_step of 0.1": lambda: real(0, 1, 0.5, far_step=0.1),
    "the lower first": lambda: real(1, 0),
    "finite": lambda: real(0, math.inf),
    "in steps of": lambda: whole(0, 2**40),
    "seen_by cannot be 'friends'": lambda: flag(seen_by="friends"),
    "member of an IntEnum": lambda: choice("red"),
    "not a dataclass": lambda: replace(ARENA, input=dict),
    r"frozen=True": lambda: replace(ARENA, input=record("Keys", bool, False, value=flag())),
    "Keys.value, of type list": lambda: replace(ARENA, input=record("Keys", list, value=None)),
    r"System\(print, predicted=True\)": lambda: replace(ARENA, after_physics=[print]),
    "type that cannot be sent": lambda: replace(ARENA, events=[record("Odd", Entity)]),
    "a dict from each class": lambda: replace(ARENA, requests=[Say]),
    "give a Geometry or Levels": lambda: replace(ARENA, level=None),
    "derives from Entity": lambda: Kind("ball", Solid([Box((1, 1, 1))], 1)),
    "list of one or more Box": lambda: Solid(Box((1, 1, 1)), 1),
    "above zero": lambda: Solid([Box((1, 0, 1))], 1),
    "half sizes as": lambda: Box(0.5),
    "list of arrays": lambda: Geometry(hulls=block((0, 0, 0), (1, 1, 1))),
    "game=GAME": lambda: Match(ARENA),
    "corners that differ": lambda: block((0, 0, 0), (1, 1, 0)),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_in_a_declaration_is_refused_where_it_is_made(words):
    with pytest.raises(WingmirrorError, match=words):
        MISTAKES[words]()


@pytest.mark.parametrize("value", [10.5, -1, math.nan, "hot", None])
def test_a_value_outside_its_range_names_the_field_and_the_range(value):
    match = Match(game=replace(ARENA, before_physics=[]))
    match.world[match.world.spawn("puck", (0, 0))].heat = value
    with pytest.raises(WingmirrorError, match=r"puck.heat has become .* from 0 to 10"):
        match.step()


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [(Puck, "mood", Mood.CROSS), (Puck, "secret", 1), (Score, "points", 1)],
)
def test_a_predicted_system_may_not_change_what_only_the_server_may(cls, name, value):
    def meddle(world):
        for each in world.every(cls) if not world.authoritative else ():
            setattr(each, name, value)

    match = Match(game=replace(ARENA, after_physics=[System(meddle, predicted=True)]))
    with pytest.raises(
        WingmirrorError, match=rf"\.{name}, which only the server .* predicted=False"
    ):
        match.join("ann")


def test_what_prediction_changes_on_a_held_twin_is_rolled_back():
    match = Match(game=ARENA)
    crate = match.world.spawn("crate", (30, 0), dozes=True)
    ann = match.join("ann")
    match.run(1)
    assert isinstance(ann.client.world[crate], Crate)
    ann.client.world[crate].marked = True
    match.run(0.1)
    assert ann.client.world[crate].marked is False


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda match, ann: setattr(ann, "input", Input()), r"give a Keys\(...\)"),
        (lambda match, ann: ann.client.request(Said(0, "")), r"list it in Game\(requests="),
        (lambda match, ann: ann.client.request(Say(5)), "does not match its annotations"),
        (lambda match, ann: ann.client.request(Say("x" * 65536)), "split it"),
        (lambda match, ann: match.world.send(Said), r"send Said\(...\)"),
        (lambda match, ann: match.world.spawn(ARENA.kinds[0], (0, 0)), "give 'puck'"),
        (lambda match, ann: match.world.despawn(99), "99 is not in this world"),
        (lambda match, ann: match.world.every("puck"), "the class of a kind"),
        (lambda match, ann: match.world[ann.character].body.push((1, 0)), r"\(x, y, z\)"),
        (lambda match, ann: ann.client.world.random.random(), "predicted=False"),
        (lambda match, ann: match.world.send(Keys()), r"list it in Game\(events="),
        (lambda match, ann: match.world.send(Said(0, ""), match.world[0]), "player's character"),
    ],
)
def test_a_mistake_in_a_call_is_refused_and_the_game_goes_on(mistake, words):
    match = Match(game=ARENA)
    ann = match.join("ann")
    with pytest.raises(WingmirrorError, match=words):
        mistake(match, ann)
    match.run(0.2)
    assert ann.client.ended is None


def test_a_join_hook_that_returns_no_character_is_the_games_mistake_and_not_the_clients():
    match = Match(game=replace(ARENA, join=lambda world, name: None))
    with pytest.raises(WingmirrorError, match="join returned None: return the id"):
        match.join("ann")


class Hotter(Puck):
    heat: float = real(0, 20)


class Armed(Puck):
    ammo: int = whole(0, 9)


def with_puck(cls):
    return replace(ARENA, kinds=[replace(ARENA.kinds[0], cls=cls), *ARENA.kinds[1:]])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (with_puck(Hotter), "field puck.heat is '0 to 10 by"),
        (with_puck(Armed), "this client has field puck.ammo and the server does not"),
        (replace(ARENA, kinds=ARENA.kinds[:-1]), "the server has kind score"),
        (
            replace(ARENA, kinds=ARENA.kinds[::-1]),
            "kind puck where this client declares kind score",
        ),
        (replace(ARENA, name="chess"), "is 'arena' on the server but 'chess' here"),
        (replace(ARENA, input=Input), "the server has input x"),
        (replace(ARENA, events=[record("Said", str)]), "event Said is '(who: int, text: str)'"),
    ],
)
def test_the_handshake_refuses_another_declaration_and_names_the_difference(other, words):
    ours = Channel()
    client, server = Client(other, ours, "ann"), Server(ARENA)
    theirs = Channel(stream_in=ours.stream_out, stream_out=ours.stream_in)
    server.accept(theirs)
    server.step()
    client.update(0)
    assert words in client.ended
    assert server.sessions == []


def test_a_fraction_in_a_whole_field_is_refused():
    match = Match(game=ARENA)
    match.world.awake(Score)[0].points = 1.5
    with pytest.raises(WingmirrorError, match="a whole number from 0"):
        match.step()
