"""`Geometry.from_gltf` puts what Blender exports where Blender showed it."""

import json
import subprocess
import sys
from dataclasses import replace
from math import pi

import numpy as np
import pytest
from arena import ARENA
from gltf_writer import Writer, box, y_up

from wingmirror import WingmirrorError
from wingmirror.engine import Client, Geometry, World
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.server.server import Server

CUBE = box((0, 0, 0), (1, 2, 3))


def bounds(mesh):
    return np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)]).round(4).tolist()


def volume(mesh):
    """It is negative if the mesh is inside out."""
    return np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6


def level_of(folder, *names):
    """Return a level with a cube for each name, the nth of which starts at x = 10 n."""
    writer = Writer()
    cube = writer.mesh([CUBE])
    for i, name in enumerate(names):
        writer.node(name, cube, (10 * i, 0, 0))
    return Geometry.from_gltf(writer.save(folder / "level.glb"))


@pytest.mark.parametrize(("name", "embed"), [("a.glb", False), ("a.gltf", False), ("a.gltf", True)])
def test_each_container_is_read_and_y_up_becomes_z_up(name, embed, tmp_path):
    writer = Writer()
    positions = writer.accessor([(1, 2, 3), (4, 2, 3), (1, 2, -7)])
    writer.node("floor", writer.add("meshes", primitives=[{"attributes": {"POSITION": positions}}]))
    [mesh] = Geometry.from_gltf(str(writer.save(tmp_path / name, embed))).meshes
    assert mesh.vertices[mesh.triangles[0]].tolist() == [[1, -3, 2], [4, -3, 2], [1, 7, 2]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_gltf_that_an_editor_has_saved_again_is_the_same_level(encoding, tmp_path):
    writer = Writer()
    writer.node("Straße", writer.mesh([CUBE]))
    path = writer.save(tmp_path / "my level.gltf")
    before = Geometry.from_gltf(path).fingerprint
    text = json.dumps(json.loads(path.read_text(), parse_int=float), indent=2, ensure_ascii=False)
    path.write_bytes(text.replace("\n", "\r\n").replace("my level", "my%20level").encode(encoding))
    assert Geometry.from_gltf(path).fingerprint == before


def test_nested_scaled_and_mirrored_nodes_place_one_mesh_many_times(tmp_path):
    writer = Writer()
    cube = writer.mesh([CUBE])
    outer = writer.node("outer", None, (100, 0, 0), pi / 2, (2, 2, 2))
    writer.node("inner", cube, (5, 0, 1), scale=(3, 1, 1), parent=outer)
    writer.node("mirrored", cube, scale=(-1, 1, 1))
    writer.node("by matrix", cube, matrix=[1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 7, 8, 9, 1])
    writer.add("nodes", name="in no scene", mesh=cube)
    meshes = Geometry.from_gltf(writer.save(tmp_path / "a.glb")).meshes
    assert list(map(bounds, meshes)) == [
        [[96, 10, 2], [100, 16, 8]],
        [[-1, 0, 0], [0, 2, 3]],
        [[7, -9, 8], [8, -7, 14]],
    ]
    assert list(map(volume, meshes)) == pytest.approx([144, 6, 12])


def test_gpu_instances_are_each_placed(tmp_path):
    writer = Writer()
    attributes = {
        "TRANSLATION": writer.accessor(y_up([(10, 0, 0), (0, 10, 0)])),
        "SCALE": writer.accessor([(1, 1, 1), (2, 2, 2)]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    writer.node(
        "rocks-convcol", writer.mesh([CUBE[:6]], [CUBE[6:]]), (0, 0, 1), extensions=extensions
    )
    hulls = Geometry.from_gltf(writer.save(tmp_path / "a.glb")).hulls
    assert [(len(hull), *hull.max(axis=0)) for hull in hulls] == [(8, 11, 2, 4), (8, 2, 14, 7)]


def test_strips_fans_and_interleaved_sparse_and_quantised_vertices_are_read(tmp_path):
    writer = Writer()
    # Each vertex is followed by two bytes of padding, and the last is replaced by a sparse one.
    rows = np.array([(0, 0, 0, 9), (0, 0, 32767, 9), (32767, 0, 0, 9), (0, 0, 0, 9)], "<i2")
    sparse = {
        "count": 1,
        "indices": {"bufferView": writer.view(bytes([3])), "componentType": 5121},
        "values": {"bufferView": writer.view(np.array([32767, 0, 32767], "<i2").tobytes())},
    }
    view = writer.view(rows.tobytes(), byteStride=8)
    positions = writer.add(
        "accessors",
        bufferView=view,
        componentType=5122,
        normalized=True,
        count=4,
        type="VEC3",
        sparse=sparse,
    )
    base = {"attributes": {"POSITION": positions}}
    fan = base | {"mode": 6, "indices": writer.accessor([0, 1, 3, 2], "uint8")}
    writer.node("a", writer.add("meshes", primitives=[base | {"mode": 5}, fan, base | {"mode": 1}]))
    meshes = Geometry.from_gltf(writer.save(tmp_path / "a.glb")).meshes
    assert len(meshes) == 2, "lines do not collide"
    for mesh in meshes:
        a, b, c = mesh.vertices[mesh.triangles.T]
        assert np.cross(b - a, c - a).tolist() == [[0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize(
    ("names", "meshes", "hulls", "drawn"),
    [
        (["road", "wall-col", "bush-nocol.001", "sketch-noimp"], [0, 1], [], [0, 1, 2]),
        (["road", "fence-colonly", "rock-convcol"], [0, 1], [2], [0, 2]),
        (["road", "road-colonly", "road.001"], [1, 2], [], [0, 2]),
        (["rock.002", "rock_ConvColOnly.002"], [], [1], [0]),
        (["arch", "UCX_arch_01", "UCX_arch_02"], [], [1, 2], [0]),
        (["protocol", "col"], [0, 1], [], [0, 1]),
    ],
)
def test_names_say_what_collides_and_what_is_drawn(names, meshes, hulls, drawn, tmp_path):
    level = level_of(tmp_path, *names)
    assert [mesh.vertices[:, 0].min() // 10 for mesh in level.meshes] == meshes
    assert [hull[:, 0].min() // 10 for hull in level.hulls] == hulls
    assert level.gltf.drawn == drawn


def test_the_children_of_scenery_are_scenery_and_a_child_can_replace_its_parent(tmp_path):
    writer = Writer()
    cube = writer.mesh([CUBE])
    forest = writer.node("forest-nocol")
    writer.node("leaves", cube, parent=forest)
    writer.node("trunk-col", cube, (10, 0, 0), parent=forest)
    writer.node("hut-colonly.001", cube, (30, 0, 0), parent=writer.node("hut.007", cube))
    level = Geometry.from_gltf(writer.save(tmp_path / "a.glb"))
    assert [mesh.vertices[:, 0].min() for mesh in level.meshes] == [10, 30]


@pytest.mark.parametrize("scale", [(1, 1, 0), (1, 0, 0), (0, 0, 0)])
@pytest.mark.parametrize("name", ["flat", "flat-convcol"])
def test_a_mesh_that_is_scaled_to_nothing_does_no_harm(name, scale, tmp_path):
    writer = Writer()
    cube = writer.mesh([CUBE])
    writer.node("floor", cube)
    writer.node(name, cube, (9, 9, 9), 0.3, scale)
    level = Geometry.from_gltf(writer.save(tmp_path / "a.glb"))
    assert World(replace(ARENA, level=level), None).ground_z(0.5, 1) == pytest.approx(3)


def test_named_empties_are_places_with_their_heading_and_properties(tmp_path):
    writer = Writer()
    writer.node("floor", writer.mesh([CUBE]))
    grid = writer.node("grid", None, (10, 0, 0), pi / 2)
    writer.node("start", None, (1, 0, 2), 0.5, (1, 2, 3), grid, extras={"team": "red"})
    for name, x in (("spawn.010", 3), ("spawn", 0), ("spawn_2", 2), ("spawner", 9), ("spawn", 1)):
        writer.node(name, None, (x, 0, 0))
    level = Geometry.from_gltf(writer.save(tmp_path / "a.glb"))
    start = level.places["start"]
    assert start.above(1) == pytest.approx((10, 1, 3))
    assert (start.heading, *start.scale) == pytest.approx((pi / 2 + 0.5, 1, 2, 3))
    assert start.properties == {"team": "red"}
    assert "floor" not in level.places
    assert [place.position[0] for place in level.places_named("spawn")] == [0, 1, 2, 3]
    with pytest.raises(WingmirrorError, match=r"no place named 'finish'.*'grid', 'start'"):
        level.places_named("finish")


def test_the_fingerprint_changes_with_what_collides_and_not_with_names(tmp_path):
    names = [("floor", "sign"), ("ground", "post"), ("floor", "sign-nocol")]
    first, renamed, changed = (level_of(tmp_path, *each).fingerprint for each in names)
    assert first == renamed != changed


def test_a_client_whose_level_collides_differently_is_refused(tmp_path):
    ours, theirs = (replace(ARENA, level=level_of(tmp_path, name)) for name in ("a", "a-convcol"))
    channel, server = Channel(), Server(theirs)
    client = Client(ours, channel, "ann")
    server.accept(Channel(stream_in=channel.stream_out, stream_out=channel.stream_in))
    server.step()
    client.update(0)
    assert "the hash of the level's glTF file is" in client.ended


def test_a_server_reads_a_level_with_neither_panda3d_nor_its_textures(tmp_path):
    writer = Writer()
    material = writer.material("road", texture=writer.texture(uri="not here.png"))
    writer.node("floor", writer.mesh([CUBE, material]))
    program = (
        "import sys; sys.modules['panda3d'] = sys.modules['PIL'] = None;"
        "from wingmirror.engine import Geometry; print(len(Geometry.from_gltf(sys.argv[1]).meshes))"
    )
    command = [sys.executable, "-c", program, writer.save(tmp_path / "a.glb")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "1\n"
