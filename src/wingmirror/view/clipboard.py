"""The system's clipboard, which on Linux needs a program that may not be installed."""

import pyperclip

MISSING = "There is no clipboard: install xclip or wl-clipboard."


def copy(text: str) -> bool:
    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True


def paste() -> str:
    try:
        return pyperclip.paste()
    except (pyperclip.PyperclipException, OSError, UnicodeError):
        return ""
