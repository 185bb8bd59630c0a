"""Large fields, which do not fit a row: text, and lists of records.

The column of such a field holds a *revision*, which is 0 for the default and rises with each
change. The value is kept beside it, with its bytes, which `protocol/large_values.py` sends. A value
is immutable, so a change is always an assignment, which dirty tracking sees and a rollback undoes.
"""

import dataclasses
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeVar

import msgspec

from wingmirror.engine.sim.compound_fields import VectorField
from wingmirror.engine.sim.fields import (
    MAX_FIELDS,
    MAX_STEPS,
    CompoundField,
    Field,
    SeenBy,
    SetBy,
    checked_field,
    declare,
    set_column,
)
from wingmirror.errors import ProtocolError, WingmirrorError

R = TypeVar("R")

MAX_TEXT_LENGTH = 4096
MAX_RECORDS = 1024
# The most that a list may take when it is full of the longest records.
MAX_LIST_BYTES = 1 << 15
# The most that UTF-8 takes for a character, and MessagePack for the head of an array or a string.
_CHARACTER_BYTES, _HEAD_BYTES = 4, 3

_encode = msgspec.msgpack.Encoder().encode
_decode_lists = msgspec.msgpack.Decoder(list[list[int | str]]).decode


class Encoded(NamedTuple):
    """A large field's value, and the bytes that it is sent and hashed as."""

    value: Any
    data: bytes


@dataclass(frozen=True, eq=False)
class LargeField(CompoundField):
    revision: Field
    max_length: int
    start: Any

    @property
    def default(self) -> Any:
        return self.encoded_default.value

    @cached_property
    def encoded_default(self) -> Encoded:
        return self.encode("a field's default", self.start, None)

    @abstractmethod
    def encode(self, label: str, value: Any, old: Any) -> Encoded:
        """Check and encode a value, or raise `WingmirrorError`. `old` is the one it replaces."""

    @abstractmethod
    def decode(self, data: bytes) -> Encoded:
        """Return the value in some bytes, or raise `ProtocolError`."""

    def columns(self, name: str) -> dict[str, Field]:
        return {f"{name}.revision": self.revision}

    def check(self, world: Any, label: str, value: Any) -> None:
        self.encode(label, value, None)

    def read(self, values: Mapping[str, Any], name: str) -> Encoded:
        """Return the field from an entity's `__dict__`."""
        return values[f"{name}.value"] if values[f"{name}.revision"] else self.encoded_default

    def restore(self, values: dict[str, Any], name: str, encoded: Encoded) -> None:
        """Put a value in an entity's `__dict__`, once the revision is there."""
        values[f"{name}.value"] = encoded

    def descriptor(self, label: str, name: str) -> property:
        (column,) = self.columns(name)

        def read(entity: Any) -> Any:
            return self.read(entity.__dict__, name).value

        def write(entity: Any, value: Any) -> None:
            values = entity.__dict__
            old = self.read(values, name)
            new = old if value is old.value else self.encode(label, value, old.value)
            if new is not old and hasattr(entity, "spec") and entity.spec.path is not None:
                # A path must read the very numbers that clients are sent.
                new = self.decode(new.data)
            if new.data != old.data:
                set_column(entity, column, self.revision, values[column] % MAX_STEPS + 1)
            self.restore(values, name, new)

        return property(read, write)


@dataclass(frozen=True, eq=False)
class TextField(LargeField):
    def __str__(self) -> str:
        return f"text of up to {self.max_length}, seen by {self.seen_by}"

    def encode(self, label: str, value: Any, old: Any) -> Encoded:
        if not isinstance(value, str):
            raise WingmirrorError(f"{label} cannot be {value!r:.80}: give a str")
        if len(value) > self.max_length:
            raise WingmirrorError(
                f"{label} cannot hold {len(value):,} characters: cut it to {self.max_length}, "
                "or declare it longer"
            )
        try:
            return Encoded(str.__str__(value), value.encode())
        except UnicodeEncodeError:
            raise WingmirrorError(
                f"{label} cannot hold half of a surrogate pair: give valid Unicode"
            ) from None

    def decode(self, data: bytes) -> Encoded:
        try:
            return self.encode("text", data.decode(), None)
        except (UnicodeDecodeError, WingmirrorError):
            raise ProtocolError("a text is malformed or too long") from None


def _check_length(function: str, length: Any, most: int) -> None:
    if not (isinstance(length, int) and not isinstance(length, bool) and 1 <= length <= most):
        raise WingmirrorError(
            f"{function}() cannot have a max_length of {length!r:.40}: give 1 to {most:,}"
        )


def _revision(seen_by: SeenBy, set_by: SetBy) -> Field:
    return Field(int, 0, MAX_STEPS, 1, 0, seen_by, set_by)


def text(
    max_length: int,
    *,
    default: str = "",
    seen_by: SeenBy = "everyone",
    set_by: SetBy = "prediction",
) -> str:
    """Declare a str of up to so many characters."""
    _check_length("text", max_length, MAX_TEXT_LENGTH)
    value: str = declare(TextField(seen_by, _revision(seen_by, set_by), max_length, default))
    return value


class _RecordList(tuple[Any, ...]):
    """The value of a `records` field: a tuple that says what to do when it is used as a list."""

    # Each record's bytes, which the next value reuses for the records that it keeps.
    parts: tuple[bytes, ...] = ()

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise WingmirrorError(
            "a list of records cannot be changed in place, since a rollback could not undo it: "
            "assign a new one, as in entity.items = (*entity.items, item)"
        )

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = _refuse

    def __add__(self, other: Any) -> tuple[Any, ...]:
        return (*self, *other) if isinstance(other, tuple | list) else NotImplemented


Member = Field | VectorField | TextField


def _scalars(member: Member) -> Sequence[Field | TextField]:
    return member.components if isinstance(member, VectorField) else (member,)


@dataclass(frozen=True, eq=False)
class RecordsField(LargeField):
    """A list is sent as an array of arrays. Each has a record's strings, and numbers in steps."""

    cls: type
    members: dict[str, Member]

    def __str__(self) -> str:
        members = "; ".join(f"{name}: {member}" for name, member in self.members.items())
        members = members.replace(", seen by everyone", "")
        return f"up to {self.max_length} of ({members}), seen by {self.seen_by}"

    @cached_property
    def scalars(self) -> dict[str, Field | TextField]:
        """What each item of a record's array is, with a vector's parts as in `aim.x`."""
        scalars: dict[str, Field | TextField] = {}
        for name, member in self.members.items():
            scalars |= member.columns(name) if isinstance(member, VectorField) else {name: member}
        return scalars

    @property
    def most_bytes(self) -> int:
        sizes = (
            _HEAD_BYTES + _CHARACTER_BYTES * each.max_length
            if isinstance(each, TextField)
            else max(len(_encode(each.to_steps(end))) for end in (each.low, each.high))
            for each in self.scalars.values()
        )
        return _HEAD_BYTES + self.max_length * (_HEAD_BYTES + sum(sizes))

    def encode(self, label: str, value: Any, old: Any) -> Encoded:
        if isinstance(value, str | bytes | Mapping | set) or not isinstance(value, Iterable):
            raise WingmirrorError(
                f"{label} cannot be {value!r:.80}: give a tuple or a list of {self.cls.__name__}"
            )
        records = _RecordList(value)
        if len(records) > self.max_length:
            raise WingmirrorError(
                f"{label} cannot hold {len(records):,} records: cut it to {self.max_length}, "
                "or declare it longer"
            )
        kept = dict(zip(map(id, old), old.parts, strict=True)) if old else {}
        records.parts = tuple(kept.get(id(each)) or self._part(label, each) for each in records)
        return Encoded(records, _encode(list(map(msgspec.Raw, records.parts))))

    def _part(self, label: str, record: Any) -> bytes:
        if type(record) is not self.cls:
            raise WingmirrorError(
                f"{label} cannot hold {record!r:.80}: give only {self.cls.__name__}(...)"
            )
        items: list[int | str] = []
        for name, member in self.members.items():
            value, where = getattr(record, name), f"{self.cls.__name__}.{name} in {label}"
            if isinstance(member, TextField):
                items.append(member.encode(where, value, None).value)
            elif isinstance(member, VectorField):
                if not isinstance(value, tuple):
                    raise WingmirrorError(f"{where} cannot be {value!r:.80}: give a tuple")
                member.check(None, where, value)
                items += map(Field.to_steps, member.components, map(float, value))
            elif member.holds(value):
                items.append(member.to_steps(float(value)))
            else:
                raise WingmirrorError(f"{where} cannot be {value!r:.80}: give {member.values}")
        return _encode(items)

    def decode(self, data: bytes) -> Encoded:
        rows, scalars = read_arrays(data), self.scalars.values()
        if len(rows) > self.max_length or not all(
            len(row) == len(scalars) and all(map(_is_legal, scalars, row)) for row in rows
        ):
            raise ProtocolError("a list of records is too long, or has a value out of range")
        records = _RecordList(map(self.record, rows))
        records.parts = tuple(map(_encode, rows))
        return Encoded(records, data)

    def record(self, row: list[Any]) -> Any:
        """Return the record that an array of legal items stands for."""
        # Like a twin, it is given its values without running the game's own code.
        record: Any = object.__new__(self.cls)
        items = iter(row)
        for name, member in self.members.items():
            parts = tuple(map(_from_item, _scalars(member), items))
            object.__setattr__(record, name, parts if isinstance(member, VectorField) else parts[0])
        return record


def read_arrays(data: bytes) -> list[list[int | str]]:
    """Return the arrays in the bytes of a list of records, or raise `ProtocolError`."""
    try:
        if len(data) <= MAX_LIST_BYTES:
            return _decode_lists(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    raise ProtocolError("a list of records is malformed")


def _is_legal(scalar: Field | TextField, item: int | str) -> bool:
    if isinstance(scalar, TextField):
        return isinstance(item, str) and len(item) <= scalar.max_length
    low, high = scalar.to_steps(scalar.low), scalar.to_steps(scalar.high)
    return isinstance(item, int) and low <= item <= high


def _from_item(scalar: Field | TextField, item: Any) -> Any:
    if isinstance(scalar, TextField):
        return item
    return scalar.type(min(max(item * scalar.step, scalar.low), scalar.high))


def _members(cls: Any) -> dict[str, Member]:
    """Return the fields of a record's class by name, having checked the class."""
    parameters = getattr(cls, "__dataclass_params__", None)
    if not (isinstance(cls, type) and parameters and parameters.frozen):
        raise WingmirrorError(
            f"records() cannot hold {cls!r:.80}: give a class under @dataclass(frozen=True), "
            "whose members are declared like fields"
        )
    members: dict[str, Member] = {}
    for each in dataclasses.fields(cls):
        member = checked_field(cls, each.name, each, each.type)
        if not isinstance(member, Field | VectorField | TextField):
            raise WingmirrorError(
                f"{cls.__name__}.{each.name} cannot be in a record, which holds only numbers, "
                "vectors and text: declare it on an entity, or keep a player's number instead"
            )
        field = member.revision if isinstance(member, TextField) else _scalars(member)[0]
        assert isinstance(field, Field)
        if field.is_press or field.is_servers or field.seen_by != "everyone":
            raise WingmirrorError(
                f"{cls.__name__}.{each.name} is in a record, so it cannot be a press or have its "
                "own seen_by or set_by: give those to records()"
            )
        members[each.name] = member
    if not 1 <= len(members) <= MAX_FIELDS:
        raise WingmirrorError(f"a record such as {cls.__name__} needs 1 to {MAX_FIELDS} fields")
    return members


def records(
    cls: type[R],
    max_length: int,
    *,
    default: Sequence[R] = (),
    seen_by: SeenBy = "everyone",
    set_by: SetBy = "prediction",
) -> tuple[R, ...]:
    """Declare a tuple of up to so many records, which are of one frozen dataclass of fields."""
    members = _members(cls)
    _check_length("records", max_length, MAX_RECORDS)
    field = RecordsField(seen_by, _revision(seen_by, set_by), max_length, default, cls, members)
    if field.most_bytes > MAX_LIST_BYTES:
        raise WingmirrorError(
            f"{max_length} of {cls.__name__} could take {field.most_bytes:,} bytes, and a list has "
            f"{MAX_LIST_BYTES:,}: declare fewer or shorter text, or share them among entities"
        )
    value: tuple[R, ...] = declare(field)
    return value
