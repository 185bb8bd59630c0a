"""The values of a store's plain tables: JSON's, in lists and dicts that notice being changed.

Without them, `table["wins"][name] += 1` would change a copy, and the save would silently miss it.
"""

from collections.abc import Callable, Iterable, Mapping
from math import isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple, Self, SupportsIndex

from wingmirror.errors import WingmirrorError

MAX_DEPTH = 32


class Slot(NamedTuple):
    """Where a value is kept: what to call when it changes, and how deeply it is nested."""

    changed: Callable[[], None]
    depth: int = 0


def checked_key(key: object) -> str:
    """Return a key as plain text, or raise an error if a save could not hold it."""
    if not isinstance(key, str):
        raise WingmirrorError(
            f"{key!r:.40} cannot be a key in the store: give text, such as a player's id"
        )
    return _checked_text(key)


def _checked_text(text: str) -> str:
    try:
        # Going through bytes also turns a subclass, such as an enum's member, into plain text.
        return str.encode(text).decode()
    except UnicodeEncodeError:
        raise WingmirrorError(f"{text!r:.40} cannot be stored: give valid Unicode") from None


def tracked(value: object, slot: Slot) -> Any:
    """Return a checked copy of a value, whose lists and dicts report their changes to a slot."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _checked_text(value)
    if isinstance(value, Integral):
        if -(2**63) <= int(value) < 2**63:
            return int(value)
    elif isinstance(value, Real):
        if isfinite(value):
            return float(value)
    elif isinstance(value, Mapping | list | tuple):
        if slot.depth == MAX_DEPTH:
            raise WingmirrorError(f"a stored value is nested too deeply: keep to {MAX_DEPTH} deep")
        inner = Slot(slot.changed, slot.depth + 1)
        return _Dict(value, inner) if isinstance(value, Mapping) else _List(value, inner)
    raise WingmirrorError(
        f"{value!r:.40} cannot be stored: give None, a bool, a finite number within 64 bits, "
        "text, or a list or a dict of those"
    )


def _reporting(method: Callable[..., Any]) -> Any:
    """Wrap a method that changes a container without putting anything new into it."""

    def report(self: "_List | _Dict", *arguments: Any, **keywords: Any) -> Any:
        self._slot.changed()
        return method(self, *arguments, **keywords)

    return report


class _List(list[Any]):
    __slots__ = ("_slot",)

    def __init__(self, values: Iterable[Any], slot: Slot) -> None:
        super().__init__([tracked(value, slot) for value in values])
        self._slot = slot

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy is a plain list, which has nothing to do with the store.
        return list, (list(self),)

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            super().__setitem__(index, [tracked(each, self._slot) for each in value])
        elif self[index] is not value:
            super().__setitem__(index, tracked(value, self._slot))
        self._slot.changed()

    def __iadd__(self, values: Iterable[Any]) -> Self:  # type: ignore[misc]
        self.extend(values)
        return self

    def __imul__(self, times: SupportsIndex) -> Self:
        self[:] = list(self) * times
        return self

    def append(self, value: Any) -> None:
        self.extend([value])

    def extend(self, values: Iterable[Any]) -> None:
        self[len(self) :] = values

    def insert(self, index: SupportsIndex, value: Any) -> None:
        self[index:index] = [value]

    __delitem__ = _reporting(list.__delitem__)
    clear = _reporting(list.clear)
    pop = _reporting(list.pop)
    remove = _reporting(list.remove)
    reverse = _reporting(list.reverse)
    sort = _reporting(list.sort)


class _Dict(dict[str, Any]):
    __slots__ = ("_slot",)

    def __init__(self, values: Mapping[Any, Any], slot: Slot) -> None:
        super().__init__({checked_key(key): tracked(each, slot) for key, each in values.items()})
        self._slot = slot

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __setitem__(self, key: str, value: Any) -> None:
        if key not in self or self[key] is not value:
            super().__setitem__(checked_key(key), tracked(value, self._slot))
            self._slot.changed()

    def __ior__(self, values: Any) -> Self:  # type: ignore[misc, override]
        self.update(values)
        return self

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, values: Any = (), /, **keywords: Any) -> None:
        for key, value in dict(values, **keywords).items():
            self[key] = value

    __delitem__ = _reporting(dict.__delitem__)
    clear = _reporting(dict.clear)
    pop = _reporting(dict.pop)
    popitem = _reporting(dict.popitem)
