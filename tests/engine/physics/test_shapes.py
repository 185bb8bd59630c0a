"""Cylinders, hulls and turned parts are the same shape to physics, rays, bounds and the probe."""

from math import pi, sqrt

import numpy as np
import pytest
from playground import match_with, p99, poor_link, prediction_errors, spawned, world_with
from stories import run

from wingmirror import Input, WingmirrorError
from wingmirror.engine import BODIES, Box, Capsule, Cylinder, Entity, Hull, Kind, Solid, whole
from wingmirror.engine.physics import rays
from wingmirror.lab.separation import separation
from wingmirror.vectors import NO_TURN, from_axis

LYING = from_axis((1, 0, 0), pi / 2)
PYRAMID = [(-1, -1, -0.25), (1, -1, -0.25), (1, 1, -0.25), (-1, 1, -0.25), (0, 0, 0.75)]
# Each part, with how far it reaches below and above its origin.
PARTS = {
    "standing cylinder": (Cylinder(0.4, 0.7), 0.7, 0.7),
    "lying cylinder": (Cylinder(0.4, 0.7, turn=LYING), 0.4, 0.4),
    "lying capsule": (Capsule(0.3, 0.7, turn=LYING), 0.3, 0.3),
    "turned box": (Box((1, 0.2, 0.6), turn=LYING), 0.2, 0.2),
    "hull": (Hull(np.array(PYRAMID)), 0.25, 0.75),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_part_has_its_size_in_every_use(name):
    part, below, above = PARTS[name]
    kind = Kind("thing", solid=Solid([part], 20))
    world = world_with(kind)
    thing = spawned(world, "thing", (0, 0, below + 0.05), dozes=True)
    run(world, 2)
    assert thing.mode == "dormant"
    assert thing.position[2] == pytest.approx(below, abs=0.01)
    assert kind.stand_height == pytest.approx(below)
    down = (*thing.position[:2], 5), (0, 0, -1)
    for distance in (
        world.space.ray(*down, 9, BODIES).distance,
        rays.cross(kind.solid, thing.state, *down)[0],
    ):
        assert distance == pytest.approx(5 - below - above, abs=0.01)
    lid, poses = Solid([Box((2, 2, 0.5))], 1), np.array([(0, 0, z, *NO_TURN) for z in (0, 3)])
    assert separation(kind.solid, poses[:1], lid, poses[1:]) == pytest.approx(2.5 - above, abs=0.01)


def test_the_probe_measures_from_a_hulls_slope_and_not_from_its_box():
    poses = np.array([(0, 0, 0, *NO_TURN), (1, 0, 0.75, *NO_TURN)])
    gap = separation(Solid([Hull(PYRAMID)], 1), poses[:1], Solid([Capsule(0.1)], 1), poses[1:])
    assert gap == pytest.approx(sqrt(0.5) - 0.1, abs=0.01)


@pytest.mark.parametrize("name", PARTS)
def test_ramming_each_shape_is_predicted(name):
    match = match_with(Kind("thing", solid=Solid([PARTS[name][0]], 60)))
    thing, car = spawned(match.world, "thing", (9, 0.3)), spawned(match.world, "car", (0, 0))
    ann = match.join("ann", poor_link())
    match.world.seat(ann.character, car)
    match.run(1)
    ann.input = Input(throttle=1)
    errors = prediction_errors(match, ann, [thing], 3)
    assert thing.position[0] > 10
    assert p99(errors[thing.id]) < 0.02


def test_a_twist_spins_a_body_by_its_inertia_and_wakes_it():
    world = world_with(Kind("wheel", solid=Solid([Cylinder(1, 0.1, turn=LYING)], 10, falls=False)))
    wheel = spawned(world, "wheel", (0, 0, 5))
    world.doze(wheel)
    wheel.body.twist((0, 10, 0))
    world.step()
    assert wheel.spin == pytest.approx((0, 2, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: Hull(PYRAMID[:4]), "cannot be flat"),
        (lambda: Hull(PYRAMID[:3]), "4 to 1024"),
        (lambda: Hull([*PYRAMID, (0, 0)]), r"give \(x, y, z\)"),
        (lambda: Box((1, 1, 1), turn=0.5), "from_axis"),
        (lambda: Cylinder(1, 1, turn=(0, 90, 0)), "from_axis"),
        (lambda: Solid([Box((1, 1, 1))], 1, bounce=80), "from 0 to 1"),
        (lambda: Solid([Box((1, 1, 1))], 1, friction=-1), "from 0 to"),
        (lambda: Solid([Cylinder(1, 0)], 1), "above zero"),
    ],
)
def test_a_shape_that_cannot_be_is_refused(make, advice):
    with pytest.raises(WingmirrorError, match=advice):
        make()


def test_on_added_runs_once_on_each_machine_with_the_fields_set():
    seen = []

    class Lamp(Entity):
        colour: int = whole(0, 9)

        def on_added(self, world):
            seen.append((world.authoritative, self.colour))

    match = match_with(Kind("lamp", Lamp, Solid([Capsule(0.2)], 1)))
    lamp = spawned(match.world, "lamp", (0, 0), colour=3)
    match.join("ann", poor_link())
    match.run(0.5)
    lamp.colour = 4
    match.run(0.5)
    assert seen == [(True, 3), (False, 3)]
