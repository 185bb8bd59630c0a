from itertools import combinations

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from wingmirror.engine import Box, Capsule, Cylinder, Hull, Kind, Solid
from wingmirror.vectors import from_axis
from wingmirror.viewer.render.models import collider_mesh

TURN = from_axis((0, 1, 0), 0.7)
SHAPES = [
    Box((1, 2, 3), (1, 0, -1)),
    Box((1, 2, 3), (1, 0, -1), TURN),
    Box((0.15, 26, 0.01)),
    Box((200, 200, 0.02), turn=TURN),
    Cylinder(40, 0.01),
    Capsule(0.5, 1, (0, 2, 0), TURN),
    Capsule(2),
    Cylinder(1, 3, (0, 2, 0), TURN),
    Hull([(-1, -1, -1), (1, -1, 1), (-1, 1, 1), (1, 1, -1)]),
]


@pytest.mark.parametrize("shape", SHAPES, ids=repr)
def test_a_kind_with_no_model_is_drawn_the_size_that_it_collides(shape):
    solid = Solid([shape], 1)
    model = collider_mesh(Kind("zeppelin", solid=solid))
    triangles, attributes = model.arrays(0)
    offsets = triangles - shape.centre
    assert offsets.max(axis=(0, 1)) == pytest.approx(solid.bounds.half, rel=0.02)
    assert -offsets.min(axis=(0, 1)) == pytest.approx(solid.bounds.half, rel=0.02)
    assert ((attributes["facing"] * offsets).sum(axis=2) > -1e-6).all(), "faces look outward"


def test_kinds_that_give_no_colour_can_be_told_apart_and_from_the_grey_floor():
    kind = Kind("crate", solid=Solid([Box((1, 1, 1))], 1))
    colours = np.array([collider_mesh(kind, n).arrays(0)[1]["colour"][0, 0] for n in range(8)])
    assert np.ptp(colours, axis=1).min() > 0.3
    assert min(np.abs(a - b).max() for a, b in combinations(colours, 2)) > 0.1


def test_a_ball_has_two_shades_of_its_colour_so_that_it_is_seen_to_roll():
    model = collider_mesh(Kind("ball", solid=Solid([Capsule(1)], 1), colour=(1, 0, 0)))
    dark, light = np.unique(model.arrays(0)[1]["colour"].reshape(-1, 3), axis=0).tolist()
    assert light == [1, 0, 0]
    assert dark == pytest.approx([0.1, 0, 0], abs=0.1)
