"""The words over the picture: the speed, prompt, hint, caption and notice while joining."""

from collections.abc import Sequence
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

# Sizes are pixels of a window this large, and scale so that it fits inside the real one.
_WIDTH, _HEIGHT = 1280, 720
_MARGIN = 28
# In a smaller window the words wrap, since they could not be read if they shrank any more.
_SMALLEST_SCALE = 0.7
_HINT_SIZE, _CAPTION_SIZE = 17, 30
_GAP = " " * 6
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
        self._keys: Sequence[str] = ()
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
        self._hint = _Label(root, _HINT_SIZE, TextProperties.A_left).on_plate(_PLATE)
        self._caption = _Label(root, _CAPTION_SIZE, TextProperties.A_center).on_plate(_PLATE)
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

    def show(
        self, speed: float | None, verb: str | None, hint: Sequence[str], caption: str
    ) -> None:
        """`speed` is None on foot, and `verb` is what the use key would do."""
        self._fit()
        self._notice.say("")
        self._speed.say("" if speed is None else f"{speed * _KMH:.0f}")
        self._unit.say("" if speed is None else "km/h")
        self._key.say("E" if verb else "")
        self._verb.say(verb or "")
        if hint != self._keys:
            self._keys = hint
            self._lay_out_hint()
        self._caption.say(caption)

    def _lay_out_hint(self) -> None:
        """Breaks lines between keys only, and puts the caption under the last."""
        width = (self._lens.get_film_size().x - 2 * _MARGIN) / _HINT_SIZE
        lines: list[str] = []
        for key in self._keys:
            if lines and self._hint.text.calc_width(lines[-1] + _GAP + key) <= width:
                lines[-1] += _GAP + key
            else:
                lines.append(key)
        self._hint.say("\n".join(lines))
        drop = len(lines) * self._hint.text.get_line_height() * _HINT_SIZE + _CAPTION_SIZE
        self._caption.node.set_z(self._hint.node.get_z() - drop)

    def _fit(self) -> None:
        size = self._output.get_x_size(), self._output.get_y_size()
        if size == self._size or not all(size):
            return
        self._size = size
        scale = max(min(size[0] / _WIDTH, size[1] / _HEIGHT), _SMALLEST_SCALE)
        right, top = size[0] / scale / 2, size[1] / scale / 2
        corners = self._hint, self._speed, self._unit
        for label in (*corners, self._notice, self._caption, self._verb, self._key):
            label.sharpen(scale)
        self._lens.set_film_size(2 * right, 2 * top)
        self._hint.node.set_pos(_MARGIN - right, 0, top - _MARGIN - 8)
        self._caption.text.set_wordwrap(2 * (right - _MARGIN) / _CAPTION_SIZE)
        self._lay_out_hint()
        self._key.node.set_pos(-42, 0, 50 - top)
        self._verb.node.set_pos(-17, 0, 50 - top)
        self._speed.node.set_pos(right - _MARGIN - 70, 0, _MARGIN + 13 - top)
        self._unit.node.set_pos(right - _MARGIN - 62, 0, _MARGIN + 13 - top)
