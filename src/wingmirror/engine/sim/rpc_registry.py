"""The RPC registry, which turns a game's requests or its events into bytes and back."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import inspect

from wingmirror.errors import ProtocolError, WingmirrorError

MAX_REQUEST_BYTES = 64 << 10
MAX_EVENT_BYTES = 1 << 20
# An unreliable message must fit in one datagram.
MAX_UNRELIABLE_BYTES = 1100
MAX_CLASSES = 256


class UnreliableMessage(bytes):
    """An encoded message that is sent only once, and so may be lost."""

    __slots__ = ()


def _describe(info: inspect.Type, owner: str, depth: int = 0) -> str:
    """Return a type's shape in words, without the names of the modules that it came from."""
    if isinstance(info, inspect.CustomType) or depth > 8:
        raise WingmirrorError(
            f"{owner} holds a type that cannot be sent: use numbers, bool, str, bytes, enums, "
            "and tuples, lists, dicts and dataclasses of those, nested at most 8 deep"
        )
    if hasattr(info, "fields"):
        parts = [f"{f.name}: {_describe(f.type, owner, depth + 1)}" for f in info.fields]
        return f"({', '.join(parts)})"
    inner = [getattr(info, name, None) for name in ("key_type", "value_type", "item_type")]
    inner += (*getattr(info, "item_types", ()), *getattr(info, "types", ()))
    words = [_describe(each, owner, depth + 1) for each in inner if each is not None]
    name = type(info).__name__.removesuffix("Type").lower()
    return f"{name}[{', '.join(words)}]" if words else name


class RpcRegistry:
    """A list of message classes. A message is its class's index, and then its MessagePack."""

    def __init__(self, what: str, classes: Iterable[type]) -> None:
        """Register the classes. `what` is "request" or "event", for error messages."""
        self._what = what
        self._limit = MAX_REQUEST_BYTES if what == "request" else MAX_EVENT_BYTES
        self._classes = list(classes)
        # The shape of each class by its name, which both ends must agree on.
        self.shapes: dict[str, str] = {}
        if len(self._classes) > MAX_CLASSES:
            raise WingmirrorError(f"there are too many {what}s: declare {MAX_CLASSES} at most")
        for cls in self._classes:
            try:
                info = inspect.type_info(cls)
            except (TypeError, NameError) as error:
                raise WingmirrorError(f"the {what} {cls!r} cannot be sent: {error}") from None
            if not isinstance(info, inspect.DataclassType | inspect.StructType):
                raise WingmirrorError(f"the {what} {cls!r} is not a dataclass: make it one")
            if cls.__name__ in self.shapes:
                raise WingmirrorError(f"two {what}s are named {cls.__name__}: rename one")
            self.shapes[cls.__name__] = _describe(info, f"the {what} {cls.__name__}")
        self._decoders: list[msgspec.msgpack.Decoder[Any]] = [
            msgspec.msgpack.Decoder(cls) for cls in self._classes
        ]

    def encode(self, message: object, *, reliable: bool = True) -> bytes:
        if isinstance(message, type):
            raise WingmirrorError(f"{message.__name__} is a class: send {message.__name__}(...)")
        name = type(message).__name__
        if type(message) not in self._classes:
            raise WingmirrorError(
                f"{name} is not among the game's {self._what}s: list it in Game({self._what}s=...)"
            )
        number = self._classes.index(type(message))
        try:
            data = msgspec.msgpack.encode(message)
            # The receiver would drop the connection, so the sender gets the error instead.
            self._decoders[number].decode(data)
        except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
            raise WingmirrorError(f"this {name} does not match its annotations: {error}") from None
        limit = self._limit if reliable else MAX_UNRELIABLE_BYTES
        if len(data) >= limit:
            raise WingmirrorError(
                f"this {name} takes {len(data) + 1:,} bytes: split it into {self._what}s of "
                f"{limit:,} at most{'' if reliable else ', or send it reliably'}"
            )
        data = bytes([number]) + data
        return data if reliable else UnreliableMessage(data)

    def decode(self, data: bytes) -> Any:
        try:
            return self._decoders[data[0]].decode(data[1:])
        except (IndexError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise ProtocolError(f"one of its {self._what}s is malformed") from None
