"""The words over the picture: the speed, the prompt, the hint and the notice while joining."""

from typing import Literal

from panda3d.core import (
    Camera,
    DynamicTextFont,
    GraphicsOutput,
    NodePath,
    OrthographicLens,
    SamplerState,
    TextNode,
    TextProperties,
    TransparencyAttrib,
)

from wingmirror.view.controls import HINT

# Sizes are pixels of a window this large, and scale so that it fits inside the real one.
_WIDTH, _HEIGHT = 1280, 720
_MARGIN = 28
_INK = (1.0, 1.0, 1.0, 1.0)
_KEY_INK = (0.1, 0.11, 0.14, 1.0)
_PLATE = (0.07, 0.09, 0.12, 0.62)
_KEY_PLATE = (0.98, 0.8, 0.28, 1.0)
_OVERSAMPLING = 1.5
_KMH = 3.6


class _Label:
    """A line of text, laid out again only when it changes."""

    def __init__(self, parent: NodePath, size: float, align: Literal[0, 1, 2]) -> None:
        self.text = TextNode("label")
        self.text.set_align(align)
        self.text.set_text_color(_INK)
        self.node = parent.attach_new_node(self.text)
        self.node.set_scale(size)
        self._size = size
        self._words = ""

    def sharpen(self, scale: float) -> None:
        """Rasterises Panda3D's built-in font at the size that it has on screen."""
        font = TextProperties.get_default_font().make_copy()
        if isinstance(font, DynamicTextFont):
            font.clear()
            font.set_pixels_per_unit(max(self._size * scale * _OVERSAMPLING, 8))
            font.set_page_size(512, 512)
            font.set_minfilter(SamplerState.FT_linear)
        self.text.set_font(font)

    def on_plate(self, colour: tuple[float, float, float, float]) -> "_Label":
        self.text.set_card_color(colour)
        self.text.set_card_as_margin(0.45, 0.45, 0.14, 0.14)
        return self

    def say(self, words: str) -> None:
        if words != self._words:
            self._words = words
            self.text.set_text(words)


class Hud:
    def __init__(self, output: GraphicsOutput) -> None:
        self._output = output
        self._size = (0, 0)
        root = NodePath("hud")
        root.set_depth_test(False)
        root.set_depth_write(False)
        root.set_transparency(TransparencyAttrib.M_alpha)
        root.set_bin("unsorted", 0)
        self._lens = OrthographicLens()
        self._lens.set_near_far(-10, 10)
        region = output.make_display_region()
        region.set_sort(10)
        region.set_camera(root.attach_new_node(Camera("hud", self._lens)))

        self._notice = _Label(root, 44, TextProperties.A_center)
        self._hint = _Label(root, 17, TextProperties.A_left).on_plate(_PLATE)
        self._verb = _Label(root, 28, TextProperties.A_left).on_plate(_PLATE)
        self._key = _Label(root, 28, TextProperties.A_right).on_plate(_KEY_PLATE)
        self._key.text.set_text_color(_KEY_INK)
        self._speed = _Label(root, 64, TextProperties.A_right)
        self._speed.text.set_card_color(_PLATE)
        self._speed.text.set_card_actual(-1.95, 1.1, -0.2, 0.9)
        self._unit = _Label(root, 21, TextProperties.A_left)

    def show_joining(self) -> None:
        self._fit()
        self._notice.say("Joining")

    def show(self, speed: float | None, verb: str | None, mouse_captured: bool) -> None:
        """`speed` is None on foot, and `verb` is what the use key would do."""
        self._fit()
        self._notice.say("")
        self._speed.say("" if speed is None else f"{speed * _KMH:.0f}")
        self._unit.say("" if speed is None else "km/h")
        self._key.say("E" if verb else "")
        self._verb.say(verb or "")
        escape = "Esc  free the mouse" if mouse_captured else "Click  take the mouse      Esc  quit"
        self._hint.say(f"{HINT}      {escape}")

    def _fit(self) -> None:
        size = self._output.get_x_size(), self._output.get_y_size()
        if size == self._size or not all(size):
            return
        self._size = size
        scale = min(size[0] / _WIDTH, size[1] / _HEIGHT)
        right, top = size[0] / scale / 2, size[1] / scale / 2
        for label in (self._notice, self._hint, self._verb, self._key, self._speed, self._unit):
            label.sharpen(scale)
        self._lens.set_film_size(2 * right, 2 * top)
        self._hint.node.set_pos(_MARGIN - right, 0, top - _MARGIN - 8)
        self._key.node.set_pos(-42, 0, 50 - top)
        self._verb.node.set_pos(-17, 0, 50 - top)
        self._speed.node.set_pos(right - _MARGIN - 70, 0, _MARGIN + 13 - top)
        self._unit.node.set_pos(right - _MARGIN - 62, 0, _MARGIN + 13 - top)
