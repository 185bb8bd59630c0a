import math

import numpy as np
import pytest
from stories import new_match, new_world

from wingmirror import Input
from wingmirror.bench import scenes
from wingmirror.city.presentation.aiming import shake_for_blast
from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.level.format import Building, Wall
from wingmirror.presentation import Chase
from wingmirror.viewer.camera import CameraTarget, ChaseCamera, near_plane
from wingmirror.viewer.camera_rigs import Targets


def open_air(origin, direction, limit):
    return limit


def walker(at=(0, 0, 0.9), velocity=(0, 0, 0), heading=0.0):
    return CameraTarget(
        1, np.array(at, float), np.array(velocity, float), heading, 0.85, 4.4, False
    )


def car(at=(0, 0, 0.5), velocity=(0, 0, 0), heading=0.0):
    return CameraTarget(
        2, np.array(at, float), np.array(velocity, float), heading, 1.35, 6.85, True
    )


def drive_north(camera, seconds, fps=60):
    for frame in range(1, round(seconds * fps) + 1):
        target = car((0, 20 * frame / fps, 0.5), (0, 20, 0), math.pi / 2)
        view = camera.follow(target, 1 / fps, open_air)
    return view


def test_the_camera_starts_behind_and_above_its_target():
    view = ChaseCamera().follow(walker(heading=math.pi / 2), 0, open_air)
    assert view.eye[0] == pytest.approx(0)
    assert view.eye[1] < -3
    assert view.eye[2] > 1.8
    assert view.forward[1] > 0.9


@pytest.mark.parametrize("getting_in", [True, False])
def test_the_camera_glides_when_the_player_gets_in_or_out(getting_in):
    before, after = (walker((0, 2.5, 0.9)), car(heading=2.0))[:: 1 if getting_in else -1]
    camera = ChaseCamera()
    views = [camera.follow(target, 1 / 60, open_air) for target in [before] + [after] * 180]
    steps = np.linalg.norm(np.diff([view.eye for view in views], axis=0), axis=1)
    assert steps.max() < 0.35
    pivot = after.position + np.array((0, 0, after.height))
    assert np.linalg.norm(views[-1].eye - pivot) == pytest.approx(after.distance, abs=0.01)


def test_after_getting_in_the_camera_turns_to_behind_a_car_that_stands_still():
    camera = ChaseCamera()
    camera.follow(walker((3, 0, 0.9), heading=math.pi), 0, open_air)
    for _ in range(180):
        view = camera.follow(car(), 1 / 60, open_air)
    assert view.forward[0] > 0.95
    assert view.eye[0] < -6


def test_the_camera_stays_in_front_of_a_truck_that_is_behind_the_player():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    client, targets = ann.client, Targets(match.world.game, Chase())

    def eye():
        match.run(0.5)
        frame = client.frame()
        target = targets.of_character(client.world, frame, client.character)
        return ChaseCamera().follow(target, 0, targets.raycast(frame, target, open_air)).eye

    assert eye()[0] < -4.5
    truck = match.world[match.world.spawn("truck", (-4.5, 0), math.pi / 2)]
    assert -4.5 + truck.spec.solid.bounds.half[1] + 0.3 < eye()[0] < -2


def test_the_camera_snaps_to_a_teleported_target():
    camera = ChaseCamera()
    camera.follow(walker(), 0, open_air)
    there = walker((300, 40, 0.9), heading=1.0)
    expected = ChaseCamera().follow(there, 0, open_air)
    assert camera.follow(there, 1 / 60, open_air).eye == pytest.approx(expected.eye)


def test_a_long_frame_at_speed_is_not_taken_for_a_teleport():
    camera = ChaseCamera()
    camera.follow(car(velocity=(40, 0, 0)), 0, open_air)
    camera.look(1.0, 0)
    camera.follow(car((20, 0, 0.5), (40, 0, 0)), 0.5, open_air)
    assert camera.yaw == pytest.approx(1.0)


def test_the_camera_moves_alike_at_any_frame_rate():
    eyes = []
    for fps in (10, 60, 240):
        camera = ChaseCamera()
        camera.follow(car(velocity=(0, 20, 0)), 0, open_air)
        eyes.append(drive_north(camera, 0.5, fps).eye)
    assert np.ptp(eyes, axis=0).max() < 0.01


def test_the_camera_swings_behind_a_moving_car_once_the_mouse_rests():
    camera = ChaseCamera()
    camera.follow(car(heading=math.pi / 2), 0, open_air)
    camera.look(2.0, 0)
    drive_north(camera, 1)
    assert camera.yaw == pytest.approx(math.pi / 2 + 2)
    drive_north(camera, 3)
    assert camera.yaw == pytest.approx(math.pi / 2, abs=0.01)


@pytest.mark.parametrize("target", [car(), walker(velocity=(6, 0, 0))])
def test_the_camera_stays_where_it_was_turned_on_foot_or_at_rest(target):
    camera = ChaseCamera()
    camera.follow(target, 0, open_air)
    camera.look(2.0, 0)
    for _ in range(300):
        camera.follow(target, 1 / 60, open_air)
    assert camera.yaw == pytest.approx(2.0)


def test_the_camera_cannot_be_turned_upside_down():
    camera = ChaseCamera()
    camera.follow(walker(), 0, open_air)
    for down in (100, -100):
        camera.look(0, down)
        assert camera.follow(walker(), 0, open_air).forward[0] > 0.2


def test_a_wall_pulls_the_camera_in_at_once_and_lets_it_out_gently():
    camera = ChaseCamera()
    free = camera.follow(walker(), 0, open_air).eye[0]
    assert camera.follow(walker(), 1 / 60, lambda *_: 2.0).eye[0] > -1.7
    assert camera.follow(walker(), 1 / 60, open_air).eye[0] > -2.0
    assert camera.follow(walker(), 5, open_air).eye[0] == pytest.approx(free)


def test_a_shake_dies_away():
    camera = ChaseCamera()
    calm = camera.follow(car(), 0, open_air).forward
    camera.shake(1.0)
    assert np.linalg.norm(camera.follow(car(), 0.03, open_air).forward - calm) > 0.01
    assert camera.follow(car(), 2, open_air).forward == pytest.approx(calm, abs=1e-5)


@pytest.mark.parametrize(("metres", "is_felt"), [(8, True), (80, False)])
def test_only_a_nearby_blast_shakes_the_camera(metres, is_felt):
    camera = ChaseCamera()
    calm = camera.follow(walker(), 0, open_air).forward
    shake_for_blast(camera, WeaponEffect("blast", (metres, 0, 0), (metres, 0, 0)))
    assert (camera.follow(walker(), 0.03, open_air).forward != calm).any() == is_felt


def test_aiming_glides_to_over_the_right_shoulder_on_foot_only():
    camera = ChaseCamera()
    views = [camera.follow(walker(), 0, open_air)]
    camera.aiming = True
    views += [camera.follow(walker(), 1 / 60, open_air) for _ in range(40)]
    assert views[-1].eye[1] < -0.5
    assert views[0].eye[0] + 1.5 < views[-1].eye[0] < -1.5
    assert views[-1].field_of_view < views[0].field_of_view
    assert views[-1].forward == pytest.approx(views[0].forward)
    assert np.linalg.norm(np.diff([view.eye for view in views], axis=0), axis=1).max() < 0.6
    assert camera.follow(car(), 5, open_air).eye[1] == pytest.approx(0, abs=1e-3)


def test_neither_the_eye_nor_a_corner_of_the_picture_ever_leaves_a_small_room():
    room = Building(((0, 0), (5, 0), (5, 4), (0, 4)), height=2.9, hollow=True)
    rays = new_world(
        buildings=(room,), walls=(Wall(((2.5, 0), (2.5, 2)), 2.6, 0.2),)
    ).static_distance
    camera, random = ChaseCamera(), np.random.default_rng(1)
    # Against each wall, in a corner, and by the end of the partition.
    for at in ((0.61, 0.61), (4.39, 2), (2.1, 1), (2.5, 2.41), (1.2, 3.39)):
        target = walker((*at, 0.9))
        for _ in range(150):
            camera.look(*random.uniform(-0.6, 0.6, 2))
            camera.aiming = random.random() < 0.5
            view = camera.follow(target, 0.1, rays)
            eye, up = tuple(view.eye), math.tan(view.field_of_view / 2)
            assert (view.eye > (0.3, 0.3, 0)).all()
            assert (view.eye < (4.7, 3.7, 2.6)).all()
            assert not (2.4 < eye[0] < 2.6 and eye[1] < 2.1)
            right = np.cross(view.forward, (0, 0, 1))
            right /= np.linalg.norm(right)
            near = near_plane(eye, view.forward, 2.4 * up, up, rays)
            for wide, high in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
                aside = wide * 2.4 * right + high * np.cross(right, view.forward)
                corner = view.eye + near * (view.forward + up * aside)
                assert (corner > (0.3, 0.3, 0)).all()
                assert (corner < (4.7, 3.7, 2.6)).all()


@pytest.mark.parametrize("fps", [30, 75, 144, 240])
def test_the_eye_keeps_an_even_pace_at_any_frame_rate_on_a_poor_link(fps):
    match, camera, eyes = new_match(), ChaseCamera(), []
    player, _ = scenes.driver(match, (0, 0), scenes.poor_link())
    client, player.input = player.client, Input(throttle=0.5, steer=0.25)
    match.run(2)
    # From here on its frames fall when they will, and not on the server's ticks.
    update, now, due = client.update, [], 0
    targets = Targets(client.world.game, Chase())

    def frames_until(time):
        nonlocal due
        now.append(time)
        while (at := now[0] + due / fps) <= time:
            due += 1
            update(at)
            target = targets.of_character(client.world, client.frame(), client.character)
            eyes.append(camera.follow(target, 1 / fps, open_air).eye)

    client.update = frames_until
    match.run(3)
    speeds = np.linalg.norm(np.diff(eyes[2 * fps :], axis=0), axis=1) * fps
    assert speeds.min() > 5
    assert np.abs(np.diff(speeds)).max() < 0.05 * speeds.mean()
