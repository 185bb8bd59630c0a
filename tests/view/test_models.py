from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from wingmirror.engine import Box, Capsule, Kind, Solid
from wingmirror.game.builds import BUILDS
from wingmirror.game.people import Stance
from wingmirror.vectors import rotate
from wingmirror.view.batches import FIRST_ANGLE, JOINTS, POSITION, ROTATION
from wingmirror.view.models.figures import SEATED_DROP, person_design
from wingmirror.view.models.solids import solid_design
from wingmirror.view.models.vehicles import WHEEL_SPIN, vehicle_design
from wingmirror.view.posing import Poser

FACING_NORTH = (0, 0, 0.5**0.5, 0.5**0.5)


def corners(model):
    return model.arrays(0)[0].reshape(-1, 3)


def row_of(poser, position, speed=0.0, **fields):
    frame = SimpleNamespace(
        ids=np.array([7]),
        kinds=np.array([0]),
        poses=np.array([(*position, *FACING_NORTH)]),
        speeds=np.array([speed]),
        field=lambda name: np.array([float(fields.get(name, 0))]),
    )
    return poser.rows(frame, 0.0)[0]


@pytest.mark.parametrize("build", BUILDS.values(), ids=list(BUILDS))
def test_a_vehicle_is_drawn_the_size_that_it_collides(build):
    design = vehicle_design(build)
    for model in (design.near, design.far):
        points = corners(model)
        front = max(build.blocks[0].front, build.hitch)
        roof = max(block.top for block in build.blocks)
        assert points.min(axis=0)[[0, 2]] == pytest.approx((build.blocks[0].back, 0), abs=0.08)
        assert points.max(axis=0)[[0, 2]] == pytest.approx((front, roof), abs=0.08)
        assert 0 <= points[:, 1].max() - build.width / 2 < 0.3


@pytest.mark.parametrize("build", [b for b in BUILDS.values() if b.seats], ids=lambda b: b.name)
def test_a_seated_head_stays_under_the_roof(build):
    person = person_design()
    crown = corners(person.near)[:, 2].max() - person.origin_height - SEATED_DROP
    assert all(z + crown < build.blocks[1].top - 0.03 for _, _, z in build.seats)


@pytest.mark.parametrize(
    "shape", [Box((1, 2, 3), (1, 0, -1)), Capsule(0.5, 1, (0, 2, 0)), Capsule(2)], ids=repr
)
def test_a_kind_with_no_model_is_drawn_the_size_that_it_collides(shape):
    design = solid_design(Kind("zeppelin", solid=Solid([shape], 1)))
    triangles, attributes = design.near.arrays(design.origin_height)
    offsets = triangles - shape.centre
    assert offsets.max(axis=(0, 1)) == pytest.approx(shape.half, rel=0.02)
    assert -offsets.min(axis=(0, 1)) == pytest.approx(shape.half, rel=0.02)
    assert ((attributes["facing"] * offsets).sum(axis=2) > -1e-6).all(), "faces look outward"


def test_a_ball_has_two_shades_of_its_colour_so_that_it_is_seen_to_roll():
    design = solid_design(Kind("ball", solid=Solid([Capsule(1)], 1), colour=(1, 0, 0)))
    dark, light = np.unique(design.near.arrays(0)[1]["colour"].reshape(-1, 3), axis=0).tolist()
    assert light == [1, 0, 0]
    assert dark == pytest.approx([0.1, 0, 0], abs=0.1)


@pytest.mark.parametrize("distance", [0.2, -0.2])
def test_wheels_roll_as_far_as_the_car_goes(distance):
    poser = Poser(["car"])
    start = row_of(poser, (0, 0, 0.5))[FIRST_ANGLE + WHEEL_SPIN]
    end = row_of(poser, (0, distance, 0.5))[FIRST_ANGLE + WHEEL_SPIN]
    assert np.sin(end - start) == pytest.approx(np.sin(distance / BUILDS["car"].wheel_radius))


def test_legs_move_only_while_a_person_does():
    poser = Poser(["person"])
    assert not row_of(poser, (0, 0, 0.9))[JOINTS].any()
    first, second = (row_of(poser, (0, y, 0.9), speed=3)[JOINTS] for y in (0.2, 0.7))
    assert np.abs(second - first).max() > 0.3


@pytest.mark.parametrize("stance", [Stance.DOWN, Stance.DEAD])
def test_a_person_who_is_down_lies_on_their_back(stance):
    row = row_of(Poser(["person"]), (0, 0, 0.3), stance=stance)
    assert rotate(tuple(row[ROTATION]), (1, 0, 0)) == pytest.approx((0, 0, 1), abs=1e-6)
    assert rotate(tuple(row[ROTATION]), (0, 0, 1)) == pytest.approx((0, -1, 0), abs=1e-6)
    assert row[POSITION][2] < 0.15
