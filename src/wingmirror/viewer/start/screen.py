"""Draws the start screen in the game's window, and reads the devices while it is shown."""

import time
from collections.abc import Callable
from random import Random
from typing import cast

from panda3d.core import GraphicsWindow

from wingmirror.presentation.buttons import CLICK
from wingmirror.viewer.devices import ButtonEvent, ButtonReader, Mouse
from wingmirror.viewer.gamepad import Gamepad
from wingmirror.viewer.graphics import RenderTarget
from wingmirror.viewer.settings import Preferences
from wingmirror.viewer.start.pages import Choice, Outfit, StartPages
from wingmirror.viewer.start.text_field import draw_field
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import Canvas
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.menu import BACK_BUTTONS, Cursor, Menu, MenuItem, Page

_FRAME = 1 / 60
# A page that has not changed is drawn again after this many seconds, in case it was covered.
_IDLE_REDRAW = 1.0
_COMMAND_KEYS = {"lmeta", "rmeta"}
_SHORTCUT_KEYS = {"control", *_COMMAND_KEYS}
# What Ctrl+V and Ctrl+A type, wherever the keyboard's layout has those letters.
_PASTE, _SELECT_ALL = "\x16", "\x01"
_FAR_ROOFS, _NEAR_ROOFS = (0.1, 0.13, 0.18, 1.0), (0.13, 0.17, 0.24, 1.0)
_LIT_WINDOW = (*style.ACCENT[:3], 0.5)
_NO_LOOKS = Outfit("", *[(0.3, 0.35, 0.43, 1.0)] * 4)

# A field's row, its text, its hint, whether it is selected, and whether it has the focus.
_ShownField = tuple[int, str, str, bool, bool]


class StartScreen:
    """Shows `pages` on a window until it is closed, and the window can then show a game."""

    def __init__(self, target: RenderTarget, pages: StartPages, preferences: Preferences) -> None:
        self._target, self._pages, self._preferences = target, pages, preferences
        self._window = cast(GraphicsWindow, target.output)
        self._buttons, self._mouse = ButtonReader(self._window), Mouse(self._window)
        self._gamepad = Gamepad()
        self._ui_root = UiRoot(target.output)
        self._backdrop, self._front = self._ui_root.layer(), self._ui_root.layer()
        self._held: set[str] = set()
        self._drawn_at = 0.0
        # While something is awaited, this menu is shown in place of the pages.
        self._waiting: Menu | None = None

    def close(self) -> None:
        self._ui_root.remove()

    def choose(self) -> Choice | None:
        """Return the player's next choice, or None if they quit."""
        pages = self._pages
        pages.choice = None
        while pages.choice is None and not self._has_quit():
            self._run_frame()
        return pages.choice

    def wait(self, title: str, text: str, is_done: Callable[[], bool]) -> bool:
        """Call `is_done` once a frame until it is true. Return False if the player cancels."""
        cancel = MenuItem("Cancel", lambda: setattr(self, "_waiting", None))
        page = Page(title, text=text, buttons=(cancel,), width=520)
        self._waiting = Menu(lambda: page)
        try:
            while self._waiting is not None and not self._has_quit():
                if is_done():
                    return True
                self._run_frame()
            return False
        finally:
            self._waiting = None

    def _has_quit(self) -> bool:
        return self._pages.quitting or self._window.is_closed()

    @property
    def _menu(self) -> Menu:
        return self._waiting or self._pages.menu

    def _run_frame(self) -> None:
        now = time.perf_counter()
        self._read_devices(now)
        self._draw(now)
        time.sleep(max(now + _FRAME - time.perf_counter(), 0))

    def _read_devices(self, now: float) -> None:
        if (place := self._mouse.moved_to()) is not None:
            self._point(*place)
        events = list(self._buttons.events())
        pad = list(self._gamepad.events(now, self._preferences.settings.gamepad.dead_zone))
        if self._window.get_properties().get_foreground():
            events += pad
        elif not events:
            # The window will not be told when the keys that were held are released.
            self._buttons.forget()
            self._held.clear()
        for event in events:
            if isinstance(event, str):
                self._on_typed(event)
            else:
                self._on_button(event)

    def _point(self, x: float, y: float) -> None:
        self._menu.point(x / self._ui_root.scale, y / self._ui_root.scale)

    def _is_shortcut(self) -> bool:
        # Windows reports AltGr, with which many keyboards type signs, as Ctrl and Alt.
        return bool(self._held & _SHORTCUT_KEYS) and "alt" not in self._held

    def _on_typed(self, character: str) -> None:
        pages = self._pages
        if self._waiting is not None:
            return
        if character == _PASTE or (character == "v" and self._held & _COMMAND_KEYS):
            pages.paste()
        elif character == _SELECT_ALL and pages.focus is not None:
            pages.focus.is_selected = True
        elif not self._is_shortcut():
            # On Windows, Panda3D also types out the clipboard while Ctrl+V is down.
            pages.type(character)

    def _on_button(self, event: ButtonEvent) -> None:
        button = event.button
        (self._held.add if event.down else self._held.discard)(button)
        if not event.down:
            return
        if button == CLICK:
            self._point(*self._mouse.position)
        if self._waiting is None:
            if button == "mouse3" or (button == "insert" and "shift" in self._held):
                self._pages.paste()
            else:
                self._pages.press(button, event.repeated)
        elif button in BACK_BUTTONS:
            self._waiting = None
        else:
            self._waiting.press(button, event.repeated)

    def _draw(self, now: float) -> None:
        pages, fields, outfit = self._pages, [], None
        if self._waiting is None:
            focus = pages.focus
            fields = [
                (row, each.shown_as(each.text), each.hint, each.is_selected, each is focus)
                for row, each in pages.fields().items()
            ]
            if pages.is_on_main_page and pages.has_outfits:
                outfit = pages.outfit or _NO_LOOKS
        self._ui_root.fit(self._preferences.settings.window.scale)
        self._backdrop.show(_draw_skyline)
        before = self._front.canvas
        self._front.show(_draw_front, self._menu, *self._menu.state(), fields, outfit)
        if self._front.canvas is not before or now > self._drawn_at + _IDLE_REDRAW:
            # Draw twice, because a frame is shown only when the next one begins.
            for _ in range(2):
                self._target.render()
            self._drawn_at = now
        else:
            # With the window switched off, a frame only takes in its events.
            self._window.set_active(False)
            self._target.render()
            self._window.set_active(True)


def _draw_front(
    canvas: Canvas,
    menu: Menu,
    page: Page,
    cursor: Cursor,
    fields: list[_ShownField],
    outfit: Outfit | None,
) -> None:
    menu.draw(canvas, page, cursor, ())
    for row, *field in fields:
        if (area := menu.layout.areas.get(Cursor(0, row))) is not None:
            draw_field(canvas, area, *cast("tuple[str, str, bool, bool]", field))
    if outfit is not None:
        _draw_figure(canvas, outfit, (canvas.width + page.width) / 2 + 90, canvas.height / 2 - 130)


def _draw_figure(canvas: Canvas, outfit: Outfit, x: float, top: float) -> None:
    for side in (-1, 1):
        canvas.box(x + side * 17 - 15, top + 140, 30, 120, outfit.trousers, 7)
        canvas.box(x + side * 45 - 9, top + 70, 18, 88, outfit.skin, 9)
        canvas.box(x + side * 44 - 11, top + 56, 22, 50, outfit.shirt, 9)
    canvas.box(x - 9, top + 40, 18, 20, outfit.skin, 0)
    canvas.box(x - 36, top + 54, 72, 96, outfit.shirt, 10)
    canvas.box(x - 21, top, 42, 34, outfit.hair, 14)
    canvas.box(x - 18, top + 12, 36, 37, outfit.skin, 12)
    for side in (-1, 1):
        canvas.disc(x + side * 7, top + 27, 2.2, style.DARK)


def _draw_skyline(canvas: Canvas) -> None:
    canvas.box(-2, -2, canvas.width + 4, canvas.height + 4, style.BACKDROP, 0)
    random = Random(1)
    for colour, tallest in ((_FAR_ROOFS, 0.5), (_NEAR_ROOFS, 0.28)):
        x = -20.0
        while x < canvas.width:
            columns, height = random.randint(3, 6), random.uniform(0.4, 1) * tallest * canvas.height
            top = canvas.height - height
            canvas.box(x, top, columns * 18 + 12, height + 2, colour, 0)
            for number in range(columns * int(height // 24) * (colour == _NEAR_ROOFS)):
                if random.random() < 0.2:
                    row, column = divmod(number, columns)
                    canvas.box(x + 11 + column * 18, top + 14 + row * 24, 8, 11, _LIT_WINDOW, 1)
            x += columns * 18 + 12 + random.uniform(0, 14)
