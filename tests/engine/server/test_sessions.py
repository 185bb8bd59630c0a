import math
from random import Random

import msgspec
import pytest
from stories import flat, new_match, steps, tap, until

from wingmirror import Input, WingmirrorError
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.protocol.handshake import Credentials, game_fingerprint
from wingmirror.engine.protocol.messages import PROTOCOL_VERSION, Hello, InputPacket
from wingmirror.engine.server.pacing import Pacer
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.lab import Link

GAME = game_fingerprint(CITY.declaration)


def answer(server, hello):
    channel = Channel(stream_in=bytearray(messages.framed(hello)))
    server.accept(channel)
    server.step()
    return messages.take_message(channel.stream_out, 1 << 20), channel


@pytest.mark.parametrize(
    ("hello", "words"),
    [
        (Hello(PROTOCOL_VERSION + 1, GAME, "ann"), "the host must upgrade"),
        (Hello(PROTOCOL_VERSION - 1, GAME, "ann"), "you must upgrade"),
        (Hello(PROTOCOL_VERSION, 123, "ann"), "runs another game"),
        (Hello(PROTOCOL_VERSION, GAME, "\x1b[2Jann"), "printable"),
        (Hello(PROTOCOL_VERSION, GAME, "a" * 33), "1 to 32"),
        (messages.Welcome(0), "out of turn"),
    ],
)
def test_a_bad_hello_is_refused_in_one_line(hello, words):
    server = Server(CITY, flat())
    goodbye, channel = answer(server, hello)
    assert words in goodbye.reason
    assert channel.closing
    assert server.sessions == []


def test_a_full_server_says_so_and_has_room_again_when_someone_leaves():
    server, hello = (
        Server(CITY, flat(), settings=ServerSettings(max_players=1)),
        Credentials().hello(GAME, "a"),
    )
    _, first = answer(server, hello)
    assert "full" in answer(server, hello)[0].reason
    first.lost = "hung up"
    assert isinstance(answer(server, hello)[0], messages.Welcome)


def test_a_connection_that_never_says_hello_is_dropped():
    server, channel = Server(CITY, flat()), Channel()
    server.accept(channel)
    assert until(server, lambda: channel.closing, 11) == pytest.approx(600, abs=3)


def test_names_in_any_script_are_welcome():
    match = new_match()
    for name in ("Zoë O'Neil", "李雷", "क्\u200dष", "[red]ann[/red]"):
        assert match.join(name).client.name == name
    with pytest.raises(WingmirrorError, match="printable"):
        match.join("two\nlines")


def test_a_goodbye_reaches_the_player_as_inert_text():
    channel = Channel(stream_in=bytearray(messages.framed(messages.Goodbye("a\x1b[2J\nb"))))
    client = Client(CITY, channel, "ann")
    client.update(0)
    assert client.ended == "a [2J b"


@pytest.mark.parametrize(
    "packet",
    [
        b"",
        b"\xc1\xff\x00",
        b"\x91" * 1100,
        msgspec.msgpack.encode([10**6, 0, 0, 9, [1, math.nan]]),
        msgspec.msgpack.encode([10**6, 2**63, 0, 9, []]),
        "throttle past its range",
    ],
)
def test_a_malformed_packet_harms_nobody_but_its_sender(packet):
    match = new_match()
    ann, car = driver(match, (0, 0))
    eve = match.join("eve", at=(0, 30))
    ann.input = Input(throttle=1)
    match.run(1)
    if isinstance(packet, str):
        packet = messages.encode(InputPacket(10**6, match.world.tick, 0, 20, [1, 6400]))
    character, corrections = eve.character, ann.client.stats.corrections
    eve._channel.datagrams_out.append(packet)
    match.run(1)
    assert "could not read this client" in eve.client.ended
    assert character not in match.world
    assert ann.client.ended is None
    assert ann.client.stats.corrections == corrections
    assert match.world[car].speed > 8


def test_well_formed_nonsense_harms_nobody_but_its_sender():
    match, rng = new_match(), Random(1)
    ann, eve = match.join("ann", at=(0, 0)), match.join("eve", at=(0, 30))
    eve.paused = True
    ann.input = Input(move_x=1)
    for step in steps(match, 3):
        tick = rng.choice([0, match.world.tick - rng.randrange(9), 2**45])
        lead = rng.choice([-(2**31), 0, 5, 100, 2**31 - 1])
        packet = InputPacket(1000 + step, tick, rng.randrange(65536), lead, [4, 64])
        eve._channel.datagrams_out.append(messages.encode(packet))
    assert match.world[ann.character].position[0] > 8
    assert ann.client.stats.corrections == ann.client.stats.malformed == 0
    assert eve._session.connection.inputs.newest_tick <= match.world.tick + 129


def test_a_damaged_snapshot_is_ignored_or_survived():
    match, rng = new_match(), Random(2)
    ann, car = driver(match, (0, 0))
    ann.input = Input(throttle=1)
    update = ann.client.update

    def damage(now):
        for data in list(ann._channel.datagrams_in):
            ann._channel.datagrams_in.insert(0, data[: rng.randrange(len(data))])
            ann._channel.datagrams_in.insert(0, rng.randbytes(40))
        update(now)

    ann.client.update = damage
    match.run(2)
    assert ann.client.stats.malformed == 120
    assert ann.client.controlled == car


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e30])
def test_an_input_that_is_nan_or_out_of_range_is_clamped(value):
    match = new_match()
    ann, car = driver(match, (0, 0))
    bob = match.join("bob", at=(0, 50))
    ann.input = bob.input = Input(throttle=value, steer=value, move_x=value, move_y=value)
    match.run(1)
    assert match.world[car].speed < 5.5
    assert match.world[bob.character].speed <= 3.001
    assert ann.client.ended is bob.client.ended is None


def test_a_fast_clock_gains_a_client_no_speed():
    match = new_match()
    ann = match.join("ann")
    ann.clock_rate = 3
    ann.input = Input(move_x=1)
    match.run(3)
    assert 6 < match.world[ann.character].position[0] <= 9


@pytest.mark.parametrize("how", ["leaves", "freezes", "is cut off"])
def test_a_car_rolls_to_rest_when_its_driver_goes_with_the_throttle_down(how):
    match = new_match()
    ann, car = driver(match, (0, 0), poor_link())
    ann.input = Input(throttle=1)
    match.run(3)
    if how == "leaves":
        match.leave(ann)
    ann.paused = how == "freezes"
    ann.link.cut(60 * (how == "is cut off"))
    match.run(0.6)
    assert match.world[car].throttle == 0
    assert match.world[car].speed > 5
    until(match, lambda: match.world[car].speed == 0, 12)


def test_a_player_who_reconnects_at_once_under_the_same_name_starts_afresh():
    match = new_match()
    old = match.join("ann", poor_link())
    tap(old, "jump")
    old.input = Input(move_y=1)
    match.run(5)
    match.leave(old)
    ann = match.join("ann", poor_link(), at=(0, 0))
    ann.input = Input(move_x=1)
    assert max(match.world[ann.character].position[2] for _ in steps(match, 2)) < 0.91
    assert match.world[ann.character].position[:2] == pytest.approx((5.5, 0), abs=0.5)
    assert ann.client.world[ann.character].generation == 1


def test_a_player_whose_character_is_despawned_gets_another():
    match = new_match()
    ann = match.join("ann", Link(100))
    first = match.world[ann.character]
    match.world.despawn(first.id)
    ann.input = Input(move_x=1)
    match.run(1)
    assert match.world[ann.character] is not first
    assert match.world[ann.character].speed > 2
    assert ann.client.controlled == ann.character


def test_the_pacer_catches_up_a_little_and_drops_a_stall():
    pacer = Pacer()
    assert [pacer.due(100 + ticks / 60) for ticks in (0, 0.5, 1, 4, 124, 125)] == [1, 0, 1, 3, 1, 1]


def test_a_newcomer_who_gets_the_id_of_a_despawned_character_does_not_share_it():
    match = new_match()
    ann = match.join("ann")
    channel = Channel(stream_in=bytearray(messages.framed(Credentials().hello(GAME, "bob"))))
    bob = match.server.accept(channel)
    match.step()
    match.world.despawn(ann.character)
    channel.datagrams_in.append(messages.encode(InputPacket(1, 0, 0, 0, [])))
    match.step()
    assert sorted((ann.character, bob.character)) == sorted(match.world.players) == [0, 1]
