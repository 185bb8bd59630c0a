"""Copies and pastes with the system's clipboard, which on Linux needs a program such as xclip."""

import pyperclip

from wingmirror.viewer.graphics import muted

MISSING = "There is no clipboard: install xclip or wl-clipboard."


def copy(text: str) -> bool:
    """Put text on the clipboard, and return whether that worked."""
    try:
        # xclip keeps running to hold the text, and must not keep our stdout and stderr open.
        with muted(1), muted(2):
            pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True


def paste() -> str | None:
    """Return the clipboard's text, or None if there is no clipboard."""
    try:
        return pyperclip.paste()
    except pyperclip.PyperclipException:
        return None
    except (OSError, UnicodeError):
        return ""
