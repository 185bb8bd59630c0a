"""Every change that a server makes to its world, as a plain value. None holds a credential."""

from msgspec import Struct

from wingmirror.world.hindsight import View


class _Act(Struct, array_like=True, frozen=True, tag=str.lower):
    pass


class Join(_Act, frozen=True):
    """A player gets a new character."""

    name: str
    at: tuple[float, float] | None = None


class Leave(_Act, frozen=True):
    character: int


class Resume(_Act, frozen=True):
    """A player has their character back, on a new connection."""

    character: int


class Request(_Act, frozen=True):
    character: int
    # As the game's catalogue encodes it.
    data: bytes


class Reset(_Act, frozen=True):
    pass


class Shed(_Act, frozen=True):
    """The game is to keep this share of its ambient life."""

    share: float


class Step(_Act, frozen=True):
    """One tick. Both are by character. An input is a number for each field, and a press 0 or 1."""

    inputs: dict[int, tuple[int, ...]]
    views: dict[int, View]


Act = Join | Leave | Resume | Request | Reset | Shed | Step
