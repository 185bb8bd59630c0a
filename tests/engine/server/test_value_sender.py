"""Large values on the wire: deltas, their share of a snapshot, loss, interest and who sees them."""

import zlib
from dataclasses import replace
from random import Random

import pytest
from signs import SIGNS, Keys, Line, overhear, poor, post, signs

from wingmirror.engine import text
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES
from wingmirror.engine.protocol.messages import (
    Snapshot,
    ValuePiece,
    encode,
    encode_datagram,
    is_input_news,
    read_snapshot,
)
from wingmirror.engine.protocol.rows import RowLayout
from wingmirror.engine.server.value_sender import MOST_BYTES
from wingmirror.errors import ProtocolError


def noise(length, seed=0):
    """Return text that compresses to no less than two bytes a character."""
    rng = Random(seed)
    return "".join(chr(rng.randrange(0x4E00, 0x9FFF)) for _ in range(length))


def snapshots(heard):
    return [read_snapshot(each) for each in heard if not is_input_news(each)]


def patch_bytes(heard):
    """Return the bytes of all the distinct pieces in some datagrams."""
    pieces = {encode(piece) for each in snapshots(heard) for piece in each.values}
    return sum(map(len, pieces))


def test_a_small_change_to_a_long_list_costs_little_and_no_change_costs_nothing():
    match = signs()
    lines = [Line(noise(10, seed), seed) for seed in range(200)]
    sign, ann = post(match.world, lines=lines), match.join("ann")
    heard = overhear(ann)
    match.run(1)
    assert patch_bytes(heard) > 4000
    heard.clear()
    sign.lines = list(sign.lines)
    match.run(0.3)
    assert patch_bytes(heard) == 0
    sign.lines = (*lines[1:90], replace(lines[90], count=5), *lines[91:], Line("new"))
    match.run(0.1)
    assert ann.client.world[sign.id].lines == sign.lines
    assert 0 < patch_bytes(heard) < 150


def test_many_long_texts_arrive_on_the_poor_link_and_hold_up_nothing_else():
    match = signs()
    ann = match.join("ann", poor())
    match.run(0.5)
    heard, world = overhear(ann), ann.client.world
    long = [post(match.world, (10 + 2 * n, 10), words=noise(4096, n)) for n in range(3)]
    short = [post(match.world, (2 * n, -10), words=f"sign {n}") for n in range(40)]
    ann.input = Keys(x=1, write=True)
    match.step()
    said = world[ann.character].said
    for _ in range(60):
        match.step()
        assert world[ann.character].said == said
    assert all(world[each.id].words == each.words for each in short)
    assert [world[each.id].words for each in long] == [""] * 3
    match.run(3.5)
    assert all(world[each.id].words == each.words for each in long)
    assert max(map(len, heard)) <= MAX_DATAGRAM_BYTES
    for each in snapshots(heard):
        assert sum(len(encode(piece)) for piece in each.values) <= MOST_BYTES
    assert max(ann.client.stats.errors) < 0.001
    assert ann.client.stats.malformed == 0


@pytest.mark.parametrize(
    "link",
    [{"rtt_ms": 300, "loss": 0.3, "duplicate": 0.1, "jitter_ms": 60}, {"rtt_ms": 2600}],
    ids=["lossy", "slow"],
)
def test_values_that_never_stop_changing_still_arrive_whole_and_the_last_stays(link):
    match = signs()
    long, short, ann = post(match.world), post(match.world, (5, 9)), match.join("ann")
    for name, value in link.items():
        setattr(ann.link, name, value)
    written, seen = {""}, set()
    for step in range(300):
        long.words, short.words = noise(300, step), f"step {step}"
        written |= {long.words, short.words}
        match.step()
        seen |= {ann.client.world[each.id].words for each in (long, short)}
    assert seen <= written
    assert sum(len(each) == 300 for each in seen) >= (1 if link["rtt_ms"] > 1000 else 3)
    ann.link.loss = ann.link.rtt_ms = 0
    match.run(3)
    assert [ann.client.world[each.id].words for each in (long, short)] == [long.words, short.words]
    assert ann.client.stats.malformed == 0


def test_a_value_is_right_after_its_entity_has_left_the_view_or_its_id_is_reused():
    match, rng = signs(), Random(1)
    world, ann = match.world, match.join("ann", poor())
    sign, texts = post(world, words="0"), {}
    for turn in range(40):
        match turn % 4:
            case 0 | 2:
                world.teleport(sign, (10, 10) if turn % 4 else (500, 0))
            case 3:
                world.despawn(sign)
                sign = post(world)
        if turn % 3:
            sign.words = f"{sign.generation}: {turn}"
        texts.setdefault(sign.generation, {"", "0"}).add(sign.words)
        for _ in range(rng.choice((1, 2, 3, 12, 70))):
            match.step()
            if twin := ann.client.world.get(sign.id):
                assert twin.words in texts[twin.generation]
    sign.words = "last"
    match.run(1.5)
    assert (ann.client.world[sign.id].words, ann.client.stats.malformed) == ("last", 0)
    world.despawn(sign)
    match.run(1.5)
    assert len(ann.client.replica.values.histories) == 1


def test_only_the_team_or_the_owner_is_sent_a_field_that_is_theirs():
    match = signs()
    players = ann, bob, cy = [match.join(name, poor()) for name in ("ann", "bob", "cy")]
    scribe, team_of = match.world[ann.character], match.world.player_of
    scribe.plan, scribe.ammo, scribe.purse, scribe.grudge = "go left", 7, "gold", "cy"
    heard = overhear(cy)

    def seen():
        for _ in range(30):
            scribe.body.push((0.1, 0, 0))
            match.step()
        twins = [each.client.world[ann.character] for each in players]
        return [(each.plan, each.ammo, each.purse, each.grudge) for each in twins]

    own, team, none = ("go left", 7, "gold", ""), ("go left", 7, "", ""), ("", 0, "", "")
    assert seen() == [own, none, none]
    team_of(ann.character).team = team_of(bob.character).team = "red"
    team_of(cy.character).team = "blue"
    assert seen() == [own, team, none]
    assert {piece.field for each in snapshots(heard) for piece in each.values} == {0}
    team_of(ann.character).team = "blue"
    assert seen() == [own, none, team]
    assert [each.client.stats.malformed for each in players] == [0, 0, 0]


def deflated(data):
    deflater = zlib.compressobj(wbits=-15)
    return deflater.compress(data) + deflater.flush()


SAID, DIARY = 1, 2
BAD_PIECES = {
    "no known field": (99, 0, 0, 1, deflated(b"a")),
    "past the end": (SAID, 0, 1, 1, deflated(b"a")),
    "never stored": (SAID, 4, 0, 1, deflated(b"a")),
    "value is malformed": (SAID, 0, 0, 1, b"\xff\xff"),
    "cut short": (SAID, 0, 0, 1, deflated(b"abcdef")[:-2]),
    "text is malformed": (SAID, 0, 0, 1, deflated(b"\xff")),
    "or too long": (SAID, 0, 0, 1, deflated(b"a" * 41)),
    "records is malformed": (DIARY, 0, 0, 1, deflated(encode([[1.5]]))),
    "out of range": (DIARY, 0, 0, 1, deflated(encode([["", 0, 0, 0, 3]]))),
    "list of players": (0, 0, 0, 1, deflated(encode([[1, "x" * 33, None, None]]))),
}


@pytest.mark.parametrize("words", BAD_PIECES)
def test_a_snapshot_with_a_bad_piece_changes_nothing(words):
    field, base, index, count, data = BAD_PIECES[words]
    pieces = [
        ValuePiece(1, 0, SAID, 1, 0, 0, 1, deflated(b"good")),
        ValuePiece(0, 0, field, 5, base, index, count, data),
    ]
    snapshot = Snapshot(2, 0, 0, 0, 0, True, [], b"", 0, b"", values=pieces)
    replica = Replica(RowLayout(SIGNS))
    with pytest.raises(ProtocolError, match=words):
        replica.store(read_snapshot(encode_datagram(snapshot)))
    assert (replica.tick, replica.values.histories) == (0, {})


def test_a_client_whose_text_is_declared_otherwise_is_told_so():
    class Shorter(SIGNS.kinds[1].cls):
        words: str = text(9)

    kinds = [SIGNS.kinds[0], replace(SIGNS.kinds[1], cls=Shorter), SIGNS.kinds[2]]
    ours, theirs = replace(SIGNS, kinds=kinds).declaration, SIGNS.declaration
    assert [name for name in ours if ours[name] != theirs[name]] == ["field sign.words"]
