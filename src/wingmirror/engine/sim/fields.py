"""Declared fields: one declaration gives a value its codec, its rollback and its part in the hash.

They are declared alike on an entity's class and on the dataclass of a game's input. A `Field` is
one number. The fields in `compound_fields.py` and `large_fields.py` are made of those.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from math import ceil, isfinite, log2
from numbers import Real
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from wingmirror.errors import WingmirrorError

SeenBy = Literal["everyone", "team", "owner", "server"]
SetBy = Literal["prediction", "server"]
C = TypeVar("C", bound=IntEnum)

# A field's value travels as at most this many steps, either way from zero.
MAX_STEPS = 1 << 30
# A number whose step is not given gets about this many over its range.
DEFAULT_STEPS = 1 << 20
# The mask of a row's changed columns must fit one number on the wire.
MAX_FIELDS = 30


@dataclass(frozen=True, slots=True)
class Field:
    """The declaration of one value, which is quantised to a whole number of `step`s when sent."""

    type: Callable[[Any], Any]
    low: float
    high: float
    step: float
    default: Any
    seen_by: SeenBy = "everyone"
    set_by: SetBy = "prediction"
    is_press: bool = False
    aimed: bool = False
    far_step: float | None = None
    is_reference: bool = False

    def __post_init__(self) -> None:
        _check_range(self.low, self.high)
        if not self.step > 0 or max(-self.low, self.high) > MAX_STEPS * self.step:
            raise WingmirrorError(
                f"a field from {self.low} to {self.high} cannot go in steps of {self.step}: give a "
                f"step above zero, and a range within {MAX_STEPS:,} steps of zero"
            )
        if self.far_step is not None and not 1 <= self.far_step / self.step <= MAX_STEPS:
            raise WingmirrorError(
                f"a field in steps of {self.step} cannot have a far_step of {self.far_step}: "
                f"give one from 1 to {MAX_STEPS:,} times as large"
            )
        if not self.holds(self.default):
            raise WingmirrorError(
                f"a field from {self.low} to {self.high} cannot start as {self.default!r}: "
                "give default= a number in that range"
            )
        for name, options in (("seen_by", SeenBy), ("set_by", SetBy)):
            if getattr(self, name) not in get_args(options):
                raise WingmirrorError(
                    f"{name} cannot be {getattr(self, name)!r}: give one of {get_args(options)}"
                )

    @property
    def is_servers(self) -> bool:
        """Whether only the server may change it."""
        return "server" in (self.seen_by, self.set_by)

    @property
    def values(self) -> str:
        """The values that the field may hold, in words for an error message."""
        return f"a {'' if self.type is float else 'whole '}number from {self.low} to {self.high}"

    def holds(self, value: Any) -> bool:
        is_number: bool = isinstance(value, Real | np.bool_)
        return (
            is_number
            and bool(self.low <= value <= self.high)
            and (self.type is float or float(value).is_integer())
        )

    def check(self, world: Any, label: str, value: Any) -> None:
        """Raise `WingmirrorError`, which names the field by a label, unless it can hold a value."""
        if not self.holds(value):
            raise WingmirrorError(f"{label} cannot be {value!r}: give {self.values}")

    def columns(self, name: str) -> "dict[str, Field]":
        return {name: self}

    def to_steps(self, value: float) -> int:
        """Return a value as a whole number of steps. It is clamped, and NaN counts as zero."""
        if value != value:
            value = 0
        return round(min(max(value, self.low), self.high) / self.step)

    def __str__(self) -> str:
        """Describe all that the server and its clients must agree on about this field."""
        if self.is_press:
            return "an aimed press" if self.aimed else "a press"
        steps = "" if self.step == 1 else f" by {self.step!r}"
        return f"{self.low:.10g} to {self.high:.10g}{steps}, seen by {self.seen_by}"


@dataclass(frozen=True, eq=False)
class CompoundField(ABC):
    """The declaration of a value that is not one number, and is kept in *columns* that are."""

    seen_by: SeenBy

    @property
    @abstractmethod
    def default(self) -> Any: ...

    @abstractmethod
    def columns(self, name: str) -> dict[str, Field]:
        """Return its columns, by their keys in an entity's `__dict__`, given its own name."""

    @abstractmethod
    def check(self, world: Any, label: str, value: Any) -> None:
        """Raise `WingmirrorError`, which names the field by a label, unless it can hold a value."""

    @abstractmethod
    def descriptor(self, label: str, name: str) -> property:
        """Return the property through which an entity's class reads and assigns it."""


def set_column(entity: Any, column: str, field: Field, value: Any) -> None:
    """Assign one of an entity's columns, and report any change to dirty tracking."""
    values = entity.__dict__
    if values[column] != value and entity._on_field_change is not None:
        entity._on_field_change(entity, column, field, value)
    values[column] = value


def _check_range(low: Any, high: Any) -> None:
    if not (all(isinstance(x, Real) and isfinite(x) for x in (low, high)) and low < high):
        raise WingmirrorError(
            f"a field cannot run from {low!r} to {high!r}: give two finite numbers, the lower first"
        )


def declare(field: Field | CompoundField) -> Any:
    return dataclasses.field(default=field.default, metadata={Field: field})


def real(
    low: float,
    high: float,
    step: float | None = None,
    *,
    default: float = 0.0,
    far_step: float | None = None,
    seen_by: SeenBy = "everyone",
    set_by: SetBy = "prediction",
) -> float:
    """Declare a float. The wire rounds it to `step`, by default about a millionth of its range.

    A coarser step costs fewer bytes. If it is a power of two and the value stays a multiple of it,
    prediction has the value exactly. While the entity moves, a client that is too far off to
    simulate it gets the value rounded to `far_step`.
    """
    value: float = declare(real_field(low, high, step, default, far_step, seen_by, set_by))
    return value


def real_field(
    low: float,
    high: float,
    step: float | None,
    default: float,
    far_step: float | None,
    seen_by: SeenBy,
    set_by: SetBy,
) -> Field:
    _check_range(low, high)
    if step is None:
        step = 2.0 ** ceil(log2(max(high - low, high / 512, -low / 512) / DEFAULT_STEPS))
    return Field(float, low, high, step, default, seen_by, set_by, far_step=far_step)


def whole(
    low: int,
    high: int,
    *,
    default: int = 0,
    seen_by: SeenBy = "everyone",
    set_by: SetBy = "prediction",
) -> int:
    """Declare an integer."""
    value: int = declare(Field(int, low, high, 1, default, seen_by, set_by))
    return value


def flag(
    *, default: bool = False, seen_by: SeenBy = "everyone", set_by: SetBy = "prediction"
) -> bool:
    """Declare a bool."""
    value: bool = declare(Field(bool, 0, 1, 1, default, seen_by, set_by))
    return value


def choice(default: C, *, seen_by: SeenBy = "everyone", set_by: SetBy = "prediction") -> C:
    """Declare a member of the `IntEnum` that `default` belongs to, whose values have no gaps."""
    values = sorted(type(default)) if isinstance(default, IntEnum) else []
    if len(values) < 2 or values[-1] - values[0] != len(values) - 1:
        raise WingmirrorError(
            f"choice({default!r}) is not possible: give a member of an IntEnum whose two or more "
            "values follow one another"
        )
    field = Field(type(default), int(values[0]), int(values[-1]), 1, default, seen_by, set_by)
    value: C = declare(field)
    return value


def press(*, aimed: bool = False) -> bool:
    """Declare an input that is true for exactly one tick each time that the player turns it on.

    An `aimed` one is lag compensated: the server learns what the player saw, for
    `World.ray_as_seen`.
    """
    value: bool = declare(Field(bool, 0, 1, 1, False, is_press=True, aimed=aimed))
    return value


def checked_field(
    cls: type, name: str, member: object, annotation: object
) -> Field | CompoundField:
    """Return the field that a member of a class declares, or raise an error if it is not one."""
    field = member.metadata.get(Field) if isinstance(member, dataclasses.Field) else None
    written = getattr(annotation, "__name__", str(annotation))
    if isinstance(field, CompoundField):
        return field
    if not isinstance(field, Field):
        raise WingmirrorError(
            f"{cls.__name__}.{name}, of type {written}, is not a field that can be replicated: "
            "declare it with real(), whole(), flag() or choice(), or on an entity with text(), "
            "vector(), reference() or records(). What stays on one machine is set in __init__"
        )
    wanted = getattr(field.type, "__name__", "")
    if annotation is not None and written.rpartition(".")[2] != wanted:
        raise WingmirrorError(
            f"{cls.__name__}.{name} is annotated {written}, but its declaration gives a {wanted}: "
            "use real() for float, whole() for int, flag() for bool or choice() for an IntEnum"
        )
    return field


def input_fields(cls: type) -> dict[str, Field]:
    """Return the fields of a game's input class by name, having checked the class."""
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        raise WingmirrorError(
            f"the input {cls!r} is not a dataclass: give a class under @dataclass(frozen=True)"
        )
    if not vars(cls).get("__dataclass_params__") or not vars(cls)["__dataclass_params__"].frozen:
        raise WingmirrorError(
            f"the input {cls.__name__} could change once sent: put @dataclass(frozen=True) on it"
        )
    members = dataclasses.fields(cls)
    if len(members) > MAX_FIELDS:
        raise WingmirrorError(f"{cls.__name__} has too many fields: declare {MAX_FIELDS} at most")
    fields = {}
    for member in members:
        field = checked_field(cls, member.name, member, member.type)
        if not isinstance(field, Field):
            raise WingmirrorError(
                f"{cls.__name__}.{member.name} cannot be an input, which holds only numbers: give "
                "each part of a vector its own real(), and send anything else in a request"
            )
        fields[member.name] = field
    return fields
