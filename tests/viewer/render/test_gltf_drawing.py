"""Draws small glTF files from above, and looks at the pixels."""

from io import BytesIO

import numpy as np
import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from gltf_writer import Writer, box, quads, y_up
from make import png
from panda3d.core import Camera, NodePath, OrthographicLens
from PIL import Image

from wingmirror import Input, WingmirrorError
from wingmirror.engine import Game, Geometry, Heightfield, block
from wingmirror.parts import PERSON
from wingmirror.viewer.declared_looks import check_files
from wingmirror.viewer.graphics import open_offscreen
from wingmirror.viewer.render.gltf_level import add_geometry
from wingmirror.viewer.render.gltf_model import GltfModel
from wingmirror.viewer.render.lighting import CAMERA_MASK, PointLights, Sun
from wingmirror.viewer.render.shaders import TO_SUN
from wingmirror.viewer.render.skeleton import Animator

# The picture is this many pixels and metres across.
PIXELS, METRES = 64, 16
QUARTERS = png([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 255, 0)]])


@pytest.fixture(scope="module")
def stage():
    try:
        target = open_offscreen((PIXELS, PIXELS))
    except WingmirrorError as error:
        pytest.skip(str(error))
    target.high_quality = False
    target.output.set_clear_color((0, 0, 0, 1))
    target.output.set_clear_color_active(True)
    target.output.set_clear_depth_active(True)
    root, lens = NodePath("root"), OrthographicLens()
    root.set_shader_inputs(eye=(0, 0, 20), seconds=0.0)
    PointLights(root)
    lens.set_film_size(METRES, METRES)
    lens.set_near_far(1, 40)
    camera = root.attach_new_node(Camera("eye", lens))
    camera.node().set_camera_mask(CAMERA_MASK)
    camera.set_pos_hpr(0, 0, 20, 0, -90, 0)
    target.output.make_display_region().set_camera(camera)
    yield target, root, Sun(target, root)
    target.close()


@pytest.fixture
def root(stage):
    node = stage[1].attach_new_node("test")
    yield node
    node.remove_node()


def picture(stage):
    """Draw, and return a function that gives the colour at a place."""
    target, _, sun = stage
    sun.centre_on(np.zeros(3))
    target.render()
    pixels = np.array(Image.open(BytesIO(target.png())).convert("RGB"), int)
    scale = PIXELS / METRES
    return lambda x, y: pixels[int(PIXELS / 2 - y * scale), int(PIXELS / 2 + x * scale)]


def hue(colour):
    """Return the letter of the channel that stands out, or "grey" or "black"."""
    low, middle, high = np.sort(colour)
    return "rgb"[colour.argmax()] if high > 2 * middle + 20 else "grey" if low > 60 else "black"


def tile(half, z=0.0):
    """Return a square that has the top of its texture in the north."""
    corners = (-1, -1, 0, 1), (1, -1, 1, 1), (1, 1, 1, 0), (-1, 1, 0, 0)
    return quads([(x * half, y * half, z, u, v) for x, y, u, v in corners])


def corners_of(colour_at):
    return [hue(colour_at(x, y)) for y in (3, -3) for x in (-3, 3)]


@pytest.mark.parametrize(
    ("members", "transform", "scale", "hues"),
    [
        ({}, {}, (1, 1, 1), ["r", "g", "b", "grey"]),
        ({"alphaMode": "MASK"}, {}, (1, 1, 1), ["r", "g", "b", "black"]),
        ({"alphaMode": "BLEND"}, {}, (-1, 1, 1), ["g", "r", "black", "b"]),
        ({}, {"offset": [0.5, 0]}, (1, 1, 1), ["g", "r", "grey", "b"]),
        ({}, {"rotation": np.pi / 2}, (1, 1, 1), ["b", "r", "grey", "g"]),
        ({}, {}, (1, 1, -1), ["black"] * 4),
        ({"doubleSided": True}, {}, (1, 1, -1), ["r", "g", "b", "grey"]),
    ],
)
def test_a_level_has_its_texture(stage, root, tmp_path, members, transform, scale, hues):
    writer = Writer()
    (tmp_path / "my paint.png").write_bytes(QUARTERS)
    texture = writer.texture(uri="my%20paint.png", magFilter=9728)
    material = writer.material("paint", texture=texture, **members)
    used = writer.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    used["extensions"] = {"KHR_texture_transform": transform}
    writer.node("floor", writer.mesh([tile(6), material]), scale=scale)
    writer.node("roof-colonly", writer.mesh([tile(6, 1)]))
    add_geometry(root, Geometry.from_gltf(writer.save(tmp_path / "level.glb")))
    assert corners_of(picture(stage)) == hues


def test_a_levels_missing_texture_is_reported_before_a_window_opens(tmp_path):
    writer = Writer()
    material = writer.material("paint", texture=writer.texture(uri="paint.png"))
    writer.node("floor", writer.mesh([tile(1), material]))
    level = Geometry.from_gltf(writer.save(tmp_path / "level.glb"))
    game = Game(
        name="bare", level=level, kinds=[PERSON], input=Input, apply_input=print, join=print
    )
    with pytest.raises(WingmirrorError, match=r"needs the texture 'paint\.png'"):
        check_files(game)


def test_an_instance_is_tinted_and_animated_and_its_shadow_goes_with_it(stage, root, tmp_path):
    writer = Writer()
    joint = writer.node("joint")
    paint, trim = writer.material("paint"), writer.material("trim", "0000ff")
    body, badge = box((-1, -1, 2.8), (1, 1, 3)), box((-0.4, -0.4, 3), (0.4, 0.4, 3.1))
    mesh = writer.mesh([body, paint, [0] * 12], [badge, trim, [0] * 12])
    writer.node("body", mesh, skin=writer.skin([joint], [(0, 0, 0)]))
    # Blender's -y is ahead.
    writer.animation("go", [0, 2], {(joint, "translation"): y_up([(0, 0, 0), (0, -6, 0)])})
    model = GltfModel(root, writer.save(tmp_path / "model.glb"), tinted=["paint"])
    add_geometry(root, Geometry(hulls=[block((-8, -8, -1), (8, 8, 0))]))
    poses = np.array([(0, 0, 0, 0, 0, 0, 1.0), (-6, -5, 0, 0, 0, 0, 1)])
    playing = Animator(model.skeleton).advance([1, 2], ["go", None], 1.0)
    model.show(poses, tints=np.array([(1, 0, 0), (0, 1, 0)]), playing=playing)
    colour_at = picture(stage)
    assert [hue(colour_at(*at)) for at in ((3.7, 0), (3, 0), (-5.3, -5))] == ["r", "b", "g"]
    x, y = np.array(TO_SUN[:2]) * -3 / TO_SUN[2]
    assert colour_at(3 + x, y).sum() < 0.85 * colour_at(x, y).sum()
    model.show(poses[:0])
    assert hue(picture(stage)(3.7, 0)) == "grey"


def test_plain_geometry_is_drawn_where_it_collides(stage, root):
    wedge = np.array([(-7, -7, 0), (-1, -7, 0), (-7, -1, 0), (-6, -6, 1.0)])
    ground = Heightfield((1, 1), 5, np.zeros((2, 2)))
    add_geometry(root, Geometry(ground, [wedge, block((1, -5, 0), (5, -1, 1))]))
    colour_at = picture(stage)
    places = (3, 3), (3, -3), (-5, -5), (-2, -2), (-3, 3)
    assert [colour_at(*at).any() for at in places] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (None, {}, "needs the texture 'paint.png', which does not exist"),
        (b"GIF89a", {}, "'paint.png', that is not a whole PNG"),
        (QUARTERS[:45], {}, "'paint.png', that is not a whole PNG"),
        (png(np.zeros((1, 8193))), {}, "past the limit of 8192 pixels"),
        (QUARTERS, {"moving": ["wheel"]}, "has no node 'wheel': use one of 'floor'"),
        (QUARTERS, {"tinted": ["hair"]}, "no material or node 'hair': use one of 'paint', 'floor'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_that_cannot_be_drawn_gives_one_line(image, options, words, tmp_path, capfd):
    writer = Writer()
    material = writer.material("paint", texture=writer.texture(uri="paint.png"))
    writer.node("floor", writer.mesh([tile(1), material]))
    if image is not None:
        (tmp_path / "paint.png").write_bytes(image)
    with pytest.raises(WingmirrorError, match=words):
        GltfModel(NodePath("root"), writer.save(tmp_path / "model.glb"), **options)
    assert capfd.readouterr().err == ""
