"""Checks of the values that a mod passes in, with errors that say what to give instead."""

from collections.abc import Sequence
from math import isfinite, remainder, tau
from numbers import Real
from typing import Protocol, TypeAlias

from wingmirror.errors import WingmirrorError
from wingmirror.level.format import MAX_COORDINATE, Point


class _Positioned(Protocol):
    @property
    def position(self) -> Sequence[float]: ...


# A point, as x and y with or without z, or a player or a vehicle.
Where: TypeAlias = Sequence[float] | _Positioned


def number(value: object, name: str, low: float = -1e12, high: float = 1e12) -> float:
    """Return a finite number within a range, as a float."""
    if not (isinstance(value, Real) and isfinite(value) and low <= float(value) <= high):
        limits = (
            f" from {low:g} to {high:g}" if high < 1e12 else f" of {low:g} or more" * (low >= 0)
        )
        raise WingmirrorError(f"{name} cannot be {value!r:.40}: give a number{limits}")
    return float(value)


def point(where: Where) -> Point:
    """Return the x and y of a point, a player or a vehicle, kept within the largest level."""
    try:
        x, y, *_ = getattr(where, "position", where)  # type: ignore[misc]
        x, y = (min(max(number(each, ""), -MAX_COORDINATE), MAX_COORDINATE) for each in (x, y))
    except (TypeError, ValueError, WingmirrorError):
        raise WingmirrorError(
            f"{where!r:.40} is not a place: give (x, y), a player or a vehicle"
        ) from None
    return x, y


def angle(heading: object) -> float:
    """Return a heading as an angle from -π to π."""
    return remainder(number(heading, "a heading"), tau)
