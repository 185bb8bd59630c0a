"""Checks the values in a declaration, so that a mistake gives one line where it is written."""

import math
import sys
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from wingmirror.errors import WingmirrorError

# Red, green and blue in sRGB, each from 0 to 1.
Colour = tuple[float, float, float]
File = str | PathLike[str]


def require(is_right: object, what: str, value: object, fix: str) -> None:
    """Raise an error that says that `what` cannot be `value`, unless it `is_right`."""
    if not is_right:
        shown = getattr(value, "__name__", None) or " ".join(repr(value).split())
        raise WingmirrorError(f"{what} cannot be {shown[:60]}: {fix}")


def one_of(word: object, known: Collection[str]) -> str:
    """Return the fix for a word that is not among those known."""
    close = get_close_matches(str(word), known, 1)
    return f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known) or 'none'}"


def check_word(what: str, word: object, known: Collection[str]) -> None:
    if not (isinstance(word, str) and word in known):
        require(False, what, word, one_of(word, known))


def is_number(value: Any, low: float = -math.inf, high: float = math.inf) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high


def check_number(what: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    span = "" if low == -math.inf else f" from {low:g} to {high:g}"
    require(is_number(value, low, high), what, value, f"give a number{span}")


def is_point(value: Any, low: float = -math.inf, high: float = math.inf) -> bool:
    is_row = isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1
    return is_row and len(value) == 3 and all(is_number(each, low, high) for each in value)


def check_point(what: str, value: object) -> None:
    require(is_point(value), what, value, "give (x, y, z)")


def check_colour(what: str, value: object) -> None:
    require(is_point(value, 0, 1), what, value, "give (red, green, blue), each from 0 to 1")


def beside_caller(what: str, file: File) -> Path:
    """Return a file's path, starting a relative one from the module that is declaring it."""
    require(isinstance(file, str | PathLike), what, file, "give the path of a file")
    frame: Any = sys._getframe(1)
    while frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    # Code that is typed at a prompt has no file, and starts from the current folder.
    return Path(frame.f_globals.get("__file__", "prompt")).absolute().parent / file
