"""Commands: every change that a server makes to its world, as a plain value.

Recordings store them, so their tags and the order of their fields must stay as they are. None of
them holds a credential.
"""

from msgspec import Struct

from wingmirror.engine.sim.lag_compensation import ViewTimes
from wingmirror.engine.sim.store import Read


class _StoredCommand(Struct, array_like=True, frozen=True, tag=str.lower):
    pass


class Join(_StoredCommand, frozen=True):
    """A player gets a new character."""

    name: str
    at: tuple[float, float] | None = None
    # The player's lasting id.
    player_id: str = ""


class Leave(_StoredCommand, frozen=True):
    """A player has gone, and their character is removed."""

    # It is -1 if theirs was despawned while they were loading. `name` then says who they were.
    character: int
    name: str = ""


class Resume(_StoredCommand, frozen=True):
    """A player has their character back, on a new connection."""

    character: int


class HandleRequest(_StoredCommand, frozen=True, tag="request"):
    """The game handles a player's request."""

    character: int
    # The request, as the game's RPC registry encodes it.
    data: bytes


class Act(_StoredCommand, frozen=True):
    """The game carries out one of its actions, for the program that runs the server."""

    # The name of the action's class, and the action as MessagePack.
    name: str
    data: bytes


class Reset(_StoredCommand, frozen=True):
    """The level is put back as it started."""


class Load(_StoredCommand, frozen=True):
    """The store has these saved entries, which the next command looks at."""

    reads: list[Read]


class Save(_StoredCommand, frozen=True):
    """The game copies what is to last into the store, for a checkpoint."""


class Shed(_StoredCommand, frozen=True):
    """The game is to keep this share of its ambient life."""

    share: float


class StepWorld(_StoredCommand, frozen=True, tag="step"):
    """The world runs one tick."""

    # By character, its input: a number for each field, with each press as 0 or 1.
    inputs: dict[int, tuple[int, ...]]
    # By character, for lag compensation, if its input has an aimed press.
    views: dict[int, ViewTimes]


Command = Join | Leave | Resume | HandleRequest | Act | Reset | Load | Save | Shed | StepWorld
