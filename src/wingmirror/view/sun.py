"""The sky, and the sun's shadow map, which follows the player."""

import numpy as np
from panda3d.core import (
    BitMask32,
    Camera,
    ColorWriteAttrib,
    CullFaceAttrib,
    FrameBufferProperties,
    GraphicsOutput,
    LMatrix4f,
    NodePath,
    OmniBoundingVolume,
    OrthographicLens,
    PTA_LMatrix4f,
    RenderState,
    SamplerState,
    ShaderAttrib,
    Texture,
    Vec3,
)

from wingmirror.errors import WingmirrorError
from wingmirror.view.geoms import geom_node
from wingmirror.view.graphics import Surface
from wingmirror.view.models.model import Model, Part, either_side
from wingmirror.view.shaders import SHADOW_SPAN, TO_SUN, program

_CASTER_TAG = "caster"
_SUN_MASK = BitMask32.bit(1)
EYE_MASK = BitMask32.bit(0)
# Anything within this distance of the player, towards the sun or away from it, can cast.
_DEPTH = 250.0


def cast_shadows(node: NodePath, vertex_shader: str) -> None:
    """Shows the node to the sun, which must place its vertices with the same shader."""
    node.set_tag(_CASTER_TAG, vertex_shader)
    node.show_through(_SUN_MASK)


def add_sky(root: NodePath) -> NodePath:
    box = Model()
    box.box(Part(), either_side(1), either_side(1), either_side(1))
    node = geom_node("sky", box.arrays(0)[0][:, ::-1], {})
    node.set_bounds(OmniBoundingVolume())
    sky: NodePath = root.attach_new_node(node)
    sky.set_shader(program("sky", "sky"))
    return sky


class Sun:
    """Draws the shadow map, and gives it to every shader under `root`."""

    def __init__(self, surface: Surface, root: NodePath) -> None:
        side = 4096 if surface.fine else 2048
        self._texel = SHADOW_SPAN / side
        self._lens = OrthographicLens()
        self._lens.set_film_size(SHADOW_SPAN, SHADOW_SPAN)
        self._lens.set_near_far(-_DEPTH, _DEPTH)

        camera = Camera("sun", self._lens)
        camera.set_camera_mask(_SUN_MASK)
        camera.set_initial_state(
            RenderState.make(
                ColorWriteAttrib.make(ColorWriteAttrib.C_off),
                CullFaceAttrib.make(CullFaceAttrib.M_cull_clockwise),
            )
        )
        camera.set_tag_state_key(_CASTER_TAG)
        for name in ("still", "moving"):
            depth_only = ShaderAttrib.make(program(name, "depth"), 1)
            camera.set_tag_state(name, RenderState.make(depth_only))
        root.hide(_SUN_MASK)
        self._camera = root.attach_new_node(camera)
        self._camera.look_at(-Vec3(*TO_SUN))
        turn = self._camera.get_quat()
        self._axes = np.array([turn.get_right(), turn.get_forward(), turn.get_up()], float)

        self._buffer, shadow_map = _depth_buffer(surface, side)
        self._buffer.make_display_region().set_camera(self._camera)
        self._world_to_shadow = PTA_LMatrix4f.empty_array(1)
        root.set_shader_input("shadow_map", shadow_map)
        root.set_shader_input("world_to_shadow", self._world_to_shadow)

    def centre_on(self, point: np.ndarray) -> None:
        # Moving by whole texels keeps the edges of shadows from crawling.
        steps = np.round(self._axes @ point / self._texel)
        self._camera.set_pos(*(steps * self._texel @ self._axes))
        to_sun_axes = LMatrix4f()
        to_sun_axes.invert_from(self._camera.get_mat())
        self._world_to_shadow.set_element(0, to_sun_axes * self._lens.get_projection_mat())

    def remove(self) -> None:
        self._buffer.get_engine().remove_window(self._buffer)


def _depth_buffer(surface: Surface, side: int) -> tuple[GraphicsOutput, Texture]:
    wanted = FrameBufferProperties()
    wanted.set_depth_bits(24)
    buffer = surface.add_buffer("shadows", (side, side), wanted, -1)
    if buffer is None:
        raise WingmirrorError("OpenGL refused a buffer for shadows: update the graphics driver.")
    texture = Texture("shadows")
    buffer.add_render_texture(texture, GraphicsOutput.RTM_bind_or_copy, GraphicsOutput.RTP_depth)
    buffer.set_clear_depth_active(True)
    texture.set_minfilter(SamplerState.FT_shadow)
    texture.set_magfilter(SamplerState.FT_shadow)
    texture.set_wrap_u(SamplerState.WM_clamp)
    texture.set_wrap_v(SamplerState.WM_clamp)
    return buffer, texture
