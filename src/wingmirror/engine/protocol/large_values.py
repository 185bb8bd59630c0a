"""Large values: text fields, lists of records and the list of players, none of which fits a row.

Each is a string of bytes with a *revision*, which counts its changes. A field's column in the row
holds only that number. The bytes travel beside the rows as a *patch*: the new value, deflated with
the last one that the client has acknowledged as the dictionary, so that what is unchanged costs
next to nothing. A patch is cut into pieces, and a snapshot carries a few of them.
"""

import zlib
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from wingmirror.engine.protocol.messages import (
    MAX_NAME_LENGTH,
    PIECE_BYTES,
    Id,
    Tick,
    ValuePiece,
    encode,
    inert,
)
from wingmirror.engine.sim.profiles import MAX_TEAM_LENGTH, Listing
from wingmirror.errors import ProtocolError

# In place of a field's number: the value is the list of players, and belongs to no entity.
PLAYER_LIST = 0
# No value is longer than this once it is inflated. A field is held to much less.
MAX_INFLATED_BYTES = 1 << 18
# A server has pieces in no more than this many unacknowledged snapshots. So a client that keeps
# one more revision of each value than that has every base that a patch can name.
MAX_SNAPSHOTS_IN_FLIGHT = 64
_RAW_DEFLATE = -15

_Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
_Team = Annotated[str, Meta(max_length=MAX_TEAM_LENGTH)]
_player_lists = msgspec.msgpack.Decoder(
    list[tuple[Tick, _Name, _Team | None, tuple[Id, Tick] | None]]
)


class LargeValue(NamedTuple):
    """One revision of one value."""

    entity: int
    generation: int
    # Its number among the large fields of all the game's kinds, from 1.
    field: int
    revision: int
    data: bytes


@lru_cache(64)
def _deflate(data: bytes, base: bytes) -> bytes:
    """Return a patch. Most clients have the same base, and so share the work."""
    deflater = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=5, zdict=base)
    return deflater.compress(data) + deflater.flush()


def cut_into_pieces(value: LargeValue, base: LargeValue | None) -> list[bytes]:
    """Return the encoded pieces that bring a client from one revision, or none, to another."""
    patch = _deflate(value.data, base.data if base else b"")
    parts = [patch[start : start + PIECE_BYTES] for start in range(0, len(patch), PIECE_BYTES)]
    head = (*value[:4], base.revision if base else 0)
    return [encode(ValuePiece(*head, index, len(parts), part)) for index, part in enumerate(parts)]


def apply_patch(patch: bytes, base: bytes) -> bytes:
    """Return the value that a patch makes of its base, or raise `ProtocolError`."""
    inflater = zlib.decompressobj(_RAW_DEFLATE, base)
    try:
        data = inflater.decompress(patch, MAX_INFLATED_BYTES)
    except zlib.error:
        raise ProtocolError("a large value is malformed") from None
    if not inflater.eof:
        raise ProtocolError("a large value is cut short or too long")
    return data


def read_player_list(data: bytes) -> list[Listing]:
    try:
        listings = _player_lists.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ProtocolError("the list of players is malformed") from None
    return [
        (number, inert(name), team and inert(team), key) for number, name, team, key in listings
    ]
