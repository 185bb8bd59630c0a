"""Vectors, references, text and records: declared, predicted, rolled back, hashed and recorded."""

from dataclasses import dataclass, make_dataclass, replace

import numpy as np
import pytest
from arena import Mood
from recordings import opened
from signs import SIGNS, Keys, Line, Scribe, Sign, Write, poor, post, signs

from wingmirror import WingmirrorError
from wingmirror.engine import (
    MAX_ENTITIES,
    Entity,
    System,
    World,
    press,
    real,
    records,
    reference,
    text,
    vector,
    whole,
)
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.lab import Link, play_at_random

LINES = (Line("één", 3, (1.25, -2), Mood.CROSS), Line("🚗", 10**6))


def holding(declaration, annotation=object, frozen=True):
    return make_dataclass("Row", [("value", annotation, declaration)], frozen=frozen)


MISTAKES = {
    "max_length of 0": lambda: text(0),
    "give 1 to 4,096": lambda: text(5000),
    "default cannot hold 3 characters": lambda: text(2, default="abc"),
    "2 to 4 numbers": lambda: vector(0, 1, default=(0,)),
    "cannot start as 0.0": lambda: vector(1, 2),
    "counting each part": lambda: type(
        "Big", (Entity,), {f"v{i}": vector(0, 1) for i in range(11)}
    ),
    r"frozen=True": lambda: records(holding(text(1), str, frozen=False), 2),
    "Row.value, of type int, is not a field": lambda: records(holding(3, int), 2),
    "cannot be in a record": lambda: records(holding(reference()), 2),
    "holds only numbers, vectors and text": lambda: records(holding(records(Line, 2)), 2),
    "cannot be a press": lambda: records(holding(press(), bool), 2),
    "own seen_by": lambda: records(holding(text(3, seen_by="owner"), str), 2),
    "could take 40,603 bytes": lambda: records(holding(text(100), str), 100),
    "in a request": lambda: replace(SIGNS, input=holding(text(3), str)),
    r"its own real\(\)": lambda: replace(SIGNS, input=holding(vector(0, 1))),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_what_cannot_be_replicated_is_refused_where_it_is_declared(words):
    with pytest.raises(WingmirrorError, match=words):
        MISTAKES[words]()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("said", "x" * 41, "cut it to 40"),
        ("said", b"x", "give a str"),
        ("said", "\ud800", "valid Unicode"),
        ("aim", (1, 2), "tuple of 3 numbers"),
        ("aim", "abc", "tuple of 3 numbers"),
        ("friend", 999, "an entity of this world"),
        ("friend", "bob", "an entity of this world"),
        ("diary", [Line()] * 9, "cut it to 8"),
        ("diary", Line(), "a tuple or a list of Line"),
        ("diary", [("a", 1)], r"give only Line\(...\)"),
        ("diary", [Line(count=-1)], "Line.count in .* cannot be -1"),
        ("diary", [Line(at=[0, 0])], "give a tuple"),
        ("diary", [Line(at=(0, float("nan")))], "make each part"),
    ],
)
def test_a_value_that_a_field_cannot_hold_is_refused_and_changes_nothing(name, value, words):
    world = World(SIGNS, None)
    scribe = world[world.spawn("scribe", (0, 0))]
    before = world.state_hash()
    with pytest.raises(WingmirrorError, match=words):
        setattr(scribe, name, value)
    with pytest.raises(WingmirrorError, match=words):
        world.spawn("scribe", (3, 0), **{name: value})
    assert world.state_hash() == before


def test_a_list_cannot_be_changed_in_place_and_shares_nothing_with_what_was_assigned():
    sign, given = post(World(SIGNS, None)), [Line("a")]
    with pytest.raises(WingmirrorError, match="assign a new one"):
        sign.lines.append(Line())
    sign.lines = given
    given.clear()
    sign.lines += [Line("b")]
    with pytest.raises(WingmirrorError, match="assign a new one"):
        sign.lines[0] = Line()
    assert sign.lines == (Line("a"), Line("b"))


def test_a_vector_out_of_range_is_an_error_in_that_tick():
    match = signs()
    post(match.world).arrow = np.array([0, 2.0])
    with pytest.raises(WingmirrorError, match=r"sign.arrow.y has become 2"):
        match.step()


@pytest.mark.parametrize("name", ["said", "grudge", "diary", "aim", "friend"])
def test_each_field_counts_in_the_hash(name):
    values = {"diary": ([Line("a")], [Line("b")]), "aim": ((0, 0, 1), (0, 0, 2)), "friend": (0, 1)}
    hashes = set()
    for value in values.get(name, "ab"):
        world = World(SIGNS, None)
        post(world)
        setattr(world[world.spawn("scribe", (0, 0))], name, value)
        hashes.add(world.state_hash())
    assert len(hashes) == 2


def test_a_late_joiner_has_every_field_of_a_dormant_entity_in_its_twin_and_its_frame():
    match = signs()
    world = match.world
    first = post(world, (5, 9))
    sign = post(world, words="Ünï 🚗", lines=LINES, points_at=first, arrow=(0.5, -1))
    board = world.spawn("board", (0, 0), lines=LINES[:1])
    match.run(0.2)
    client = match.join("ann", poor()).client
    twin, frame = client.world[sign.id], client.frame()
    assert (twin.mode, twin.words, twin.lines, twin.arrow) == (
        "dormant",
        "Ünï 🚗",
        LINES,
        (0.5, -1),
    )
    assert twin.points_at is client.world[first.id]
    assert twin.lines[0].mood is Mood.CROSS
    assert client.world[board].lines == LINES[:1]
    assert frame.field("words").tolist() == ["", "Ünï 🚗", None]
    assert frame.field("lines").tolist() == [(), LINES, None]
    assert frame.field("points_at").tolist() == [-1, first.id, -1]
    assert frame.fields_of(np.array([1]))("arrow").tolist() == [[0.5, -1]]

    sign.words = ""
    match.run(0.5)
    assert (sign.mode, twin.words) == ("dormant", "")
    assert frame.field("words")[1] == "Ünï 🚗"


def test_a_frame_shows_a_remotes_text_in_step_with_its_numbers():
    match = signs()
    sign, ann = post(match.world, (100, 0)), match.join("ann", poor())
    seen = set()
    for step in range(1, 65):
        sign.words, sign.arrow = str(step), (step / 64, 0)
        match.step()
        frame = ann.client.frame()
        if words := frame.field("words")[0]:
            assert int(words) == frame.field("arrow")[0, 0] * 64
            seen.add(int(ann.client.world[sign.id].words) - int(words))
    assert min(seen) > 0


def test_a_reference_reads_none_once_its_entity_is_despawned_whoever_gets_the_id():
    match = signs()
    world, ann = match.world, match.join("ann", poor())
    target = post(world, (5, 9))
    sign = post(world, points_at=target.id)
    match.run(0.4)
    twin = ann.client.world[sign.id]
    old_twin = twin.points_at
    assert old_twin.id == target.id
    world.despawn(target)
    assert post(world, (5, 9)).id == target.id
    assert sign.points_at is None
    for _ in range(30):
        match.step()
        assert twin.points_at in (old_twin, None)
    assert twin.points_at is None
    sign.points_at = target
    assert sign.points_at is None


def test_a_reference_stays_none_however_often_the_id_is_reused():
    world = World(SIGNS, None)
    sign = post(world)
    sign.points_at = number = world.spawn("board", (0, 0))
    world.despawn(number)
    world.entities.ids.generations[number] += 4095
    assert world[world.spawn("board", (0, 0))].generation == 4096
    assert sign.points_at is None


def test_a_reference_to_what_is_out_of_range_reads_none_until_that_is_near():
    match = signs()
    far = post(match.world, (500, 0))
    sign, ann = post(match.world, points_at=far), match.join("ann")
    assert ann.client.world[sign.id].points_at is None
    match.world.teleport(far, (20, 0))
    match.run(0.1)
    assert ann.client.world[sign.id].points_at is ann.client.world[far.id]


def test_predicted_values_show_at_once_and_are_confirmed_without_a_flicker():
    match = signs()
    ann = match.join("ann", poor())
    match.run(1)
    twin, scribe = ann.client.world[ann.character], match.world[ann.character]
    for count in range(1, 5):
        ann.input = Keys(write=True)
        match.step()
        ann.input, predicted = Keys(), (twin.said, twin.diary, twin.aim)
        assert len(twin.diary) == count > len(scribe.diary)
        for _ in range(30):
            assert ann.client.frame().field("said")[0] == twin.said
            assert (twin.said, twin.diary, twin.aim) == predicted
            match.step()
        assert (scribe.said, scribe.diary, scribe.aim) == predicted


def test_a_right_prediction_of_them_needs_no_rollback():
    match = signs()
    ann = match.join("ann", Link(rtt_ms=150))
    match.run(1.5)
    replays, ann.input = ann.client.stats.replays, Keys(write=True)
    match.run(0.5)
    assert match.world[ann.character].said != "hush"
    assert ann.client.stats.replays == replays


def test_a_wrong_prediction_is_rolled_back_on_the_awake_and_on_the_dormant():
    def scribble(world):
        if world.tick == when:
            for scribe in world.awake(Scribe):
                scribe.said = "server" if world.authoritative else "client"
            if not world.authoritative and dormant:
                world[0].words, world[0].lines, world[0].points_at = "guess", LINES, 1

    when, dormant = 0, False
    match = signs(after_physics=[System(scribble, predicted=True)])
    post(match.world, words="true")
    ann = match.join("ann", Link(rtt_ms=150))
    match.run(1)
    world = ann.client.world
    for dormant in (False, True):
        when = ann.client.tick + 1
        match.step()
        assert (world[1].said, world[0].words) == ("client", "guess" if dormant else "true")
        match.run(0.5)
        assert world[1].said == "server"
    assert (world[0].words, world[0].lines, world[0].points_at) == ("true", (), None)


def test_a_reference_to_a_predicted_spawn_passes_to_the_servers_entity():
    match = signs()
    ann = match.join("ann", poor())
    match.run(0.5)
    twin, ann.input = ann.client.world[ann.character], Keys(throw=True)
    ids = []
    for _ in range(30):
        match.step()
        assert twin.friend.words == "thrown"
        ids.append(twin.friend.id)
    assert ids[0] >= MAX_ENTITIES
    assert ids[-1] == match.world[ann.character].friend.id


def test_a_client_cannot_change_a_text_that_is_the_servers():
    ann = signs().join("ann")
    with pytest.raises(WingmirrorError, match=r"a client changed scribe\.plan"):
        ann.client.world[ann.character].plan = "mine"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Ann writes "one" at once, and "two" after the second keyframe. Nothing else changes."""
    match, path = signs(), tmp_path_factory.mktemp("recording") / "it.wmr"
    with Recorder(match.server, path):
        ann = match.join("ann")
        ann.client.request(Write("one"))
        match.run(0.5)
        ann.paused = True
        for _ in range(21 * 60):
            match.server.step()
        ann.paused = False
        ann.client.request(Write("two"))
        match.run(1)
    return opened(path.read_bytes()), match.world.state_hash()


def test_a_recording_shows_each_field_as_it_was_at_any_time(recorded):
    playback = Playback(recorded[0], SIGNS)
    for seconds, words in [(99, "two"), (19, "one"), (21, "one"), (0.5, "one")]:
        frame = playback.frame(seconds, (0, 0, 0))
        assert frame.field("said").tolist() == [words]
        assert frame.field("diary").tolist() == [(Line(words, 7, (1, -2), Mood.CROSS),)]
        assert (frame.field("aim").tolist(), frame.field("friend").tolist()) == ([[1, 2, 3]], [0])


@pytest.mark.parametrize("name", [None, "said", "grudge"])
def test_verifying_finds_a_text_that_differs(recorded, name):
    def write(world, scribe, request):
        SIGNS.requests[Write](world, scribe, request)
        if name:
            vars(scribe)[f"{name}.revision"] -= 1
            setattr(scribe, name, "eno")

    result = verify(recorded[0], replace(SIGNS, requests={Write: write}))
    assert (result.differs_at is None) == (name is None)
    assert (result.world.state_hash() == recorded[1]) == (name is None)


def test_a_recording_plays_after_its_records_and_text_have_been_declared_otherwise(recorded):
    @dataclass(frozen=True)
    class Entry:
        new: int = whole(0, 9, default=4)
        count: float = real(0, 5, 0.5)
        words: str = text(2)

    class Changed(Entity):
        diary: tuple = records(Entry, 3)
        said: str = text(1)
        plan: tuple = records(Entry, 3)
        motto: str = text(9, default="none")

    game = replace(SIGNS, kinds=[replace(SIGNS.kinds[0], cls=Changed)])
    field = Playback(recorded[0], game).frame(1, (0, 0, 0)).field
    shown = [field(name)[0] for name in ("diary", "said", "plan", "motto")]
    assert shown == [(Entry(4, 5, "on"),), "o", (), "none"]


@pytest.mark.slow
def test_random_play_with_every_sort_of_field_and_with_hidden_entities():
    def write(world, scribe, request):
        SIGNS.requests[Write](world, scribe, Write("".join(filter(str.isalnum, request.words))[:9]))

    def tidy(match, rng):
        for sign in match.world.every(Sign)[:-4]:
            match.world.despawn(sign)
        for scribe in match.world.players.values():
            scribe.plan, scribe.ammo = str(rng.randrange(3)), rng.randrange(3)

    def visible(world, viewer, entity):
        return (entity.id + viewer.id + world.tick // 400) % 3 > 0

    game = replace(SIGNS, requests={Write: write}, visible=visible)
    assert play_at_random(game, seconds=12, players=3, each_step=tidy)["request Write"] > 20
