"""One line of text that the player types or pastes, and how it is drawn in a menu's row."""

from collections.abc import Callable
from dataclasses import dataclass

from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import Canvas
from wingmirror.viewer.ui.menu import Rect

# Points of the row that are left to its label.
_LABEL_WIDTH = 96
_PADDING = 10


@dataclass(slots=True)
class TextField:
    text: str
    max_length: int
    hint: str = ""
    # What is drawn in place of the text, which may hold a secret.
    shown_as: Callable[[str], str] = str
    # While the whole text is selected, the next key replaces it.
    is_selected: bool = True

    def type(self, character: str) -> None:
        """Add a character, or for a backspace take one away. Other control characters are left."""
        kept = "" if self.is_selected else self.text
        if character in "\b\x7f":
            self.text, self.is_selected = kept[:-1], False
        elif character.isprintable():
            self.text, self.is_selected = (kept + character)[: self.max_length], False

    def replace(self, text: str) -> None:
        self.text = "".join(filter(str.isprintable, text.strip()[: self.max_length]))
        self.is_selected = True


def draw_field(
    canvas: Canvas, row: Rect, text: str, hint: str, is_selected: bool, has_focus: bool
) -> None:
    """Draw a field over the right of a menu's row. A long text shows its end."""
    x, width = row.x + _LABEL_WIDTH, row.width - _LABEL_WIDTH - 4
    left, middle, room = x + _PADDING, row.y + row.height / 2, width - 2 * _PADDING
    canvas.box(x, row.y + 4, width, row.height - 8, style.DARK, 6)
    while canvas.measure(text) > room:
        text = "…" + text[max(len(text) // 8, 2) :]
    if has_focus and is_selected and text:
        canvas.box(left - 3, middle - 11, canvas.measure(text) + 6, 22, style.NOTICE, 3)
    end = left + canvas.text(left, middle, text)
    if not text:
        canvas.text(left + 6, middle, hint, style.SMALL, style.DIM, max_width=room - 6)
    if has_focus and not (is_selected and text):
        canvas.box(end + 1, middle - 9, 2, 18, style.ACCENT, 0)
