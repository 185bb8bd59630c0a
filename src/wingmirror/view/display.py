"""Checks, made before anything slow is started, that this machine can show the game."""

import importlib.util
import os
import sys

from wingmirror.errors import WingmirrorError


def require_panda() -> None:
    if importlib.util.find_spec("panda3d") is None:
        raise WingmirrorError(
            "Panda3D is not installed: add the `view` extra, or run `pip install panda3d`."
        )


def require_display() -> None:
    """Raise unless a window stands a chance of opening."""
    # Panda3D speaks only X11 there, so a Wayland desktop counts when XWayland sets DISPLAY.
    if sys.platform not in ("win32", "darwin") and not os.environ.get("DISPLAY"):
        raise WingmirrorError(
            "There is no display to open a window on: `wingmirror demo` runs without one."
        )
    require_panda()
