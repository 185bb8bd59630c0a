"""The store: tables of values that outlast a reset of the level and, in a save, the server.

It does no I/O. It is given a save's entries when the server starts, and hands over what has changed
at each checkpoint. It also notes each saved entry that the game reads, so that a recording can hold
those entries, and no others.
"""

from collections.abc import Iterable, Iterator, MutableMapping
from functools import partial
from typing import Any, TypeAlias, TypeVar, overload

import msgspec

from wingmirror.engine.sim.store_values import Slot, checked_key, tracked
from wingmirror.errors import WingmirrorError

T = TypeVar("T")

# JSON, by the name of a table and then by key.
Entries: TypeAlias = dict[str, dict[str, bytes]]
# A table's name, a key, and its JSON. That is empty if the game has only seen that the key exists.
Read: TypeAlias = tuple[str, str, bytes]
# The new JSON of each entry that has changed, or None if it was deleted, by table's name and key.
Changes: TypeAlias = dict[tuple[str, str], bytes | None]

MAX_KEY_LENGTH = 1000
_DELETED: Any = object()
_encode = msgspec.json.Encoder().encode


def _checked_name(key: object) -> str:
    name = checked_key(key)
    if len(name) > MAX_KEY_LENGTH or "\0" in name:
        raise WingmirrorError(
            f"{name!r:.40} cannot be a key in the store: give at most {MAX_KEY_LENGTH} characters, "
            "and no null character"
        )
    return name


class Table(MutableMapping[str, T]):
    """A dict that is saved. Its keys are text, and come out sorted. `Store.table` returns one."""

    def __init__(
        self, name: str, cls: type[T] | None, saved: dict[str, bytes], reads: list[Read] | None
    ) -> None:
        self.name, self._cls = name, cls
        self._decode = msgspec.json.Decoder(Any if cls is None else cls).decode
        self._saved, self._reads = saved, reads
        # All that the game has read, written or deleted, which hides what was saved.
        self._values: dict[str, T] = {}
        # The keys that have changed since the last checkpoint.
        self._changed: dict[str, None] = {}
        self._is_listed = False

    def __repr__(self) -> str:
        return f"<table {self.name!r}>"

    def __getitem__(self, key: str) -> T:
        if key not in self._values:
            data = self._saved[key]
            self._note_read(key, data)
            try:
                self._values[key] = self._kept(key, self._decode(data))
            except (ValueError, RecursionError, WingmirrorError) as error:
                raise WingmirrorError(
                    f"the saved entry {key!r} of the table {self.name!r} cannot be read ({error}): "
                    "correct it, or restore a backup"
                ) from None
        if (value := self._values[key]) is _DELETED:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: T) -> None:
        if key not in self._values:
            key = _checked_name(key)
        elif self._values[key] is value:
            return
        if self._cls is None:
            self._values[key] = self._kept(key, value)
        else:
            # What is kept has been through JSON, so the game gets the same before a restart as
            # after one, and a value that would not load is refused now.
            try:
                value = self._decode(_encode(value))
                hash(value)
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                raise WingmirrorError(
                    f"the table {self.name!r} cannot hold this value ({error}): give a "
                    f"{self._cls.__name__} that matches its annotations, with tuples for lists"
                ) from None
            if self._values.get(key) == value:
                return
            self._values[key] = value
        self._changed[key] = None

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._values[key], self._changed[key] = _DELETED, None

    def __contains__(self, key: object) -> bool:
        if key in self._values:
            return self._values[key] is not _DELETED
        if key in self._saved:
            self._note_read(key)
        return key in self._saved

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._keys()))

    def __len__(self) -> int:
        return len(self._keys())

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def _keys(self) -> list[str]:
        if not self._is_listed:
            self._is_listed = True
            for key in sorted(self._saved.keys() - self._values.keys()):
                self._note_read(key)
        return [key for key, value in (self._saved | self._values).items() if value is not _DELETED]

    def _note_read(self, key: str, data: bytes = b"") -> None:
        if self._reads is not None:
            self._reads.append((self.name, key, data))

    def _kept(self, key: str, value: T) -> T:
        if self._cls is not None:
            return value
        live: T = tracked(value, Slot(partial(self._changed.__setitem__, key, None)))
        return live

    def _take_changes(self) -> Changes:
        changes: Changes = {}
        for key in self._changed:
            value = self._values[key]
            changes[self.name, key] = None if value is _DELETED else _encode(value)
            if value is _DELETED:
                del self._values[key]
                self._saved.pop(key, None)
        self._changed.clear()
        return changes


class Store:
    """A world's tables, as `world.store`. Only the server has one."""

    def __init__(self, saved: Entries | None = None) -> None:
        self._saved = {name: dict(entries) for name, entries in (saved or {}).items()}
        self._tables: dict[str, Table[Any]] = {}
        self._reads: list[Read] = []

    @overload
    def table(self, name: str, *, recorded: bool = True) -> Table[Any]: ...

    @overload
    def table(self, name: str, cls: type[T], *, recorded: bool = True) -> Table[T]: ...

    def table(
        self, name: str, cls: type[Any] | None = None, *, recorded: bool = True
    ) -> Table[Any]:
        """Return the table of this name, which starts empty.

        Its values are None, bools, numbers, text, and lists and dicts of those. Assigning stores a
        copy. A list or a dict that is read from the table is the table's own, so a change to it is
        saved too.

        With `cls`, a frozen dataclass, each value is one of that class. Give `recorded=False` for a
        table that only the program around the world reads, so that it stays out of recordings.
        """
        table = self._tables.get(name)
        if table is None:
            name = _checked_name(name)
            if cls is not None and not (isinstance(cls, type) and cls.__hash__ is not None):
                raise WingmirrorError(
                    f"a table cannot hold {cls!r}, as a change to one would go unnoticed: give a "
                    "class under @dataclass(frozen=True), or no class"
                )
            saved = self._saved.setdefault(name, {})
            table = self._tables[name] = Table(name, cls, saved, self._reads if recorded else None)
        elif (table._cls, table._reads is not None) != (cls, recorded):
            raise WingmirrorError(
                f"the table {name!r} is in use with other arguments: give the same each time"
            )
        return table

    # The rest is for the engine.

    def take_reads(self) -> list[Read]:
        """Return the saved entries that the game has looked at since the last call."""
        reads = self._reads.copy()
        self._reads.clear()
        return reads

    def supply(self, reads: Iterable[Read]) -> None:
        """Take in the saved entries that a recorded game is about to look at."""
        for name, key, data in reads:
            saved = self._saved.setdefault(name, {})
            saved[key] = data or saved.get(key, b"")

    def take_changes(self) -> Changes:
        """Return all that has changed since the last call."""
        changes: Changes = {}
        for table in self._tables.values():
            changes |= table._take_changes()
        return changes
