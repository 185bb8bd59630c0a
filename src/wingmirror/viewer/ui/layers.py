"""Draws canvases on the screen, each in a layer that is rebuilt only when its content changes."""

import math
from array import array
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from panda3d.core import (
    Camera,
    Geom,
    GeomNode,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    GraphicsOutput,
    InternalName,
    NodePath,
    OmniBoundingVolume,
    OrthographicLens,
    Shader,
    TransparencyAttrib,
)

from wingmirror.chat import printable
from wingmirror.viewer.ui.canvas import Canvas
from wingmirror.viewer.ui.style import scale_for
from wingmirror.viewer.ui.text import TextLayout

# Half of a capital's height, in ems.
_CAPITALS = 0.35


class UiRoot:
    """The 2D scene that holds the layers. Call `fit` at the start of each frame."""

    def __init__(self, output: GraphicsOutput) -> None:
        self._output = output
        self.root = NodePath("glass")
        self.root.set_depth_test(False)
        self.root.set_depth_write(False)
        self.root.set_two_sided(True)
        self.root.set_transparency(TransparencyAttrib.M_alpha)
        self.root.set_bin("unsorted", 0)
        # The UI is always in view, so culling it would be wasted work.
        self.root.node().set_bounds(OmniBoundingVolume())
        self.root.node().set_final(True)
        self._lens = OrthographicLens()
        self._lens.set_near_far(-10, 10)
        self.region = output.make_display_region()
        self.region.set_sort(10)
        self.region.set_camera(self.root.attach_new_node(Camera("glass", self._lens)))
        self.text_layout = TextLayout()
        self.layers: list[UiLayer] = []
        # The scale is in pixels per point, and the width and height are in points.
        self.scale = self.width = self.height = 0.0
        self.fit()

    def fit(self, text_scale: float = 1.0) -> None:
        """Match the window's current size, at the size of text that the player has chosen."""
        across, down = max(self._output.get_x_size(), 64), max(self._output.get_y_size(), 64)
        scale = scale_for(across, down, text_scale)
        if (scale, across / scale, down / scale) == (self.scale, self.width, self.height):
            return
        if scale != self.scale:
            self.text_layout = TextLayout()
        self.scale, self.width, self.height = scale, across / scale, down / scale
        self._lens.set_film_size(across, down)
        self._lens.set_film_offset(across / 2, -down / 2)
        self.root.set_shader_input("scale", scale)

    def layer(self) -> "UiLayer":
        """Add a layer on top of all that were made before it."""
        self.layers.append(UiLayer(self, self.root.attach_new_node("layer")))
        return self.layers[-1]

    def remove(self) -> None:
        self._output.remove_display_region(self.region)

    def canvas(self) -> Canvas:
        return Canvas(self.width, self.height, self._measure, printable)

    def pixels(self, size: float) -> int:
        return max(round(size * self.scale), 4)

    def _measure(self, text: str, size: float, bold: bool) -> float:
        return self.text_layout.line(text, self.pixels(size), bold).width / self.scale


class UiLayer:
    """The geometry of one canvas, which is kept from frame to frame."""

    def __init__(self, ui_root: UiRoot, node: NodePath) -> None:
        self._ui_root, self.node = ui_root, node
        # The canvas that it shows now, or None if it is clear.
        self.canvas: Canvas | None = None
        self._drawn: tuple[object, ...] = ()
        self.shapes = node.attach_new_node(GeomNode("shapes"))
        self.shapes.set_shader(ui_program(_source("shape.frag")))
        self._words = node.attach_new_node("words")
        node.hide()

    def show(self, draw: Callable[..., object], *values: Any) -> None:
        """Show what `draw(canvas, *values)` draws, calling it only if anything has changed."""
        ui_root = self._ui_root
        wanted = (draw, ui_root.scale, ui_root.width, ui_root.height, *values)
        if wanted != self._drawn:
            canvas = ui_root.canvas()
            draw(canvas, *values)
            self._put(canvas)
            self._drawn = wanted

    def clear(self) -> None:
        if self.canvas is not None:
            self._put(self._ui_root.canvas())
            self.canvas, self._drawn = None, ()

    def show_if(self, wanted: object, draw: Callable[..., object], *values: Any) -> None:
        if wanted:
            self.show(draw, *values)
        else:
            self.clear()

    def move(self, x: float, y: float, turn: float = 0.0) -> None:
        """Put the canvas's origin at a point, rounded to a pixel, and turn it anticlockwise."""
        scale = self._ui_root.scale
        self.node.set_pos_hpr(round(x * scale), 0, -round(y * scale), 0, 0, -math.degrees(turn))

    def _put(self, canvas: Canvas) -> None:
        old, self.canvas, ui_root = self.canvas, canvas, self._ui_root
        (self.node.show if canvas.shapes or canvas.words else self.node.hide)()
        holder = self.shapes.node()
        holder.remove_all_geoms()
        if canvas.shapes:
            holder.add_geom(_geom(canvas.shapes))
        if not canvas.words and not (old and old.words):
            return
        self._words.node().remove_all_children()
        lines = self._words.attach_new_node("lines")
        for words in canvas.words:
            pixels = ui_root.pixels(words.size)
            line = ui_root.text_layout.line(words.text, pixels, words.bold).node.copy_to(lines)
            drop = pixels * _CAPITALS - 0.6
            left = words.x * ui_root.scale + drop * math.sin(words.turn)
            baseline = words.y * ui_root.scale + drop * math.cos(words.turn)
            line.set_pos_hpr(round(left), 0, -round(baseline), 0, 0, -math.degrees(words.turn))
            line.set_color_scale(words.colour)
        # Merging the text into one geom for each font pays for itself in a few frames.
        lines.flatten_strong()


@cache
def ui_program(fragment_source: str) -> Shader:
    """Return the program that draws a layer's shapes with this fragment shader."""
    header = "#version 150\n"
    return Shader.make(Shader.SL_GLSL, header + _source("shape.vert"), header + fragment_source)


@cache
def _source(name: str) -> str:
    return (files("wingmirror.viewer.ui") / "glsl" / name).read_text("utf-8")


@cache
def _format() -> GeomVertexFormat:
    layout = GeomVertexArrayFormat()
    layout.add_column(InternalName.get_vertex(), 3, Geom.NT_float32, Geom.C_point)
    for name in ("shape", "ink"):
        layout.add_column(InternalName.make(name), 4, Geom.NT_float32, Geom.C_other, -1, 4)
    return GeomVertexFormat.register_format(GeomVertexFormat(layout))


def _geom(shapes: list[tuple[float, ...]]) -> Geom:
    rows = (array("f", shape).tobytes() * 6 for shape in shapes)
    data = GeomVertexData("shapes", _format(), Geom.UH_static)
    data.modify_array_handle(0).set_data(b"".join(rows))
    triangles = GeomTriangles(Geom.UH_static)
    triangles.add_consecutive_vertices(0, 6 * len(shapes))
    geom = Geom(data)
    geom.add_primitive(triangles)
    geom.set_bounds(OmniBoundingVolume())
    return geom
