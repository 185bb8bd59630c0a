"""Reads a window's keyboard and mouse."""

from collections.abc import Iterator
from typing import NamedTuple

from panda3d.core import (
    ButtonThrower,
    DataGraphTraverser,
    EventQueue,
    GraphicsWindow,
    ModifierButtons,
    MouseAndKeyboard,
    PandaNode,
    WindowProperties,
)

_RADIANS_PER_PIXEL = 0.003
_SIDED = {f"{side}{key}": key for side in "lr" for key in ("shift", "control", "alt")}
CLOSE_REQUEST = "close"


class ButtonEvent(NamedTuple):
    button: str
    down: bool
    # Whether this is the auto-repeat of a button that is being held.
    repeated: bool = False


class ButtonReader:
    """Reports presses, releases and typed text in order, and never misses a short tap."""

    def __init__(self, window: GraphicsWindow) -> None:
        thrower = ButtonThrower("buttons")
        thrower.set_specific_flag(False)
        thrower.set_modifier_buttons(ModifierButtons())
        # Raw events name a key by its place, whatever the layout and whether or not Shift is down.
        thrower.set_raw_button_down_event("key-down")
        thrower.set_raw_button_up_event("key-up")
        thrower.set_button_down_event("button-down")
        thrower.set_button_up_event("button-up")
        thrower.set_keystroke_event("typed")
        self._source = MouseAndKeyboard(window, 0, "devices")
        self._source.add_child(thrower)
        self._traverser = DataGraphTraverser()
        self._root = PandaNode("data")
        self._root.add_child(self._source)
        self._down: set[str] = set()
        # This is set by the window's close button, if that has been told to send `CLOSE_REQUEST`.
        self.is_asked_to_close = False

    def events(self) -> Iterator[ButtonEvent | str]:
        """Yield the events since the last call. A string is a character that was typed."""
        self._traverser.traverse(self._root)
        queue = EventQueue.get_global_event_queue()
        while not queue.is_queue_empty():
            event = queue.dequeue_event()
            source, _, way = event.name.partition("-")
            if event.name == CLOSE_REQUEST:
                self.is_asked_to_close = True
            elif source == "typed":
                yield event.get_parameter(0).get_wstring_value()
            elif source in ("key", "button"):
                name = event.get_parameter(0).get_string_value()
                if source == "key" or name.startswith(("mouse", "wheel")):
                    yield self._event(_SIDED.get(name, name), way == "down")

    def forget(self) -> None:
        """Treat every button as released. Call it when the window loses focus."""
        self._down.clear()

    def _event(self, button: str, down: bool) -> ButtonEvent:
        repeated = down and button in self._down
        (self._down.add if down else self._down.discard)(button)
        return ButtonEvent(button, down, repeated)


def key_labels(window: GraphicsWindow) -> dict[str, str]:
    """Return the label of each character key in this keyboard's layout, by its US name."""
    layout, labels = window.get_keyboard_map(), {}
    for index in range(layout.get_num_buttons()):
        name = layout.get_raw_button(index).name
        label = layout.get_mapped_button_label(index) or layout.get_mapped_button(index).name
        if len(name) == len(label) == 1 and not name.isdigit():
            labels[name] = label.upper()
    return labels


class Mouse:
    """The pointer, which turns the camera while it is captured."""

    def __init__(self, window: GraphicsWindow) -> None:
        self._window = window
        self.captured = False
        self._asked_for = WindowProperties.M_absolute
        self._last: tuple[float, float] | None = None

    def capture(self) -> None:
        if not self.captured:
            self.captured = True
            self._ask(WindowProperties.M_relative)

    def release(self) -> None:
        if self.captured:
            self.captured = False
            self._ask(WindowProperties.M_absolute)

    def moved_to(self) -> tuple[float, float] | None:
        """Return the free pointer's position in pixels, or None if it has not moved."""
        pointer = self._window.get_pointer(0)
        if self.captured or not pointer.get_in_window():
            return None
        last, self._last = self._last, (pointer.get_x(), pointer.get_y())
        return None if last in (None, self._last) else self._last

    @property
    def position(self) -> tuple[float, float]:
        pointer = self._window.get_pointer(0)
        return pointer.get_x(), pointer.get_y()

    def turn(self) -> tuple[float, float]:
        """Return how far left and down the player has looked since the last call, in radians."""
        window = self._window
        if not self.captured or window.get_requested_properties().has_mouse_mode():
            return 0.0, 0.0
        relative = window.get_properties().get_mouse_mode() == WindowProperties.M_relative
        if self._asked_for == WindowProperties.M_relative and not relative:
            self._ask(WindowProperties.M_confined)
            return 0.0, 0.0

        pointer = window.get_pointer(0)
        x, y = pointer.get_x(), pointer.get_y()
        (last_x, last_y), self._last = self._last or (x, y), (x, y)
        middle_x, middle_y = window.get_x_size() // 2, window.get_y_size() // 2
        # Without relative mode the pointer must be moved back to the centre. That is done only when
        # it has strayed, because motion during the move can be lost.
        strayed = abs(x - middle_x) > middle_x / 4 or abs(y - middle_y) > middle_y / 4
        if not relative and strayed and window.move_pointer(0, middle_x, middle_y):
            self._last = middle_x, middle_y
        return (last_x - x) * _RADIANS_PER_PIXEL, (y - last_y) * _RADIANS_PER_PIXEL

    def _ask(self, mode: int) -> None:
        self._asked_for, self._last = mode, None
        properties = WindowProperties(mouse_mode=mode, cursor_hidden=self.captured)
        self._window.request_properties(properties)
