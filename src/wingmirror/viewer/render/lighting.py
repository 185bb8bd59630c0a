"""The sky, the sun with its shadow maps, and point lights for fires and flashes."""

import math
from collections.abc import Sequence

import numpy as np
from panda3d.core import (
    BitMask32,
    Camera,
    ColorWriteAttrib,
    CullFaceAttrib,
    FrameBufferProperties,
    GraphicsOutput,
    LMatrix4f,
    LVecBase4f,
    NodePath,
    OmniBoundingVolume,
    OrthographicLens,
    PTA_LMatrix4f,
    PTA_LVecBase4f,
    RenderState,
    SamplerState,
    ShaderAttrib,
    Texture,
    Vec3,
)

from wingmirror.errors import WingmirrorError
from wingmirror.viewer.graphics import RenderTarget
from wingmirror.viewer.render.geoms import geom_node
from wingmirror.viewer.render.models import MeshBuilder, MeshPart, either_side
from wingmirror.viewer.render.shaders import (
    DRAW_DISTANCE,
    FAR_SHADOW_SPAN,
    MAX_POINT_LIGHTS,
    SHADOW_SPAN,
    TO_SUN,
    program,
)

_CASTER_TAG = "caster"
# For each vertex shader that can cast shadows, the fragment shader of the shadow pass.
_DEPTH_SHADERS = {
    "static": "depth",
    "instanced": "depth",
    "gltf_level": "gltf_depth",
    "gltf_model": "gltf_depth",
}
_NEAR_MASK, _FAR_MASK = BitMask32.bit(1), BitMask32.bit(2)
CAMERA_MASK = BitMask32.bit(0)
# Anything within this distance of a map's square, towards the sun or away from it, can cast.
_DEPTH = 120.0
# The far shadow map is redrawn when its centre has moved this many metres.
_FAR_STEP = 90.0
# The pixels along a side of the near map. The shaders need a map even when they do not read it.
_MAP_SIDES = {"high": 4096, "low": 1536, "off": 16}


def cast_shadows(node: NodePath, vertex_shader: str) -> None:
    """Make a node cast shadows. The shadow pass places its vertices with the same shader."""
    node.set_tag(_CASTER_TAG, vertex_shader)
    is_static = vertex_shader in ("static", "gltf_level")
    node.show_through(_NEAR_MASK | _FAR_MASK if is_static else _NEAR_MASK)


def add_sky(root: NodePath) -> NodePath:
    box = MeshBuilder()
    box.box(MeshPart(), either_side(1), either_side(1), either_side(1))
    node = geom_node("sky", box.arrays(0)[0][:, ::-1], {})
    node.set_bounds(OmniBoundingVolume())
    sky: NodePath = root.attach_new_node(node)
    sky.set_shader(program("sky", "sky"))
    return sky


class Sun:
    """Draws two shadow maps that follow the player, and gives them to every shader under `root`.

    The near one is sharp, and is drawn in every frame. The far one holds only static geometry, so
    it is redrawn only when the player has moved some way.
    """

    def __init__(
        self,
        render_target: RenderTarget,
        root: NodePath,
        shadows: str = "auto",
        draw_distance: float = DRAW_DISTANCE,
    ) -> None:
        """`shadows` is the player's setting. All fades into the sunlit haze at `draw_distance`."""
        root.hide(_NEAR_MASK | _FAR_MASK)
        if shadows == "auto":
            shadows = "high" if render_target.high_quality else "low"
        side, self._is_on = _MAP_SIDES[shadows], shadows != "off"
        root.set_shader_input("daylight", (float(draw_distance), float(self._is_on)))
        self._near = _ShadowMap(render_target, root, "shadow", _NEAR_MASK, SHADOW_SPAN, side)
        self._far = _ShadowMap(
            render_target, root, "far_shadow", _FAR_MASK, FAR_SHADOW_SPAN, side // 2
        )
        self._far_centre = (math.inf, 0.0, 0.0)
        for each in (self._near, self._far):
            each.buffer.set_active(self._is_on)

    def centre_on(self, point: np.ndarray) -> None:
        if not self._is_on:
            return
        self._near.centre_on(point)
        self._near.buffer.set_active(True)
        if math.dist(point, self._far_centre) > _FAR_STEP:
            self._far_centre = tuple(point)
            self._far.centre_on(point)
            self._far.buffer.set_active(True)
            self._far.buffer.set_one_shot(True)

    def rest(self) -> None:
        """Stop drawing the near map until the next `centre_on`."""
        self._near.buffer.set_active(False)

    def remove(self) -> None:
        for each in (self._near, self._far):
            each.remove()


class _ShadowMap:
    def __init__(
        self,
        render_target: RenderTarget,
        root: NodePath,
        name: str,
        mask: BitMask32,
        span: float,
        side: int,
    ) -> None:
        self._texel = span / side
        self._lens = OrthographicLens()
        self._lens.set_film_size(span, span)
        self._lens.set_near_far(-_DEPTH - span, _DEPTH + span)

        camera = Camera(name, self._lens)
        camera.set_camera_mask(mask)
        camera.set_initial_state(
            RenderState.make(
                ColorWriteAttrib.make(ColorWriteAttrib.C_off),
                CullFaceAttrib.make(CullFaceAttrib.M_cull_clockwise),
            )
        )
        camera.set_tag_state_key(_CASTER_TAG)
        for shader, fragment in _DEPTH_SHADERS.items():
            depth_only = ShaderAttrib.make(program(shader, fragment), 1)
            camera.set_tag_state(shader, RenderState.make(depth_only))
        self._camera = root.attach_new_node(camera)
        self._camera.look_at(-Vec3(*TO_SUN))
        turn = self._camera.get_quat()
        self._axes = np.array([turn.get_right(), turn.get_forward(), turn.get_up()], float)

        self.buffer, texture = _depth_buffer(render_target, side)
        self.buffer.make_display_region().set_camera(self._camera)
        self._from_world = PTA_LMatrix4f.empty_array(1)
        root.set_shader_input(f"{name}_map", texture)
        root.set_shader_input(f"world_to_{name}", self._from_world)

    def centre_on(self, point: np.ndarray) -> None:
        # Moving by whole texels keeps the edges of shadows from shimmering.
        steps = np.round(self._axes @ point / self._texel)
        self._camera.set_pos(*(steps * self._texel @ self._axes))
        to_sun_axes = LMatrix4f()
        to_sun_axes.invert_from(self._camera.get_mat())
        self._from_world.set_element(0, to_sun_axes * self._lens.get_projection_mat())

    def remove(self) -> None:
        self.buffer.get_engine().remove_window(self.buffer)
        self._camera.remove_node()


def _depth_buffer(render_target: RenderTarget, side: int) -> tuple[GraphicsOutput, Texture]:
    wanted = FrameBufferProperties()
    wanted.set_depth_bits(24)
    buffer = render_target.add_buffer("shadows", (side, side), wanted, -1)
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


class PointLights:
    """Collects a frame's point lights, and gives the brightest to the shaders."""

    def __init__(self, root: NodePath) -> None:
        self._uniform = PTA_LVecBase4f.empty_array(MAX_POINT_LIGHTS)
        root.set_shader_input("point_lights", self._uniform)
        self._lit = 0
        self._wanted: list[tuple[Sequence[float], float]] = []

    def add(self, at: Sequence[float], power: float) -> None:
        """Add a light for this frame only."""
        self._wanted.append((at, power))

    def show(self, eye: Sequence[float]) -> None:
        """Upload the lights that look brightest from the eye, and start the next frame's list."""
        chosen = sorted(self._wanted, key=lambda glow: math.dist(glow[0], eye) / glow[1])[
            :MAX_POINT_LIGHTS
        ]
        for number in range(max(len(chosen), self._lit)):
            (x, y, z), power = chosen[number] if number < len(chosen) else ((0, 0, 0), 0)
            self._uniform.set_element(number, LVecBase4f(x, y, z, power))
        self._lit, self._wanted = len(chosen), []
