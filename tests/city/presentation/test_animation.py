"""Poses what real clients know, and looks at the rows. None of this needs OpenGL."""

import math

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from panda3d.core import NodePath
from stories import new_match

from wingmirror import Input
from wingmirror.bench import rules
from wingmirror.city.presentation import palette
from wingmirror.city.presentation.entities import EntityRenderer
from wingmirror.city.presentation.models import figures, fittings, vehicles
from wingmirror.city.presentation.models.vehicles import FLAT_SAG, wheel_places
from wingmirror.city.rules.buildings.fittings import CameraStatus, Lock
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.people.citizen import Role
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.vehicles import boarding
from wingmirror.city.rules.vehicles.city_vehicle import Condition
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.level.format import KERB_HEIGHT, Building, Pavement
from wingmirror.vectors import rotate
from wingmirror.viewer.camera import CameraView
from wingmirror.viewer.footing import Footing
from wingmirror.viewer.render import instancing
from wingmirror.viewer.render.instancing import (
    FIRST_ANGLE,
    JOINTS,
    OPTIONS,
    POSITION,
    ROTATION,
    angle_columns,
    tint_columns,
)

VIEW = CameraView.looking_at((-8, 0, 3), (0, 0, 0))


class Watch:
    def __init__(self, **parts):
        self.match = new_match(**parts)
        self.world, self.player = self.match.world, self.match.join("ann", at=(0, -8))
        world = self.player.client.world
        self._entities = EntityRenderer(NodePath("root"), world, world.static_distance)
        self._footing, self._seconds = Footing(world.game.kinds), 0.0

    def spawn(self, kind, at=(0, 0), *arguments, **fields):
        entity = self.world[self.world.spawn(kind, at, *arguments, **fields)]
        self.match.run(0.3)
        return entity

    def row(self, entity, seconds=0.0):
        """Draws one frame, this much later."""
        self._seconds += seconds
        frame = self.player.client.frame()
        steps = self._footing.update(frame, self._seconds)
        drawn = self._entities.update(frame, VIEW, 1.4, VIEW.eye, self._seconds, None, -1, steps)
        (row,) = np.concatenate([batch.rows[batch.ids == entity.id] for batch in drawn.values()])
        return row

    def rows(self, entity, ticks):
        rows = []
        for _ in range(ticks):
            self.match.step()
            rows.append(self.row(entity, 1 / 60))
        return np.array(rows)


@pytest.mark.parametrize("speed", [4, -4])
def test_wheels_roll_as_far_as_the_car_goes(speed):
    watch = Watch()
    rows = watch.rows(watch.spawn("car", speed=speed), 12)
    rolled = np.unwrap(rows[:, FIRST_ANGLE + vehicles.WHEEL_SPIN]) * MODEL_SPECS["car"].wheel_radius
    assert abs(rows[-1, 0] - rows[0, 0]) > 0.4
    assert rolled - rolled[0] == pytest.approx(rows[:, 0] - rows[0, 0], abs=0.01)


def test_wheels_follow_a_kerb_on_their_springs():
    watch = Watch(pavements=(Pavement(((5, -5), (40, -5), (40, 5), (5, 5))),))
    rows, model_spec = watch.rows(watch.spawn("car", speed=9), 50), MODEL_SPECS["car"]
    springs = rows[:, angle_columns(vehicles.SPRINGS)]
    assert springs.max() > 0.05
    x, y = wheel_places(model_spec)[0]
    for row, rise in zip(rows, springs[:, 0], strict=True):
        tread = row[POSITION] + rotate(row[ROTATION], (x, y, rise - model_spec.ride_height))
        if abs(tread[0] - 5) > 0.1:
            assert tread[2] == pytest.approx(KERB_HEIGHT * (tread[0] > 5), abs=0.02)


def test_a_flat_tyre_lets_its_own_corner_down():
    watch, model_spec = Watch(), MODEL_SPECS["car"]
    row = watch.row(watch.spawn("car", flat_tyres=0b0010))
    assert row[OPTIONS] == 0b0010
    hubs = [
        row[2]
        + rotate(row[ROTATION], (x, y, rise + model_spec.wheel_radius - model_spec.ride_height))[2]
        for (x, y), rise in zip(
            wheel_places(model_spec), row[angle_columns(vehicles.SPRINGS)], strict=True
        )
    ]
    assert hubs == pytest.approx(
        model_spec.wheel_radius * np.array([1, 1 - FLAT_SAG, 1, 1]), abs=0.02
    )
    assert rotate(row[ROTATION], (1, -1, 0))[2] < -0.02


def test_a_car_is_dented_by_its_damage_and_blackened_once_burnt():
    watch = Watch()
    sound, dented = watch.spawn("car"), watch.spawn("car", (0, 4), health=40)
    burnt = watch.spawn("car", (6, 0), health=0, condition=Condition.BURNT)
    looks = [
        watch.row(car)[[instancing.DAMAGE, instancing.CHARRING]] for car in (sound, dented, burnt)
    ]
    assert np.array(looks) == pytest.approx(np.array([(0, 0), (0.6, 0), (1, 1)]))


def test_a_trunk_swings_open_alike_at_any_frame_rate():
    lids = []
    for fps in (30, 240):
        watch = Watch()
        car = watch.spawn("car")
        assert watch.row(car)[OPTIONS] == 0
        car.trunk_open = True
        watch.match.run(0.2)
        row = [watch.row(car, 1 / fps) for _ in range(fps // 5)][-1]
        assert row[OPTIONS] == vehicles.LID_OPTIONS[-1]
        lids.append(row[FIRST_ANGLE + vehicles.LIDS[-1]])
    assert 0.3 < lids[0] < watch.row(car, 1)[FIRST_ANGLE + vehicles.LIDS[-1]] - 0.3
    assert lids[0] == pytest.approx(lids[1], abs=1e-4)


def test_the_door_that_someone_gets_in_by_opens_and_shuts_as_they_sit_down():
    watch = Watch()
    car, person = watch.spawn("car"), watch.spawn("person", (0, 1.5))
    watch.row(car)
    boarding.board(watch.world, person, car, 0)
    doors, hips = [], []
    for _ in range(60):
        doors.append(watch.rows(car, 1)[0, angle_columns(vehicles.LIDS)])
        hips.append(watch.row(person)[FIRST_ANGLE + figures.HIPS[0]])
    assert (np.abs(doors).max(axis=0) > 0.9).tolist() == [True, False, False, False, False]
    assert not doors[-1].any()
    assert hips[-1] < -1.5
    assert np.abs(np.diff(hips)).max() < 0.3


@pytest.mark.parametrize("kind", ["person", "dog"])
def test_legs_swing_in_turn_only_while_their_owner_moves(kind):
    watch = Watch()
    walker = watch.spawn(kind)
    assert not watch.rows(walker, 2)[:, JOINTS].any()
    walker.move_x = 1.0
    left, right = watch.rows(walker, 70)[30:, angle_columns(figures.HIPS)].T
    assert np.ptp(left) > 0.8
    assert np.corrcoef(left, right)[0, 1] < -0.95


def test_on_a_moving_truck_legs_swing_only_for_the_way_that_is_made_over_its_roof():
    watch = Watch()
    truck = watch.spawn("truck")
    roof = truck.position[2] + truck.spec.solid.bounds.centre[2] + truck.spec.solid.bounds.half[2]
    rider = watch.spawn("person", (0.5, 0, roof + 0.9))
    driver = watch.match.join("bob", at=(0, 8))
    watch.world.seat(driver.character, truck)
    driver.input = Input(throttle=1)
    standing = watch.rows(rider, 120)[30:, JOINTS]
    assert rider.speed > 3
    assert np.abs(standing).max() < 0.05
    rider.move_x = -0.5
    assert np.ptp(watch.rows(rider, 70)[25:, FIRST_ANGLE + figures.HIPS[0]]) > 0.7


def test_a_dead_person_lies_on_their_back():
    watch = Watch()
    body = watch.spawn("person", (0, 0), math.pi / 2, stance=Stance.DEAD)
    watch.match.run(0.5)
    row = watch.row(body)
    assert rotate(row[ROTATION], (1, 0, 0)) == pytest.approx((0, 0, 1), abs=1e-3)
    assert rotate(row[ROTATION], (0, 0, 1)) == pytest.approx((0, -1, 0), abs=1e-3)
    assert row[POSITION][2] < 0.15


def test_a_drawn_gun_is_held_and_points_where_the_player_aims():
    watch = Watch()
    me = watch.world[watch.player.character]
    assert not int(watch.row(me)[OPTIONS]) & figures.GUN
    rules.arm(watch.match, watch.player)
    assert int(watch.row(me)[OPTIONS]) & figures.GUN
    watch.player.input = Input(aim=True, aim_pitch=0.5)
    row = watch.rows(me, 20)[-1]
    assert int(row[OPTIONS]) & (figures.GUN | figures.RAISED_GUN) == figures.RAISED_GUN
    assert row[FIRST_ANGLE + figures.SPARE] == pytest.approx(-0.5, abs=0.02)


def test_a_contact_is_dressed_like_no_outfit():
    watch = Watch()
    contact = watch.row(watch.spawn("person", role=Role.CONTACT))
    assert np.abs(palette.SHIRTS - contact[tint_columns(1)]).max(axis=1).min() > 0.02


def test_only_a_contact_has_a_marker():
    watch = Watch()
    people = watch.spawn("person", role=Role.CONTACT), watch.spawn("person", (0, 2))
    assert [int(watch.row(each)[OPTIONS]) & figures.MARKER for each in people] == [
        figures.MARKER,
        0,
    ]


def test_a_door_shows_its_lock_and_swings_when_it_opens():
    watch, lamp = Watch(), tint_columns(fittings.LAMP_TINT)
    door, other = watch.spawn("door", lock=Lock.KEYPAD), watch.spawn("door", (0, 4), lock=Lock.KEY)
    assert [watch.row(each)[OPTIONS] for each in (door, other)] == [
        fittings.KEYPAD,
        fittings.KEYHOLE,
    ]
    assert watch.row(door)[lamp] == pytest.approx(palette.STOP_LAMP)
    door.swing(watch.world, to_open=True)
    rows = watch.rows(door, 40)
    leaf = np.abs(rows[:, FIRST_ANGLE + fittings.SWING])
    assert leaf[-1] > 1.5 > 0.2 > np.diff(leaf).max()
    assert rows[-1, lamp] == pytest.approx(palette.GO_LAMP)


def test_a_security_camera_looks_different_in_each_state():
    watch = Watch()
    states = [{}, {"alarm": True}, {"status": CameraStatus.OFF}, {"status": CameraStatus.WRECKED}]
    cameras = [watch.spawn("camera", (0, y, 3), **fields) for y, fields in enumerate(states)]
    rows = [watch.row(camera) for camera in cameras]
    assert len({row[FIRST_ANGLE:].tobytes() for row in rows}) == len(states)
    assert [row[tint_columns(fittings.LAMP_TINT)].any() for row in rows] == [
        True,
        True,
        False,
        False,
    ]


def test_a_dropped_item_is_drawn_as_what_it_is():
    watch = Watch()
    assert watch.row(watch.spawn("pile", item=Item.MEDKIT))[OPTIONS] == 1 << Item.MEDKIT


def test_only_what_is_under_a_roof_is_lit_by_lamps():
    watch = Watch(buildings=(Building(((2, 2), (9, 2), (9, 9), (2, 9)), height=4, hollow=True),))
    inside, outside = watch.spawn("person", (5, 5, 1)), watch.spawn("person", (5, 0))
    assert [watch.row(each)[instancing.INDOORS] for each in (inside, outside)] == [1, 0]
