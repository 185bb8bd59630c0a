"""Reads a window's keyboard and mouse."""

from collections.abc import Iterator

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
CLICK = "mouse1"


class Buttons:
    """Presses and releases in the order that they came, however short the tap."""

    def __init__(self, window: GraphicsWindow) -> None:
        thrower = ButtonThrower("buttons")
        thrower.set_specific_flag(False)
        thrower.set_modifier_buttons(ModifierButtons())
        # Raw events name a key by its place, whatever the layout and whether or not Shift is down.
        thrower.set_raw_button_down_event("key-down")
        thrower.set_raw_button_up_event("key-up")
        thrower.set_button_down_event("button-down")
        self._source = MouseAndKeyboard(window, 0, "devices")
        self._source.add_child(thrower)
        self._traverser = DataGraphTraverser()
        self._root = PandaNode("data")
        self._root.add_child(self._source)

    def changes(self) -> Iterator[tuple[str, bool]]:
        """Each button's name and whether it went down. A click is reported as `CLICK`."""
        self._traverser.traverse(self._root)
        queue = EventQueue.get_global_event_queue()
        while not queue.is_queue_empty():
            event = queue.dequeue_event()
            if event.name in ("key-down", "key-up"):
                yield event.get_parameter(0).get_string_value(), event.name == "key-down"
            elif event.name == "button-down" and event.get_parameter(0).get_string_value() == CLICK:
                yield CLICK, True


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

    def turn(self) -> tuple[float, float]:
        """How far left and down the player has looked since the last call, in radians."""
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
        # Only when the edge is getting near, because motion during a warp can be lost.
        strayed = abs(x - middle_x) > middle_x / 4 or abs(y - middle_y) > middle_y / 4
        if not relative and strayed and window.move_pointer(0, middle_x, middle_y):
            self._last = middle_x, middle_y
        return (last_x - x) * _RADIANS_PER_PIXEL, (y - last_y) * _RADIANS_PER_PIXEL

    def _ask(self, mode: int) -> None:
        self._asked_for, self._last = mode, None
        properties = WindowProperties(mouse_mode=mode, cursor_hidden=self.captured)
        self._window.request_properties(properties)
