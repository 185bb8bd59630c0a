"""Judged by what is drawn: bodies in touch share a time, and events show at their own time."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from stories import drawn, driven, new_match, steps, tap, until

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.engine import (
    Box,
    Capsule,
    Entity,
    Game,
    Geometry,
    Kind,
    ServerSettings,
    Solid,
    block,
    real,
    whole,
)
from wingmirror.engine.client.timelines import Track
from wingmirror.engine.protocol import delta_decoding
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import Link, Match
from wingmirror.vectors import relative


@dataclass(frozen=True)
class Nothing:
    x: float = real(-1, 1)


class Bolt(Entity):
    charge: int = whole(0, 999)


YARD = Game(
    name="yard",
    level=Geometry(hulls=[block((-300, -300, -1), (300, 300, 0))]),
    kinds=[
        Kind("pawn", solid=Solid([Capsule(0.5)], 80, upright=True)),
        Kind("bolt", Bolt, Solid([Capsule(0.15)], 5, falls=False)),
        Kind("scorch", solid=Solid([Capsule(0.1)], 1, hits=0), fixed=True),
        Kind("sledge", solid=Solid([Box((4, 1, 0.2))], 500, friction=0)),
        Kind("box", solid=Solid([Box((0.3, 0.3, 0.3))], 5, friction=0)),
    ],
    input=Nothing,
    apply_input=lambda *_: None,
    join=lambda world, name: world.spawn("pawn", (0, 0)),
)


def pose(thing):
    return (*thing.position, *thing.rotation)


def kink(path):
    """Return the greatest change from one frame's step to the next."""
    return np.linalg.norm(np.diff(path, 2, axis=0), axis=1).max()


def watching(link=None, **options):
    match = Match(game=YARD)
    cat = match.join("cat", link or Link(150), **options)
    match.run(2)
    return match, cat


def test_a_load_keeps_its_place_on_a_passing_sledge_through_both_blends():
    match, cat = watching(poor_link())
    world = match.world
    sledge = world.spawn("sledge", (-50, 6, 0.2), 0.0, 15.0)
    # A small box at either end comes into reach much later than the sledge does.
    boxes = [world.spawn("box", (x, 6, 0.7), 0.0, 15.0) for x in (-53, -47)]
    match.run(0.5)
    seen = []
    for _ in steps(match, 7):
        frame = cat.client.frame()
        seen.append(frame[sledge].timeline)
        for box in boxes:
            true, shown = (relative(pose(of[sledge]), pose(of[box])) for of in (world, frame))
            assert math.dist(true[:3], shown[:3]) < 0.1
    assert (seen[0], seen[200], seen[-1]) == ("interpolated", "predicted", "interpolated")


@pytest.mark.slow
def test_someone_on_a_trucks_roof_stays_there_for_the_driver_and_for_a_bystander():
    match = new_match()
    ann, truck = match.join("ann", poor_link()), match.world.spawn("truck", (-30, 0))
    match.world.seat(ann.character, truck)
    bob, cat = (match.join(name, poor_link(), at=(40, y)) for name, y in (("bob", 30), ("cat", 5)))
    world = match.world
    world.teleport(bob.character, (-31, 0, 4.2))
    match.run(2)
    ann.input = Input(throttle=0.5)
    while world[truck].position[0] < 75:
        match.step()
        true = relative(pose(world[truck]), pose(world[bob.character]))[:3]
        for player in (ann, bob, cat):
            frame = player.client.frame()
            assert (
                math.dist(true, relative(pose(frame[truck]), pose(frame[bob.character]))[:3]) < 0.1
            )
    assert true[2] > 1


@pytest.mark.parametrize("apart", [3, 8, 14, 25])
@pytest.mark.parametrize("my_speed", [0, 1])
def test_someone_who_runs_into_the_player_is_drawn_touching_when_they_are_felt(apart, my_speed):
    match = new_match()
    ann, bob = (match.join(name, Link(150), at=(x, 0)) for name, x in (("ann", 0), ("bob", apart)))
    match.run(2)
    ann.input, bob.input = Input(move_x=my_speed, sprint=True), Input(move_x=-1, sprint=True)

    def gap(of):
        return math.dist(of[ann.character].position, of[bob.character].position)

    gaps = [(gap(ann.client.world), gap(ann.client.frame())) for _ in steps(match, 0.6 + apart / 6)]
    assert next(shown for felt, shown in gaps if felt < 0.62) < 0.9
    assert min(shown for _, shown in gaps) > 0.5


def test_a_passenger_rides_smoothly_however_the_driver_steers_and_gets_out_without_a_jump():
    match = new_match()
    ann, car = driver(match, (-300, 0), poor_link())
    bob = match.join("bob", poor_link())
    match.world.seat(bob.character, car)
    ann.input = Input(throttle=0.55)
    match.run(5)
    path, headings = [], []
    for step in steps(match, 4):
        ann.input = Input(throttle=0.55, steer=1 if (step + 15) // 30 % 2 else -1)
        path.append(drawn(bob, bob.character).position)
        headings.append([math.degrees(drawn(bob, car).heading)])
    assert kink(path) < 0.05
    assert kink(headings) < 1

    ann.input, me = Input(throttle=0.55), match.world[bob.character]
    match.world.place(me, (*me.position[:2], 3.0, *me.state[3:]))
    me.on_placed(match.world)
    path, speed = [drawn(bob, bob.character).position for _ in steps(match, 0.8)], me.speed
    assert bob.client.controlled == bob.character
    assert np.diff(path, axis=0)[:, 0].max() * 60 < 1.7 * max(speed, match.world[car].speed)


@pytest.mark.parametrize("remotes", ["predicted", "interpolated"])
def test_a_far_shot_appears_changes_and_is_replaced_where_it_did_on_the_server(remotes):
    match, cat = watching(remotes=remotes)
    world, seen = match.world, []
    bolt = world.spawn("bolt", (0, 60, 1), 0.0, 30.0)
    for step in steps(match, 1.2):
        if step < 40:
            world[bolt].charge = round(world[bolt].position[0])
        if step == 40:
            end = world[bolt].position
            world.despawn(bolt)
            assert world.spawn("scorch", end) == bolt
        if bolt in (frame := cat.client.frame()):
            charge = frame.field("charge")[list(frame).index(bolt)]
            seen.append((frame[bolt].kind, frame[bolt].position[0], charge))
    flight = [(x, charge) for kind, x, charge in seen if kind == "bolt"]
    xs = [x for x, _ in flight]
    assert xs[0] < 1.6
    assert xs[-1] > end[0] - 1.1
    assert (np.diff(xs) < 0.01).sum() <= 1
    assert all(-0.6 < x - charge < 2.1 for x, charge in flight)
    assert [kind for kind, _, _ in seen[len(flight) :]] == ["scorch"] * (len(seen) - len(flight))
    assert len(seen) > len(flight)


def test_a_far_shot_that_takes_the_id_of_something_near_does_not_hang():
    match, cat = watching()
    near = match.world.spawn("bolt", (1.5, 0, 1))
    match.run(0.5)
    match.world.despawn(near)
    assert match.world.spawn("bolt", (0, 60, 1), 0.0, 30.0) == near
    path = [each.position for _ in steps(match, 2.5) if (each := cat.client.frame().get(near))]
    xs = [x for x, y, _ in path if y > 50]
    assert len(xs) > 130
    assert np.diff(xs).min() > 0.25


def test_a_far_teleport_is_drawn_once_the_way_up_to_it_has_been():
    match, cat = watching()
    bolt = match.world.spawn("bolt", (0, 60, 1), 0.0, 30.0)
    match.run(1)
    left_at = match.world[bolt].position[0]
    match.world.teleport(bolt, (0, 90, 1))
    path = [drawn(cat, bolt).position for _ in steps(match, 0.5)]
    assert max(x for x, y, _ in path if y == 60) > left_at - 1.1
    assert {y for _, y, _ in path} == {60, 90}


def test_what_gets_on_and_off_a_carrier_while_snapshots_are_lost_is_drawn_without_a_pop():
    match, cat = watching()
    world = match.world
    sledge, box = (
        world.spawn("sledge", (0, 60, 0.2), 0.0, 6.0),
        world.spawn("box", (0, 63), 0.0, 6.0),
    )
    match.run(1)
    path = []
    for step in steps(match, 3):
        if step in (10, 90):
            cat.link.cut(0.3)
        if step == 20:
            world.attach(box, sledge, 0, (0.0, 1.5, 0.1, 0.0, 0.0, 0.0, 1.0))
        if step == 100:
            world.place(box, (world[box].position[0], 63.0, *world[box].state[2:]))
        path.append(drawn(cat, box).position)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.25


def riding_within_reach(speed):
    """Return a match, its player, and a box on a sledge beside that player."""
    match, cat = watching()
    world = match.world
    x, y, _ = world[cat.character].position
    sledge = world.spawn("sledge", (x, y + 3, 0.2), 0.0, speed)
    box = world.spawn("box", (x, y + 6))
    world.attach(box, sledge, 0, (0.0, 1.5, 0.1, 0.0, 0.0, 0.0, 1.0))
    match.run(2)
    assert drawn(cat, box).timeline == "predicted"
    return match, cat, sledge, box


@pytest.mark.parametrize("ticks_later", [2, 4])
def test_what_has_just_got_off_a_carrier_does_not_go_along_when_that_is_teleported(ticks_later):
    match, cat, sledge, box = riding_within_reach(0.2)
    world, x = match.world, match.world[box].position[0]
    # In the past it is in the carrier's axes, and the blend toward the past begins.
    cat.client._playing.timelines.tracks[box].weight = 0.0
    world.place(box, world[box].state)
    seen = []
    for step in steps(match, 1):
        if step == ticks_later:
            world.teleport(sledge, (x + 80, 0))
        seen.append(drawn(cat, box).position[0])
    assert max(seen) < x + 0.5


def test_a_rider_whose_carrier_is_not_known_is_not_drawn():
    match, cat, sledge, box = riding_within_reach(0)
    replica = cat.client.replica
    # This is what a full snapshot does that has room for the carrier's removal, and not the rider.
    replica.known[sledge] = False
    replica.ids = replica.known.nonzero()[0]
    replica.fields_changed.add(sledge)
    match.run(0.1)
    assert box in cat.client.world
    assert box not in cat.client.frame()


def test_a_rider_who_joins_a_still_carrier_in_the_present_is_eased_to_their_new_seat():
    match, cat = watching()
    world = match.world
    x, y, _ = world[cat.character].position
    sledge, box = world.spawn("sledge", (x, y + 12, 0.2)), world.spawn("box", (x, y + 15))
    world.attach(box, sledge, 0, (0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 1.0))
    match.run(2)
    assert drawn(cat, box).timeline == "interpolated"
    world.attach(box, sledge, 0, (1.0, 0.0, 0.5, 0.0, 0.0, 0.0, 1.0))
    world.give(sledge, cat.character)
    path = [drawn(cat, box).position for _ in steps(match, 1)]
    assert drawn(cat, box).timeline == "predicted"
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.25


@pytest.mark.parametrize("cause", ["given to the player", "the player lands against them"])
def test_a_still_body_that_comes_into_the_present_with_one_that_brushes_it_blends_with_it(cause):
    match, cat = watching()
    world, tracks = match.world, cat.client._playing.timelines.tracks
    still, passer = world.spawn("box", (40, 0)), world.spawn("box", (39.5, 0.75))
    match.run(1)
    world[passer].body.set_velocity((1, 0, 0))
    match.run(0.4)
    if cause == "given to the player":
        world.give(still, cat.character)
        world.give(passer, cat.character)
    else:
        world.teleport(cat.character, (40, 1.6))
    until(match, lambda: still in tracks)
    assert tracks[still].weight == tracks[passer].weight < 0.5
    assert tracks[cat.character].weight == 1


def test_a_body_that_sped_up_during_an_outage_still_blends_into_the_present():
    match, cat = watching()
    world = match.world
    box = world.spawn("box", (40, 0))
    match.run(1)
    cat.link.cut(2.5)
    path = []
    for step in steps(match, 4):
        world[box].body.set_velocity((0, min(step / 12, 14), 0))
        if step == 170:
            world.give(box, cat.character)
        path.append(drawn(cat, box).position)
    assert drawn(cat, box).timeline == "predicted"
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 2 * 14 / 60


def test_a_still_body_that_is_pushed_by_one_on_its_way_to_the_past_joins_it_there():
    match, cat = watching()
    world, tracks = match.world, cat.client._playing.timelines.tracks
    still, pusher = world.spawn("box", (40, 0)), world.spawn("box", (39.3, 0))
    match.run(1)
    tracks[pusher] = Track(0.9)
    world[pusher].body.set_velocity((0.2, 0, 0))
    until(match, lambda: still in tracks)
    assert tracks[still].weight == pytest.approx(tracks[pusher].weight, abs=0.05)
    assert tracks[pusher].weight < 0.9


@pytest.fixture
def leave_out(monkeypatch):
    """A set of ids, which the snapshots that a client decodes then have no room for."""
    decode, starved = delta_decoding.decode, set()

    def without_them(tick, count, body, baselines, width):
        changes = decode(tick, count, body, baselines, width)
        is_kept = ~np.isin(changes.ids, list(starved))
        return changes._replace(
            ids=changes.ids[is_kept],
            rows=changes.rows[is_kept],
            removed=np.setdiff1d(changes.removed, list(starved)).astype(np.int64),
            left_out=np.union1d(changes.left_out, list(starved)).astype(np.int64),
        )

    monkeypatch.setattr(delta_decoding, "decode", without_them)
    return starved


def test_a_simulated_body_that_snapshots_leave_out_is_not_put_back_in_time(leave_out):
    match = Match(game=YARD, settings=ServerSettings(exact_bodies=0))
    cat = match.join("cat", Link(150))
    bolt = match.world.spawn("bolt", (0, 5, 3), speed=30, owner=cat.character)
    match.run(1)
    leave_out.add(bolt)
    match.run(0.1)
    ahead = (cat.client.tick - match.world.tick) * 30 / 60
    expected = match.world[bolt].position[0] + ahead
    assert cat.client.world[bolt].position[0] == pytest.approx(expected, abs=0.05)


def test_a_rider_that_snapshots_leave_out_does_not_ride_on_a_rider_with_its_carriers_id(leave_out):
    match, cat, sledge, box = riding_within_reach(0)
    world = match.world
    leave_out.add(box)
    world.despawn(sledge)
    assert world.spawn("box", (0, 9)) == sledge
    match.run(0.05)
    world.attach(sledge, world.spawn("sledge", (0, 12)), 0, (0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 1.0))
    match.run(0.15)
    check_invariants(cat.client.world)
    assert cat.client.world[sledge].carrier is not None


def test_a_passenger_whose_carrier_is_despawned_blends_from_where_they_were_drawn():
    match = Match(game=replace(YARD, controlled=lambda each: None if each.carrier else each))
    cat, world = match.join("cat", Link(150), remotes="interpolated"), match.world
    sledge = world.spawn("sledge", (0, 9, 0.2), 0.0, 10.0)
    world.attach(cat.character, sledge, 0, (0.0, 0.0, 0.8, 0.0, 0.0, 0.0, 1.0))
    match.run(2)
    world.place(cat.character, world[cat.character].state)
    world.despawn(sledge)
    path = [drawn(cat, cat.character).position for _ in steps(match, 1)]
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 2 * 10 / 60


@pytest.mark.parametrize("kind", ["bolt", "scorch"])
def test_what_comes_and_goes_within_reach_shows_as_soon_as_the_client_knows(kind):
    match, cat = watching()
    number = match.world.spawn(kind, (1.5, 0, 1))
    for step in steps(match, 1):
        if step == 30:
            match.world.despawn(number)
        assert (number in cat.client.frame()) == (number in cat.client.world)


@pytest.mark.parametrize("seat", ["driver", "passenger"])
def test_the_server_takes_a_rider_who_fires_to_be_where_they_were_drawn(seat):
    match = new_match()
    ann, car = driver(match, (-300, 0), poor_link())
    bob = match.join("bob", poor_link())
    match.world.seat(bob.character, car)
    ann.input = Input(throttle=0.5)
    match.run(5)
    player = ann if seat == "driver" else bob
    seen, tick = drawn(player, player.character).position, player.client.tick + 1
    tap(player, "fire")
    until(match, lambda: match.world.tick == tick)
    assert math.dist(match.world.pose_as_seen(player.character, player.character)[:3], seen) < 0.2


def cruising(link):
    """Return a match, and a player who drives with a car beside theirs and another far off."""
    match = new_match()
    ann, mine = driver(match, (-400, 0), link)
    ann.input = Input(throttle=0.5)
    others = [driven(match.world, (-400, y), throttle=0.5).id for y in (5, 120)]
    match.run(5)
    return match, ann, [mine, *others]


def paces(match, player, cars, seconds):
    """Return each car's drawn steps along x, as shares of its true ones."""
    xs, speeds = [], []
    for _ in steps(match, seconds):
        frame = player.client.frame()
        xs.append([frame[car].position[0] for car in cars])
        speeds.append([match.world[car].speed for car in cars])
    return np.diff(xs, axis=0) * 60 / speeds[1:]


def delay_of(match, player, car):
    return (match.world[car].position[0] - drawn(player, car).position[0]) / match.world[car].speed


@pytest.mark.parametrize(("before", "after"), [(50, 300), (300, 50)])
def test_a_change_of_route_is_made_up_at_under_twice_the_pace_and_never_backwards(before, after):
    match, ann, cars = cruising(Link(before))
    ann.link.rtt_ms = after
    found = paces(match, ann, cars, 3)
    assert -0.01 < found.min() < found.max() < 2
    assert delay_of(match, ann, cars[2]) == pytest.approx(after / 2000 + 0.1, abs=0.02)


@pytest.mark.parametrize("seconds", [0.3, 0.9, 2])
@pytest.mark.parametrize("mishap", ["cut link", "frozen server"])
def test_a_gap_is_made_up_at_under_twice_the_pace_and_never_backwards(mishap, seconds):
    match, ann, cars = cruising(Link(100))
    if mishap == "cut link":
        ann.link.cut(seconds)
    else:
        match.paused = True
    during = paces(match, ann, cars, seconds)
    match.paused = False
    found = np.concatenate((during, paces(match, ann, cars, 1.5 + 2 * seconds)))
    assert -0.01 < found.min() < found.max() < 2
    assert delay_of(match, ann, cars[2]) == pytest.approx(0.05 + 0.1, abs=0.02)
    assert math.dist(drawn(ann, cars[0]).position, ann.client.world[cars[0]].position) < 0.4


def test_after_a_gap_of_over_three_seconds_the_picture_cuts_to_the_right_time():
    match, ann, cars = cruising(Link(100))
    ann.link.cut(4)
    match.run(4.7)
    assert delay_of(match, ann, cars[2]) == pytest.approx(0.05 + 0.1, abs=0.02)


def paces_at_speed(match, player, ids, speed, seconds):
    """Return each entity's drawn speed along x in each frame, as a share of its true speed."""
    xs = []
    for _ in steps(match, seconds):
        frame = player.client.frame()
        xs.append([frame[number].position[0] for number in ids])
    return np.diff(xs, axis=0) * 60 / speed


def test_what_full_snapshots_leave_out_catches_up_at_under_twice_its_pace():
    match, cat = watching()
    world, rng = match.world, np.random.default_rng(0)
    far = [world.spawn("bolt", (-15, 150 + i, 9), speed=6) for i in range(20)]
    match.run(0.5)
    crowd = [world.spawn("bolt", (i % 20 - 10, 12 + i // 20, 9)) for i in range(300)]
    seen = []
    for _ in range(40):
        # These change in every column, so a snapshot has room for only some of them.
        for number in crowd:
            world[number].body.set_motion(
                tuple(rng.uniform(-1, 1, 3)), tuple(rng.uniform(-9, 9, 3))
            )
        seen.append(paces_at_speed(match, cat, far, 6, 0.1))
    for number in crowd:
        world.despawn(number)
    seen = np.concatenate((*seen, paces_at_speed(match, cat, far, 6, 2)))
    assert (seen == 0).mean() > 0.1
    assert seen.min() >= 0
    assert seen.max() < 2
    behind = [world[n].position[0] - cat.client.frame()[n].position[0] for n in far]
    assert max(behind) < 6 * 0.22


def test_on_a_mobile_link_with_stalls_nothing_runs_backwards_or_at_twice_its_pace(tmp_path):
    times, now, rng = [], 0, np.random.default_rng(0)
    for stall in (0, 300, 1200, 150, 2500, 600):
        now += stall
        for _ in range(500):
            times.append(now := now + int(rng.integers(1, 12)))
    (tmp_path / "trace").write_text("\n".join(map(str, times)))
    match, cat = watching(Link(50, down_trace=tmp_path / "trace", up_trace=tmp_path / "trace"))
    bolts = [match.world.spawn("bolt", (-60, y, 3), speed=6) for y in (3, 100)]
    match.run(0.5)
    seen = paces_at_speed(match, cat, bolts, 6, 20)
    assert (seen == 0).mean() > 0.05
    assert seen.min() > -0.02
    assert seen.max() < 2
