"""Bodies slide over the seams of a level's meshes as if there were none, and corners stay solid."""

from dataclasses import dataclass
from math import hypot

import numpy as np
import pytest
from gltf_writer import Writer, box, loft, quads

from wingmirror.engine import Box, Capsule, Game, Geometry, Kind, Mesh, Solid, World
from wingmirror.parts import DRIVING, vehicle_kind

SOLIDS = {
    "ball": Solid([Capsule(0.4)], 10, friction=0),
    "chassis": Solid([Box((1, 0.6, 0.2))], 200, friction=0),
    "capsule": Solid([Capsule(0.3, 0.5)], 70, friction=0, upright=True),
}


@dataclass(frozen=True)
class Keys:
    pass


def world_on(geometry):
    kinds = [vehicle_kind("coupe"), *(Kind(name, solid=solid) for name, solid in SOLIDS.items())]
    game = Game(
        name="seams",
        kinds=kinds,
        level=geometry,
        input=Keys,
        apply_input=print,
        join=print,
        before_physics=[DRIVING],
    )
    return World(game, None)


def sheet(x, half_width):
    return quads([(x + u, v * half_width, 0) for u, v in ((0, -1), (2, -1), (2, 1), (0, 1))])


def gutter(x, _):
    """A road that is one surface with the walls at its sides."""
    section = [(-3.2, 0), (3.2, 0), (3.2, 0.8), (3, 0.8), (3, 0.001), (-3, 0.001), (-3, 0.8)]
    return loft([[(u, y, z - 0.001) for y, z in section] for u in (x, x + 2)], closed=False)[2:]


TILES = {
    "sheets": lambda x, _: sheet(x, 3),
    "sheets that share no vertices": sheet,
    "sheets that face down": lambda x, _: sheet(x, 3)[:, ::-1],
    "slabs": lambda x, _: box((x, -3, -1), (x + 2, 3, 0)),
    "thin slabs": lambda x, size: box((x, -size, -0.02), (x + 2, size, 0)),
    "unlike slabs": lambda x, size: box((x, -size, -size), (x + 2, size, 0)),
    "overlapping slabs": lambda x, size: box((x, -size, -size), (x + 2.5, size, 0)),
    "gutters": gutter,
}


def road(tile, folder):
    writer = Writer()
    for i in range(-2, 40):
        writer.node(
            f"tile.{i + 2:03}", writer.mesh([TILES[tile](0, 3 + i % 3 * 0.7)]), (2 * i, 0, 0)
        )
    return Geometry.from_gltf(writer.save(folder / "road.glb"))


def slide(world, kind, at, velocity, ticks, heading=0.2):
    """Return the velocities, tick by tick, of a body that has settled and is then set going."""
    entity = world[world.spawn(kind, at, heading)]
    for _ in range(10):
        world.step()
    entity.body.set_velocity(velocity)
    velocities = []
    for _ in range(ticks):
        world.step()
        velocities.append(entity.velocity)
    world.despawn(entity.id)
    return np.array(velocities)


@pytest.mark.parametrize("tile", TILES)
def test_a_body_slides_over_a_road_of_tiles_without_losing_speed_or_hopping(tile, tmp_path):
    world = world_on(road(tile, tmp_path))
    for kind in SOLIDS:
        for speed in (3.1, 17, 41):
            velocities = slide(world, kind, (0.3, 0.1), (speed, 0, 0), 100)
            assert np.abs(velocities - (speed, 0, 0)).max() < 0.05, (kind, speed)


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_body_scrapes_along_a_wall_of_tiles_without_snagging(kind, tmp_path):
    world = world_on(road("gutters", tmp_path))
    y = 3 - SOLIDS[kind].bounds.half[1] - 0.01
    velocities = slide(world, kind, (0.3, y), (23, 0.3, 0), 150, heading=0)
    assert velocities[:, 0].min() > 22.9
    assert velocities[-1, 1] < 0.1, "it met the wall"


def test_a_car_crosses_slabs_at_speed_as_it_crosses_one_slab(tmp_path):
    whole = Geometry(hulls=[np.unique(box((-4, -3, -1), (80, 3, 0)).reshape(-1, 3), axis=0)])
    runs = [
        slide(world_on(geometry), "coupe", (0, 0), (40, 0, 0), 100, heading=0)
        for geometry in (whole, road("unlike slabs", tmp_path))
    ]
    assert runs[1] == pytest.approx(runs[0], abs=0.02)
    assert runs[1][-1, 0] > 30


def test_a_mesh_that_is_not_seamless_does_snag():
    corners = np.concatenate([sheet(2 * i, 3) for i in range(-2, 40)]).reshape(-1, 3)
    mesh = Mesh(corners, np.arange(len(corners)).reshape(-1, 3), seamless=False)
    velocities = slide(world_on(Geometry(meshes=[mesh])), "ball", (0.3, 0.1), (17, 0, 0), 200)
    assert velocities[:, 0].min() < 16.5


@pytest.mark.parametrize(("radius", "sides"), [(2, 4), (0.05, 8), (0.3, 32)])
@pytest.mark.parametrize("kind", SOLIDS)
def test_a_body_does_not_sink_into_the_corner_of_a_pillar(kind, radius, sides):
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = np.column_stack([radius * (np.cos(angles) + 1) + 2, radius * np.sin(angles), 0 * angles])
    corners = np.concatenate([box((-9, -9, -1), (9, 9, 0)), loft([ring, np.add(ring, (0, 0, 3))])])
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    world = world_on(Geometry(meshes=[mesh]))
    entity = world[world.spawn(kind, (0, 0.005), speed=2)]
    nearest = 9.0
    for _ in range(80):
        world.step()
        nearest = min(nearest, hypot(entity.position[0] - 2, entity.position[1]))
    assert nearest == pytest.approx(SOLIDS[kind].bounds.half[0], abs=0.05)


@pytest.mark.parametrize("kind", SOLIDS)
@pytest.mark.parametrize("flip", [1, -1])
def test_a_fast_body_does_not_pass_through_a_wall_that_has_no_thickness(kind, flip):
    wall = quads([(20, -5, 0), (20, -5, 5), (20, 5, 5), (20, 5, 0)])[:, ::flip]
    corners = np.concatenate([box((-9, -9, -1), (99, 9, 0)), wall])
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    velocities = slide(world_on(Geometry(meshes=[mesh])), kind, (0, 0.1), (63, 0, 0), 40, 0)
    assert velocities[-1, 0] < 5
