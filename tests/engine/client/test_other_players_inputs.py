"""Shared inputs and input delay shorten what a client must guess of its rivals."""

from dataclasses import dataclass, replace

import pytest
from stories import flat, new_match, steps, tap

from wingmirror import Input, WingmirrorError
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.engine import ClientSettings, flag, press, shares_input
from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.errors import ProtocolError
from wingmirror.lab import Link, Match, Probe
from wingmirror.parts import CITY


def rivals(game=CITY, apart=3.5, delay=0):
    """Return a match in which two players drive side by side, the first, and the second's car."""
    match, players = Match(flat(), game=game), []
    for y in (0, apart):
        settings = ClientSettings(input_delay_ticks=delay)
        players.append(match.join(f"p{y}", Link(150), (0, y + 20), settings=settings))
        car = match.world.spawn("car", (0, y))
        match.world.seat(players[-1].character, car)
        players[-1].input = Input(throttle=0.3)
    match.run(1)
    return match, *players, car


def ticks_guessed_wrong(match, ann, bob, car):
    """Have Bob brake, and return for how many ticks Ann first predicted that he had not."""
    guessed, true = {}, {}
    twins = ann.client.world
    ann.client.on_tick.append(lambda: guessed.setdefault(twins.tick, twins[car].brake))
    bob.input = Input(brake=1)
    for _ in steps(match, 0.7):
        true[match.world.tick] = match.world[car].brake
    return sum(guessed[tick] != true[tick] for tick in guessed.keys() & true.keys())


def overhear(player):
    heard, update = [], player.client.update
    player.client.update = lambda now: (heard.extend(player._channel.datagrams_in), update(now))
    return heard


def shared_in(datagrams):
    codec = InputCodec(Input, CITY.sharing.fields)
    read = {True: messages.read_input_news, False: messages.read_snapshot}
    numbers = (read[messages.is_input_news(each)](each).shared_inputs for each in datagrams)
    return [shared for each in numbers for shared in codec.read_shared(each)]


def test_a_client_learns_of_a_rivals_input_one_round_trip_after_it_was_given_less_its_delay():
    unshared = replace(CITY, apply_input=lambda *arguments: CITY.apply_input(*arguments))
    assert ticks_guessed_wrong(*rivals(unshared)) >= 12
    assert ticks_guessed_wrong(*rivals()) == 10
    assert ticks_guessed_wrong(*rivals(delay=3)) == 7


def test_only_the_declared_fields_of_a_rival_in_reach_are_shared_and_only_when_they_change():
    for apart, expected in ((3.5, {Input(throttle=1, steer=-0.5)}), (40, set())):
        match, ann, bob, _ = rivals(apart=apart)
        heard = overhear(ann)
        match.run(0.3)
        assert shared_in(heard) == []
        bob.input = Input(throttle=1, steer=-0.5, aim=True, aim_yaw=1, use=True)
        match.run(0.3)
        assert {shared.value for shared in shared_in(heard)} == expected


def test_a_rivals_jump_is_predicted_once_and_exactly():
    match = new_match()
    ann, bob = (match.join(name, Link(150), at=(x, 0)) for name, x in (("ann", 0), ("bob", 1.5)))
    match.run(1)
    heard, heights = overhear(ann), {}
    tap(bob, "jump")
    while not shared_in(heard):
        match.step()
    for _ in steps(match, 1.5):
        heights[ann.client.tick] = ann.client.world[bob.character].position[2]
        true = match.world[bob.character].position[2]
        assert heights.get(match.world.tick, true) == pytest.approx(true, abs=1e-4)
    assert max(heights.values()) > 1.8
    assert [effect.name for effect in ann.client.take_effects()].count("jump") == 1


@pytest.mark.parametrize("numbers", [[0], [0, 0, *[0] * 8], [0, 17, *[0] * 8], [0, 1, *[999] * 8]])
def test_shared_inputs_that_no_server_would_send_are_refused(numbers):
    with pytest.raises(ProtocolError):
        InputCodec(Input, CITY.sharing.fields).read_shared(numbers)


@pytest.mark.parametrize(("name", "words"), [("horn", "no field 'horn'"), ("fire", "aimed press")])
def test_a_field_that_cannot_be_shared_is_refused_with_the_reason(name, words):
    @dataclass(frozen=True)
    class Keys:
        go: bool = flag()
        fire: bool = press(aimed=True)

    with pytest.raises(WingmirrorError, match=words):
        replace(CITY, input=Keys, apply_input=shares_input(name)(lambda *_: None))


@pytest.mark.parametrize("link", [Link, poor_link])
def test_a_delayed_input_acts_so_many_ticks_later_and_is_still_predicted_exactly(link):
    match = new_match()
    ann, car = driver(match, (0, 0), link())
    match.run(1)
    probe = Probe(match, ann, [car])
    for turn, delay in enumerate((3, 12, 0, 5)):
        ann.client.input_delay_ticks = delay
        probe.run(1)
        given_at, steer = ann.client.tick + 1, (-1) ** turn
        ann.input = Input(throttle=0.4, steer=steer)
        while ann.client.world[car].steer != steer:
            probe.run(1 / 60)
        assert ann.client.tick - given_at == delay
    assert max(probe.errors) < 1e-4
    assert len(probe.errors) > 0.9 * len(probe.leads)


@pytest.mark.parametrize(
    "values",
    [{"input_delay_ticks": n} for n in (-1, 13, 1.5)]
    + [{"interpolation_delay": seconds} for seconds in (-0.1, 100, float("nan"), "0.1")],
)
def test_a_setting_out_of_its_range_is_refused(values):
    with pytest.raises(WingmirrorError, match=f"{next(iter(values))} cannot be"):
        ClientSettings(**values)


def test_the_interpolation_delay_can_be_set():
    match = new_match()
    ann = match.join("ann", settings=ClientSettings(interpolation_delay=0.25))
    car = match.world[match.world.spawn("car", (0, 100), speed=10)]
    match.run(1.5)
    behind = car.position[0] - ann.client.frame()[car.id].position[0]
    assert behind / car.speed == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("every", [3, 12])
def test_prediction_stays_exact_on_a_poor_link_at_a_few_frames_a_second(every):
    match = new_match(seed=1)
    ann, car = driver(match, (0, 0), poor_link())
    probe = None
    for step in steps(match, 18):
        ann.paused = step % every > 0
        ann.input = Input(throttle=0.3, steer=step // every % 5 / 4 - 0.5)
        probe = probe or (step > 300 and Probe(match, ann, [car]))
        if probe:
            probe.observe()
    assert probe.p99 < 0.01
    # A longer lead makes rollbacks longer, and so a slow client slower still.
    assert ann.client.stats.lead_ticks < 12 + every
