"""Declared fields: one declaration gives a value its codec, its rollback and its part in the hash.

Fields are declared on dataclasses, those of entities and of a game's input alike.
"""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

SeenBy = Literal["everyone", "server"]


@dataclass(frozen=True, slots=True)
class Field:
    """A value that travels as a whole number of `step`s."""

    type: Callable[[float], Any]
    low: float
    high: float
    step: float = 1
    seen_by: SeenBy = "everyone"
    is_press: bool = False

    def to_steps(self, value: float) -> int:
        """Out-of-range values are clamped, and NaN is zero."""
        if value != value:
            value = 0
        return round(min(max(value, self.low), self.high) / self.step)


def _declare(default: Any, field: Field) -> Any:
    return dataclasses.field(default=default, metadata={Field: field})


def real(low: float, high: float, step: float, default: float = 0.0) -> Any:
    """A number. Keep it a multiple of `step`, a power of two, and prediction has it exactly."""
    return _declare(default, Field(float, low, high, step))


def whole(low: int, high: int, default: int = 0, seen_by: SeenBy = "everyone") -> Any:
    return _declare(default, Field(int, low, high, seen_by=seen_by))


def flag(default: bool = False, seen_by: SeenBy = "everyone") -> Any:
    return _declare(default, Field(bool, 0, 1, seen_by=seen_by))


def press() -> Any:
    """For input: true for exactly one tick each time that the player turns it on."""
    return _declare(False, Field(bool, 0, 1, is_press=True))


def declared(cls: type) -> dict[str, Field]:
    members: Iterable[dataclasses.Field[Any]] = (
        dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    )
    return {member.name: member.metadata[Field] for member in members if Field in member.metadata}
