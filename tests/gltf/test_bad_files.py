"""A file that cannot be used gives one line, which names it and says what to do."""

import json
import os
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from gltf_writer import Writer, box

from wingmirror import WingmirrorError
from wingmirror.engine import Geometry
from wingmirror.gltf.reader import read_gltf


def sample(texture="paint.png"):
    writer = Writer()
    cube = box((0, 0, 0), (1, 1, 1))
    material = writer.material("paint", texture=writer.texture(uri=texture))
    root = writer.node("root", None, (1, 0, 0), 1.0, (1, 2, 1))
    writer.node("cube", writer.mesh([np.dstack([cube, cube[..., :2]]), material]), parent=root)
    writer.node("skinned", writer.mesh([cube, None, [0] * 12]), skin=writer.skin([0], [(0, 0, 0)]))
    writer.animation("slide", [0, 1], {(root, "translation"): [(0, 0, 0), (1, 0, 0)]})
    return writer


def refusal(path, read=Geometry.from_gltf):
    with pytest.raises(WingmirrorError) as caught:
        read(path)
    message = str(caught.value)
    assert message.startswith(str(path))
    assert message.isprintable()
    assert len(message) < len(str(path)) + 260
    return message


def test_a_missing_file_buffer_or_texture_is_named(tmp_path):
    assert "does not exist" in refusal(tmp_path / "none.glb")
    assert "is not a file" in refusal(tmp_path)
    path = sample().save(tmp_path / "a.gltf")
    assert "texture 'paint.png', which does not exist" in refusal(
        path, lambda path: read_gltf(path).check_images()
    )
    (tmp_path / "a.bin").unlink()
    assert "buffer 'a.bin', which does not exist" in refusal(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a glTF file"),
        (b"\x89PNG\r\n\x1a\n\xff\xfe", "not a glTF file"),
        (b"BLENDER-v402", "not a glTF file"),
        (b'{"type": "FeatureCollection"}', "not a glTF file"),
        (b'{"asset": {"version": "1.0"}, "nodes": {}}', "not glTF 2.0"),
        (b"glTF\1\0\0\0" + bytes(20), "not glTF 2.0"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b'{"asset": {"version": "2.0"}, "nodes": [', "damaged"),
        (b'{"asset": {"version": "2.0"}, "extras": ' + b"[" * 99_999, "damaged"),
        (b'{"asset": {"version": "2.0"}, "nodes": [' + b"{}," * 2_100_000, "the limit is"),
        (b'{"asset": {"version": "2.0"}}', "no mesh that collides"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_gltf_is_refused(content, words, tmp_path):
    (tmp_path / "a.glb").write_bytes(content)
    assert words in refusal(tmp_path / "a.glb")


def test_a_file_that_is_cut_short_anywhere_is_damaged(tmp_path):
    path = sample().save(tmp_path / "a.glb")
    data = path.read_bytes()
    for length in (4, 19, 20, 300, len(data) - 1):
        path.write_bytes(data[:length])
        assert "cut short" in refusal(path)


def chain(count):
    return [{"children": [i + 1]} for i in range(count)] + [{}]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda j: j.update(extensionsRequired=["KHR_draco_mesh_compression"]), "compression off"),
        (lambda j: j.update(extensionsRequired=["X\n\x1b[2J" * 99]), "is not supported"),
        (lambda j: j["nodes"][1].update(children=[0]), "their own ancestors"),
        (lambda j: j["nodes"][2].update(children=[1]), "two parents"),
        (lambda j: j["nodes"][1].update(mesh=9), "there is no mesh 9"),
        (lambda j: j["nodes"][1].update(mesh=-1), "$.nodes[1].mesh"),
        (lambda j: j["nodes"][1].update(translation=[1e9, 0, 0]), "'cube' past the limit"),
        (lambda j: j["accessors"][1].update(count=5), "wrong type or length"),
        (lambda j: j["accessors"][0].update(byteOffset=64), "runs past the end"),
        (lambda j: j["accessors"][2].update(bufferView=0), "out of range"),
        (lambda j: j["accessors"][2].update(count=4 * 10**9), "triangles, and the limit is"),
        (lambda j: j["accessors"][0].update(count=4 * 10**9), "vertices, and the limit is"),
        (lambda j: j.update(nodes=chain(200)), "nested past the limit"),
        (lambda j: j.update(nodes=[{}] * 50_001), "50,001 nodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_document_is_named(change, words, tmp_path):
    writer = sample()
    change(writer.json)
    assert words in refusal(writer.save(tmp_path / "a.glb"))


def test_an_extension_that_is_used_but_not_required_is_ignored(tmp_path):
    writer = sample()
    writer.json["extensionsUsed"] = ["KHR_materials_clearcoat"]
    assert len(Geometry.from_gltf(writer.save(tmp_path / "a.glb")).meshes) == 2


def test_a_vertex_that_is_not_a_number_is_refused(tmp_path):
    writer = sample()
    writer.binary[:4] = np.float32("nan").tobytes()
    assert "not finite" in refusal(writer.save(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("copies", "words"), [(500, "triangles that collide"), (2000, "2,400,000")]
)
def test_the_limits_count_each_copy_of_a_mesh(copies, words, tmp_path):
    writer = Writer()
    mesh = writer.mesh([np.tile(box((0, 0, 0), (1, 1, 1)), (100, 1, 1))])
    for _ in range(copies):
        writer.node("rock", mesh)
    assert words in refusal(writer.save(tmp_path / "a.glb"))


OUTSIDE = [
    "../secret.bin",
    "%2e%2e%2Fsecret.bin",
    "..\\secret.bin",
    "textures/../../secret.bin",
    "../models2/secret.bin",
    "{folder}/secret.bin",
    "C:/secret.bin",
    "link.bin",
    "linked/secret.bin",
]
URLS = ["http://example.invalid/a.bin", "file://{folder}/secret.bin", "//example.invalid/a.bin"]


@pytest.mark.parametrize("uri", OUTSIDE + URLS)
def test_a_file_cannot_name_one_outside_its_folder_or_a_url(uri, tmp_path):
    words, uri = "a URL" if uri in URLS else "outside its own folder", uri.format(folder=tmp_path)
    models = tmp_path / "models"
    models.mkdir()
    (tmp_path / "secret.bin").write_bytes(sample().binary)
    if uri.startswith("link"):
        with suppress(OSError):
            (models / "link.bin").symlink_to(tmp_path / "secret.bin")
            (models / "linked").symlink_to(tmp_path)
        # Windows refuses to make them, and Wine only says that it has.
        if not (models / "linked").exists():
            pytest.skip("this user may not make symbolic links")
    assert words in refusal(sample(texture=uri).save(models / "a.glb"))
    writer = sample()
    writer.json["buffers"] = [{"uri": uri, "byteLength": len(writer.binary)}]
    assert words in refusal(writer.save(models / "a.glb"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_buffer_that_is_a_pipe_is_not_waited_for(tmp_path):
    path = sample().save(tmp_path / "a.gltf")
    (tmp_path / "a.bin").unlink()
    os.mkfifo(tmp_path / "a.bin")
    assert "is not a file" in refusal(path)


def slots_of(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots_of(value[key])


@pytest.mark.filterwarnings("error")
def test_no_change_to_one_value_gives_any_other_error(tmp_path):
    path, random = sample().save(tmp_path / "a.gltf", embed=True), Random(1)
    document, read = json.loads(path.read_text()), 0
    odd = [None, 0, 1, 2, 3, 7, -1, 2**31, 1e11, 1e300, 5126, "", "VEC4", "\0", "\ud800", [], {}]
    for holder, key in list(slots_of(document)):
        original = holder[key]
        for holder[key] in random.sample(odd, 2):
            path.write_text(json.dumps(document))
            with suppress(WingmirrorError):
                read += bool(Geometry.from_gltf(path).fingerprint)
        holder[key] = original
    assert read > 50, "many changes are harmless"
