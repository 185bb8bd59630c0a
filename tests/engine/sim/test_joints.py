"""Joints hold, and are replicated, predicted, rolled back, dozed and recorded like any entity."""

from math import cos, dist, pi, sin

import pytest
from playground import match_with, p99, poor_link, prediction_errors, spawned, world_with
from stories import run, steps

from wingmirror import Input, WingmirrorError
from wingmirror.bench import mechanisms
from wingmirror.bench.mechanisms import HAMMER, LINK, add_chain, add_hammer
from wingmirror.engine import (
    DT,
    GRAVITY,
    Ball,
    Capsule,
    Entity,
    Fixed,
    Hinge,
    Joint,
    Kind,
    Motor,
    Slider,
    Solid,
    Spring,
    System,
)
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import DrawProbe
from wingmirror.parts import Person
from wingmirror.vectors import NO_TURN, compose, relative

CRANE = Kind("crane", solid=Solid([Capsule(0.1)], 1), path=lambda _, t: (t * DT, 0, 6, *NO_TURN))
KINDS = HAMMER, LINK, CRANE


def hung(joint_type):
    world = world_with(*KINDS)
    post, crate = spawned(world, "post", (0, 0, 9), 0.7), spawned(world, "crate", (2, 0, 9), -2)
    return world, crate, world.add_joint(post, crate, joint_type)


def test_a_hinge_swings_down_to_its_limit_and_stays_in_its_plane():
    world, crate, joint = hung(Hinge((0, 0, 9), (0, 1, 0), limits=(-0.2, 0.5)))
    run(world, 2)
    assert joint.travel == pytest.approx(0.5, abs=0.01)
    assert crate.position == pytest.approx((2 * cos(0.5), 0, 9 - 2 * sin(0.5)), abs=0.02)
    check_invariants(world)


@pytest.mark.parametrize("axis", [(0, 0, 1), (0, 0, -3)])
def test_a_motor_turns_a_hinge_anticlockwise_and_can_be_changed(axis):
    world, crate, joint = hung(Hinge((0, 0, 9), axis, motor=Motor(1.5, 5000)))
    run(world, 1)
    assert crate.spin[2] == pytest.approx(1.5 if axis[2] > 0 else -1.5, abs=0.01)
    assert joint.travel == pytest.approx(1.5, abs=0.1)
    joint.motor_speed = 0
    run(world, 0.5)
    assert crate.speed < 0.01


@pytest.mark.parametrize(("force", "end"), [(500, 2), (300, -1)])
def test_a_sliders_motor_lifts_only_what_its_force_can(force, end):
    world, crate, joint = hung(Slider((0, 0, 1), limits=(-1, 2), motor=Motor(2, force)))
    run(world, 3)
    assert joint.travel == pytest.approx(end, abs=0.01)
    assert crate.position == pytest.approx((2, 0, 9 + end), abs=0.01)


def test_a_ball_joint_swings_no_further_than_it_may():
    world, crate, _ = hung(Ball((0, 0, 9), swing=0.4))
    run(world, 2)
    assert crate.position == pytest.approx((2 * cos(0.4), 0, 9 - 2 * sin(0.4)), abs=0.03)


def test_a_fixed_joint_holds_a_body_as_it_was():
    world, crate, _ = hung(Fixed())
    before = crate.state
    run(world, 2)
    assert crate.state == pytest.approx(before, abs=0.005)


@pytest.mark.parametrize(
    ("more", "length"),
    [({"stiffness": 400, "damping": 200}, 1 + 40 * GRAVITY / 400), ({"longest": 3}, 3)],
)
def test_a_spring_stretches_by_its_load_and_a_rope_to_its_length(more, length):
    world, crate, joint = hung(Spring((2, 0, 10), (2, 0, 9), **more))
    run(world, 5)
    assert joint.travel == pytest.approx(length, abs=0.02)
    assert crate.position[2] == pytest.approx(10 - length, abs=0.02)


def test_a_chain_bears_a_load_many_times_its_weight_and_follows_a_mover():
    world = world_with(*KINDS)
    links = add_chain(world, spawned(world, "crane", (0, 0)))
    world.despawn(links.pop())
    load = spawned(world, "hammer", (0, 0, 1))
    world.add_joint(links[-1], load, Ball((0, 0, 1.5)))
    run(world, 5)
    assert max(joint.gap() for joint in world.every(Joint)) < 0.01
    assert load.position[0] == pytest.approx(5, abs=1)


def test_a_hammer_is_drawn_on_its_pivot_as_it_comes_into_the_present_and_hits():
    match = match_with(*KINDS)
    head = add_hammer(match.world)
    [joint] = match.world.joints_of(head)
    ann = match.join("ann", poor_link(), at=(0, -14))
    match.run(1)
    player, probe, speeds, gaps = match.world[ann.character], DrawProbe(match, ann), [], []

    def look():
        ann.input = Input(move_y=float(player.position[1] < -0.7))
        probe.observe()
        speeds.append(abs(player.velocity[0]))
        drawn = ann.client.frame()[head.id]
        gaps.append(
            dist(compose(drawn.position + drawn.rotation, (0, 0, 4, *NO_TURN))[:3], (0, 0, 5))
        )

    errors = prediction_errors(match, ann, [player, head], 8, look)
    assert max(speeds) > 3
    assert max(p99(errors[player.id]), p99(errors[head.id])) < 0.02
    assert max(gaps) < 0.03
    assert probe.overlap < 0.05
    assert joint.id not in ann.client.frame()


@pytest.mark.parametrize("scene", [mechanisms.hammer, mechanisms.see_saw, mechanisms.chain])
def test_a_mechanism_and_the_player_in_it_are_predicted(scene):
    assert scene(seed=11) < 0.02


def test_a_client_knows_a_joint_only_near_it_and_has_it_again_on_coming_back():
    match = match_with(*KINDS)
    head = add_hammer(match.world)
    [joint] = match.world.joints_of(head)
    ann = match.join("ann", poor_link(), at=(0, 3))
    for y in (400, 3):
        match.world.teleport(ann.character, (0, y))
        match.run(1)
        assert (joint.id in ann.client.world) == (y == 3)
        check_invariants(ann.client.world)
    assert p99(prediction_errors(match, ann, [head], 1)[head.id]) < 0.002


def test_a_joint_goes_with_its_bodies_however_far_they_travel():
    match = match_with(*KINDS)
    world = match.world
    car, load = spawned(world, "car", (-500, 0)), spawned(world, "crate", (-505, 0))
    joint = world.add_joint(car, load, Spring(car.position, load.position, longest=5))
    ann = match.join("ann", poor_link(), at=(0, 3))
    for entity, x in ((car, 0), (load, -5)):
        world.teleport(entity, (x, 0))
    match.run(1)
    assert ann.client.world[joint.id].linked() == tuple(ann.client.world[e.id] for e in (car, load))


def test_bodies_on_one_fixed_anchor_wake_and_are_simulated_apart():
    match = match_with(*KINDS)
    world, post = match.world, spawned(match.world, "post", (0, 0, 5.5))
    near, far = add_chain(world, post, -40, dozes=True), add_chain(world, post, 40, dozes=True)
    ann = match.join("ann", poor_link(), at=(-40, 2))
    match.run(1)
    near[-1].body.push((5, 0, 0))
    match.run(0.5)
    assert ({e.mode for e in near}, {e.mode for e in far}) == ({"simulated"}, {"dormant"})
    far[-1].body.push((5, 0, 0))
    match.run(0.5)
    twins = ann.client.world
    assert [twins[e.id].mode for e in (near[0], far[0])] == ["simulated", "proxy"]


@pytest.mark.parametrize("how", ["joint", "anchor", "teleport"])
def test_what_dozed_on_a_joint_falls_when_that_breaks(how):
    match = match_with(*KINDS)
    world = match.world
    post, crate = spawned(world, "post", (0, 0, 6)), spawned(world, "crate", (0, 0, 4), dozes=True)
    joint = world.add_joint(post, crate, Ball((0, 0, 6)))
    ann = match.join("ann", poor_link(), at=(0, 2))
    match.run(1)
    assert crate.mode == "dormant"
    if how == "teleport":
        world.teleport(post, (30, 0, 6))
    else:
        world.despawn(joint if how == "joint" else post)
    match.run(2)
    assert world.every(Joint) == ann.client.world.every(Joint) == []
    assert crate.position == pytest.approx((0, 0, 0.5), abs=0.02)
    assert ann.client.frame()[crate.id].position == pytest.approx(crate.position, abs=0.02)


def test_a_running_motor_keeps_its_body_awake_and_starting_one_wakes_it():
    world = world_with(*KINDS)
    post, crate = spawned(world, "post", (0, 0, 6)), spawned(world, "crate", (0, 0, 4), dozes=True)
    joint = world.add_joint(post, crate, Hinge((0, 0, 6), (0, 0, 1), motor=Motor(0, 100)))
    run(world, 1)
    assert crate.mode == "dormant"
    joint.motor_speed = 0.05
    run(world, 8)
    assert joint.travel == pytest.approx(0.4, abs=0.01)


def grab(world):
    """Have whoever sprints hold the crate, and let it go when they stop."""
    for person in world.awake(Entity):
        if person.is_player:
            joints = world.joints_of(person)
            crates = [e for e in world.bodies_within(person, 1) if e.kind == "crate"]
            if person.sprint and crates and not joints:
                rope = Spring(person.position, crates[0].position, longest=1.6)
                world.add_joint(person, crates[0], rope)
            elif joints and not person.sprint:
                world.despawn(joints[0])


def test_a_predicted_system_may_make_and_break_joints():
    match = match_with(*KINDS, before=[System(grab, predicted=True)])
    crate = spawned(match.world, "crate", (-1.3, 0))
    ann = match.join("ann", poor_link(), at=(0, 0))
    match.run(1)
    errors = []
    for sprint in (True, False):
        ann.input = Input(move_x=0.5, sprint=sprint)
        errors += prediction_errors(match, ann, [crate], 1.5)[crate.id]
        check_invariants(ann.client.world)
        assert len(ann.client.world.every(Joint)) == sprint
    assert 2 < crate.position[0] < match.world[ann.character].position[0] - 2.5
    assert max(errors) < 0.02


class Lamp(Entity):
    """Joined in the lower-level way, on the server alone, and declared to be linked."""

    def linked(self):
        posts = [each for each in self.world.every(Entity) if each.kind == "post"]
        return tuple(posts)


def test_a_joint_that_the_server_alone_makes_in_its_space_reaches_clients():
    match = match_with(Kind("lamp", Lamp, Solid([Capsule(0.3)], 5)))
    world = match.world
    post, lamp = spawned(world, "post", (0, 0, 5)), spawned(world, "lamp", (2, 0, 5))
    part = world.space.join(post.body, (0, 0, 0), lamp.body, (-2, 0, 0))
    ann = match.join("ann", poor_link(), at=(0, 1))
    match.run(1)
    assert p99(prediction_errors(match, ann, [lamp], 3)[lamp.id]) < 0.005
    assert dist(lamp.position, post.position) == pytest.approx(2, abs=0.01)
    part()
    part()
    match.run(1)
    assert ann.client.world.every(Joint) == []


def test_a_joint_is_hidden_with_either_of_its_bodies():
    match = match_with(*KINDS, visible=lambda world, viewer, entity: entity.kind != "hammer")
    [joint] = match.world.joints_of(add_hammer(match.world))
    ann = match.join("ann", at=(0, 3))
    for _ in steps(match, 0.5):
        assert joint.id not in ann.client.world


def test_a_fixed_pair_keeps_its_shape_through_a_crash():
    world = world_with(*KINDS)
    a, b = spawned(world, "crate", (9, 0)), spawned(world, "crate", (9, 1.5), 0.4)
    world.add_joint(a, b, Fixed())
    before = relative(a.state, b.state)
    world.spawn("car", (0, -0.5), speed=25)
    run(world, 2)
    assert a.position[0] > 15
    assert relative(a.state, b.state) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize(
    ("attempt", "advice"),
    [
        (lambda w, post, crate: w.add_joint(crate, crate, Fixed()), "two entities"),
        (lambda w, post, crate: w.add_joint(post, w.spawn("crane", (0, 0)), Fixed()), "not fixed"),
        (lambda w, post, crate: w.add_joint(post, crate, Hinge), "is not a joint"),
        (lambda w, post, crate: w.add_joint(post, None, Fixed()), "not in this world"),
        (lambda w, post, crate: w.add_joint(post, crate, Ball((500, 0, 0))), "world's axes"),
        (lambda w, post, crate: w.spawn("hinge joint", (0, 0)), "call world.add_joint"),
        (lambda *_: Hinge((0, 0, 0), (0, 0, 0)), "give a direction"),
        (lambda *_: Hinge((0, 0), (0, 0, 1)), r"\(x, y, z\)"),
        (lambda *_: Hinge((0, 0, 0), (0, 0, 1), limits=(-45, 45)), "radians"),
        (lambda *_: Hinge((0, 0, 0), (0, 0, 1), limits=(pi / 2, 0)), "lower, higher"),
        (lambda *_: Slider((0, 0, 1), motor=3), r"Motor\(speed, force\)"),
        (lambda *_: Motor(1, float("nan")), "from 0 to"),
        (lambda *_: Spring((0, 0, 0), (0, 0, 1)), "would do nothing"),
    ],
)
def test_a_joint_that_cannot_be_is_refused_with_advice(attempt, advice):
    world = world_with(*KINDS)
    with pytest.raises(WingmirrorError, match=advice):
        attempt(world, spawned(world, "post", (0, 0)), spawned(world, "crate", (2, 0)))
    assert world.every(Joint) == []


DOOR = Hinge((0, 0, 9), (0, 1, 0), limits=(-0.2, 0.5))
ROPE = Spring((2, 0, 10), (2, 0, 9), longest=1)


@pytest.mark.parametrize(
    ("joint_type", "name", "value", "advice"),
    [
        (DOOR, "limits", (1, -1), "lower, higher"),
        (DOOR, "limits", (-45, 45), "radians"),
        (DOOR, "motor_speed", float("nan"), "from -400 to 400"),
        (DOOR, "stiffness", 5, "set its motor_speed or"),
        (DOOR, "b", None, "add another joint"),
        (Ball((0, 0, 9)), "motor_force", 5, "cannot be set"),
        (ROPE, "longest", -1, "metres"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_and_changes_nothing(joint_type, name, value, advice):
    world, _, joint = hung(joint_type)
    before = world.state_hash()
    with pytest.raises(WingmirrorError, match=advice):
        setattr(joint, name, value)
    assert world.state_hash() == before


@pytest.mark.parametrize(("joint_type", "name"), [(DOOR, "limits"), (ROPE, "longest")])
def test_none_takes_a_limit_away(joint_type, name):
    world, crate, joint = hung(joint_type)
    setattr(joint, name, None)
    run(world, 0.7)
    assert crate.position[2] < 7.5


def test_a_motor_that_a_predicted_system_reverses_is_predicted():
    def flip(world):
        for person in world.awake(Person):
            for joint in world.every(Joint):
                joint.motor_speed = 4 if person.sprint else -4

    match = match_with(before=[System(flip, predicted=True)])
    world, angles = match.world, []
    post, crate = spawned(world, "post", (0, 0, 2)), spawned(world, "crate", (1, 0, 2.6))
    hinge = Hinge((0, 0, 2), (0, 0, 1), limits=(-1, 1), motor=Motor(0, 900))
    joint = world.add_joint(post, crate, hinge)
    ann = match.join("ann", poor_link(), at=(0, 2.2))
    match.run(0.5)

    def press():
        ann.input = Input(sprint=world.tick // 25 % 2 == 0)
        angles.append(joint.travel)

    assert p99(prediction_errors(match, ann, [crate], 1.5, press)[crate.id]) < 0.002
    assert max(angles) - min(angles) > 1


def test_a_chain_that_hangs_from_a_mover_is_predicted():
    match = match_with(*KINDS)
    links = add_chain(match.world, spawned(match.world, "crane", (0, 0)))
    ann = match.join("ann", poor_link(), at=(1.5, 1))
    assert p99(prediction_errors(match, ann, links[-1:], 1.5)[links[-1].id]) < 0.002
    assert links[-1].position[0] > 1


class Load(Entity):
    def visible_with(self):
        return tuple(joint.other(self) for joint in self.world.joints_of(self))


def test_a_body_can_be_hidden_with_whatever_it_is_joined_to():
    kind = Kind("load", Load, Solid([Capsule(0.3)], 5))
    match = match_with(kind, visible=lambda world, viewer, entity: entity.kind != "post")
    post, load = spawned(match.world, "post", (0, 0, 5)), spawned(match.world, "load", (0, 0, 3))
    joint = match.world.add_joint(post, load, Ball((0, 0, 5)))
    ann = match.join("ann", at=(0, 3))
    assert list(ann.client.world) == [ann.character]
    match.world.despawn(joint)
    match.run(0.1)
    assert load.id in ann.client.world
