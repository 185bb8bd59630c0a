import math
from itertools import pairwise

import pytest
from arena import ARENA
from stories import drawn, driven, new_match, steps, until

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.chat import Say
from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.channel import OVERHEAD_BYTES
from wingmirror.engine.server import interest_management
from wingmirror.engine.sim.entity_states import Change
from wingmirror.lab import Link, Match


def overhear(player):
    """The snapshots that reach a player from now on."""
    heard, update = [], player.client.update

    def listen(now):
        heard.extend(messages.read_snapshot(data) for data in player._channel.datagrams_in)
        update(now)

    player.client.update = listen
    return heard


def car_park(world, count):
    return [
        world.spawn("car", (i % 30 * 5 - 75, 10 + i // 30 * 2.6), dozes=True) for i in range(count)
    ]


def test_snapshots_come_thirty_a_second_and_half_of_the_clients_get_odd_ticks():
    match = new_match()
    heard = [overhear(match.join("p", at=(3 * i, 0))) for i in range(4)]
    match.run(1)
    assert {b.tick - a.tick for snapshots in heard for a, b in pairwise(snapshots)} == {2}
    assert sorted(snapshots[-1].tick % 2 for snapshots in heard) == [0, 0, 1, 1]


def test_each_snapshot_is_written_just_as_the_library_would_write_it():
    match = new_match()
    ann, _ = driver(match, (0, 0), poor_link())
    car_park(match.world, 100)
    datagrams, update = [], ann.client.update
    ann.client.update = lambda now: (datagrams.extend(ann._channel.datagrams_in), update(now))
    match.run(1)
    ann.client.request(Say("hello"))
    match.run(1)
    snapshots = list(map(messages.read_snapshot, datagrams))
    assert list(map(messages.encode_datagram, snapshots)) == datagrams
    endings = {(each.messages_received, bool(each.messages)) for each in snapshots}
    assert endings >= {(0, False), (1, False), (1, True)}


def test_nothing_that_is_at_rest_costs_a_byte():
    match = new_match()
    ann, _ = driver(match, (0, 0), poor_link())
    car_park(match.world, 600)
    match.world.spawn("car", (5, 0))
    match.world.spawn("person", (0, 3))
    match.run(3)
    assert len(ann.client.world) == len(match.world)
    heard, before = overhear(ann), ann.link.bytes_down
    match.run(1)
    assert {(s.count, len(s.exact_ids)) for s in heard} == {(0, 0)}
    assert ann.link.bytes_down - before <= 30 * (OVERHEAD_BYTES + 20)


def test_a_car_park_arrives_nearest_first_over_several_snapshots():
    match = new_match()
    cars = car_park(match.world, 600)
    match.run(1)
    ann = match.join("ann", poor_link())
    distance = {car: math.hypot(*match.world[car].position[:2]) for car in cars}
    known = [car for car in cars if car in ann.client.world]
    assert 20 < len(known) < 200
    assert max(distance[car] for car in known) < sorted(distance.values())[200]
    until(match, lambda: len(ann.client.world) == 601, 1)


def test_whatever_moves_is_in_every_snapshot_while_there_is_room():
    match = new_match()
    ann = match.join("ann", poor_link())
    for i in range(80):
        driven(match.world, (i % 10 * 20 - 100, 40 + i // 10 * 15), speed=6, steer=0.5 * (i % 2))
    match.run(2)
    heard, before = overhear(ann), ann.link.bytes_down
    match.run(2)
    assert {snapshot.count for snapshot in heard} == {80}
    assert (ann.link.bytes_down - before) * 8 / 2 < 160_000


@pytest.mark.parametrize("count", [250, 700])
def test_being_left_out_of_a_full_snapshot_neither_removes_nor_starves_a_twin(count):
    match = new_match()
    ann = match.join("ann", poor_link())
    people = [
        match.world[match.world.spawn("person", (i % 35 * 6 - 105, 30 + i // 35 * 6))]
        for i in range(count)
    ]
    match.run(1.5)
    twins = [ann.client.world[person.id] for person in people]
    heard, replica = overhear(ann), ann.client._reconciler.replica
    left_out, start = 0, match.world.tick
    for step in steps(match, 1.5):
        for person in people:
            turn = step / 8 + person.id
            person.control(Input(move_x=math.cos(turn), move_y=math.sin(turn)))
        assert all(ann.client.world.get(twin.id) is twin for twin in twins)
        ages = replica.tick - replica.confirmed[[person.id for person in people]]
        left_out = max(left_out, (ages > 0).sum())
    assert replica.confirmed[[person.id for person in people]].min() > start + 10
    assert left_out > 50
    assert heard[-1].complete == (count == 250)


def test_what_waits_to_be_sent_again_after_a_respawn_is_not_confirmed_as_unchanged():
    match = Match(game=ARENA)
    world, ann = match.world, match.join("ann")
    balls = [world.spawn("ball", (i % 20 * 4, 30 + i // 20 * 4), 1, 6) for i in range(300)]
    match.run(1)
    world.despawn(ann.character)
    replica, errors = ann.client.replica, []
    for _ in steps(match, 0.2):
        confirmed = [n for n in balls if replica.confirmed[n] == world.tick]
        errors += [math.dist(replica.states[n, :3], world[n].position) for n in confirmed]
    assert max(errors) < 0.02


def test_what_comes_back_before_its_removal_arrived_is_not_confirmed_as_unchanged():
    match = Match(game=ARENA)
    world, ann = match.world, match.join("ann")
    balls = [world.spawn("ball", (i % 20 * 4, 30 + i // 20 * 4), 1, 6) for i in range(300)]
    match.run(1)
    home = world[ann.character].position
    ann.link.cut(0.1)
    world.teleport(ann.character, (900, 0, 1))
    match.run(0.1)
    world.teleport(ann.character, home)
    replica, errors = ann.client.replica, []
    for _ in steps(match, 0.2):
        confirmed = [n for n in balls if n in replica and replica.confirmed[n] == world.tick]
        errors += [math.dist(replica.states[n, :3], world[n].position) for n in confirmed]
    assert max(errors) < 0.02


def test_interest_reaches_two_hundred_metres_with_hysteresis():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    car = match.world.spawn("car", (0, 0))
    known = []
    for distance in (230, 210, 195, 210, 225, 210):
        match.world.teleport(car, (distance, 0))
        match.run(0.2)
        known.append(car in ann.client.world)
    assert known == [False, False, True, True, False, False]


def test_parked_cars_come_and_go_as_a_player_drives_past():
    match = new_match()
    ann, car = driver(match, (-300, 0), poor_link())
    parked = match.world.spawn("car", (-50, 20), dozes=True)
    ann.input = Input(throttle=1)
    until(match, lambda: parked in ann.client.world)
    assert match.world[car].position[0] == pytest.approx(-246, abs=5)
    until(match, lambda: parked not in ann.client.world, 20)
    assert match.world[car].position[0] == pytest.approx(175, abs=7)


def test_a_driver_comes_into_view_with_the_car():
    match = new_match()
    ann = match.join("ann", poor_link())
    car = driven(match.world, (260, 5), math.pi, 30)
    rider = car.riders[0].id
    until(match, lambda: car.id in ann.client.frame())
    assert math.dist(drawn(ann, rider).position, drawn(ann, car.id).position) < 1


def test_the_own_body_and_at_most_eight_in_reach_are_sent_exactly():
    match = new_match()
    ann = match.join("ann", Link(), at=(0.001, 0.002))
    near = [match.world.spawn("person", (math.cos(i) * 2, math.sin(i) * 2)) for i in range(11)]
    far = match.world.spawn("person", (40, 0))
    for number in (*near, far):
        match.world[number].control(Input(move_x=0.25))
    ann.input = Input(move_x=0.25)
    match.run(0.5)
    heard = overhear(ann)
    match.run(0.2)
    for snapshot in heard:
        assert snapshot.exact_ids[0] == ann.character
        assert len(snapshot.exact_ids) == 9
        assert set(snapshot.exact_ids[1:]) < set(near)


def test_a_far_car_is_sent_coarsely_only_while_it_moves_and_is_far():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    near, far = (driven(match.world, (x, 0), throttle=0.3125, steer=0.625) for x in (12, 90))
    match.run(3)
    twins = ann.client.world
    assert (twins[near.id].throttle, twins[near.id].steer) == (0.3125, 0.625)
    assert (twins[far.id].throttle, twins[far.id].steer) == (0.5, 0)
    assert 0 < abs(twins[far.id].wheel_angle - far.wheel_angle) <= 1 / 8
    sent = match.server.entity_table.states[far.id].copy()
    match.world.entities.transition(far, Change.HOLD)
    match.run(1)
    assert (twins[far.id].throttle, twins[far.id].wheel_angle) == (0.3125, far.wheel_angle)
    assert twins[far.id].state == pytest.approx(sent, abs=1 / 64)


def test_a_car_that_comes_fast_is_sent_finely_before_it_is_drawn_in_the_present():
    match = new_match()
    ann, _ = driver(match, (0, 0), poor_link())
    other = driven(match.world, (190, 3), math.pi, 40, throttle=0.796875)
    timelines = set()
    for _ in steps(match, 4.6):
        if other.id in (frame := ann.client.frame()):
            timelines.add((frame[other.id].timeline, ann.client.world[other.id].throttle))
    assert timelines == {("interpolated", 1), ("interpolated", 0.796875), ("predicted", 0.796875)}


def test_a_replica_ends_up_as_the_server_has_it_after_heavy_loss():
    match = new_match()
    ann = match.join("ann", Link(200, 150, 0.4, 0.2), at=(0, -30))
    cars = [match.world.spawn("car", (0, 6 * i), 0, i, dozes=True, paint=i) for i in range(6)]
    match.run(12)
    for car in cars:
        twin, entity = ann.client.world[car], match.world[car]
        assert (twin.mode, twin.state, twin.paint) == ("dormant", entity.state, entity.paint)


@pytest.mark.parametrize("wait", [0, 1])
def test_no_change_is_lost_when_the_world_is_stepped_alone_in_mid_match(wait):
    match = new_match()
    ann = match.join("ann")
    car = match.world[match.world.spawn("car", (30, 0), dozes=True)]
    match.run(1 + wait / 60)
    car.paint = 9
    match.step()
    match.world.step()
    match.run(0.2)
    assert ann.client.world[car.id].paint == 9


def test_no_change_is_lost_when_the_stamps_start_a_new_epoch(monkeypatch):
    monkeypatch.setattr(interest_management, "EPOCH_TICKS", 23)
    match = new_match()
    ann, _ = driver(match, (0, 0), poor_link())
    cars = car_park(match.world, 30)
    match.run(2)
    ann.input = Input(throttle=0.3)
    for number, car in enumerate(cars):
        match.world[car].paint = 1 + number % 15
        if number % 3 == 0:
            match.world.despawn(car)
        match.run(0.1)
    match.run(1)
    assert match.server.snapshots.interest.sets.epoch > match.world.tick - 23
    assert list(ann.client.world) == list(match.world)
    assert all(ann.client.world[c].paint == match.world[c].paint for c in cars if c in match.world)
