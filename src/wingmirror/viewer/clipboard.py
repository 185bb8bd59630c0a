"""Copies and pastes with the system's clipboard. On Linux it is X11's, with no other program."""

import copykitten


def copy(text: str) -> bool:
    """Put text on the clipboard, and return whether that worked."""
    try:
        copykitten.copy(text)
    except copykitten.CopykittenError:
        return False
    return True


def paste() -> str:
    """Return the clipboard's text, which is empty if it holds none or cannot be read."""
    try:
        return copykitten.paste()
    except copykitten.CopykittenError:
        return ""
