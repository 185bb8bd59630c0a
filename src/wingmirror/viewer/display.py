"""Checks that this machine can open a window, before anything slow is started."""

import importlib.util
import os
import sys

from wingmirror.errors import WingmirrorError

# The modules of the `view` extra.
_MODULES = ("panda3d", "copykitten", "PIL", "pymupdf_fonts", "soundfile", "tomlkit")
# Panda3D has no wheel for this version of Python or a later one.
_TOO_NEW_PYTHON = (3, 15)


def require_panda() -> None:
    """Raise unless Panda3D and the rest of what the window uses are installed."""
    missing = [name for name in _MODULES if importlib.util.find_spec(name) is None]
    if "panda3d" in missing and sys.version_info >= _TOO_NEW_PYTHON:
        major, minor = sys.version_info[:2]
        raise WingmirrorError(
            f"The window needs Python 3.11 to 3.14, since Panda3D has no wheel for {major}.{minor}."
            " Install Wingmirror with its `view` extra under one of those."
        )
    if missing:
        raise WingmirrorError(
            f"The window needs {', '.join(missing)}: install Wingmirror with its `view` extra. "
            "In a clone, that is `pip install '.[view]'`."
        )


def require_display() -> None:
    """Raise unless there is a display and the window's packages are installed."""
    # Panda3D speaks only X11 there, so a Wayland desktop counts when XWayland sets DISPLAY.
    if sys.platform not in ("win32", "darwin") and not os.environ.get("DISPLAY"):
        raise WingmirrorError(
            "There is no display to open a window on: `wingmirror demo` runs without one."
        )
    require_panda()
