"""The value store: the large values that a client has been sent, put together from their pieces.

It keeps the last few revisions of each. A patch may be against any of those, and the picture shows
the past, so it needs the one that a row had then. A row can also name a revision that has not come
yet, and then the newest before it stands in.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wingmirror.engine.protocol.large_values import (
    MAX_SNAPSHOTS_IN_FLIGHT,
    PLAYER_LIST,
    apply_patch,
    read_player_list,
)
from wingmirror.engine.protocol.messages import ValuePiece
from wingmirror.engine.protocol.rows import RowLayout
from wingmirror.engine.sim.large_fields import Encoded
from wingmirror.engine.sim.profiles import Listing
from wingmirror.engine.sim.time import TICK_RATE
from wingmirror.errors import ProtocolError

# A revision that was replaced this long ago, or whose entity left then, is no longer drawn.
_DRAWN_TICKS = TICK_RATE
# Patches inflate a thousandfold, so this limits what a server can make a client hold.
MAX_HELD_BYTES = 64 << 20

# An entity's id and generation, and a field's number.
Key = tuple[int, int, int]


class _Revision(NamedTuple):
    number: int
    encoded: Encoded
    arrived_at: int


class History(NamedTuple):
    """What has come of one value."""

    # The oldest is first.
    revisions: tuple[_Revision, ...] = ()
    # The patch that is arriving: its base, its revision and its count of pieces; and those so far.
    patch: tuple[int, int, int] = (0, 0, 0)
    pieces: Mapping[int, bytes] = {}

    @property
    def size(self) -> int:
        held = (each.encoded.data for each in self.revisions)
        return sum(map(len, (*held, *self.pieces.values())))


_NOTHING = History()


def find_value(histories: Mapping[Key, History], key: Key, revision: int) -> Encoded | None:
    """Return a revision of a value, or else the newest before it, if there is any."""
    for each in histories.get(key, _NOTHING).revisions[::-1]:
        if each.number <= revision:
            return each.encoded
    return None


def has_value(histories: Mapping[Key, History], key: Key, revision: int) -> bool:
    """Return whether that very revision of a value has come. Revision 0 is the default."""
    return not revision or any(r.number == revision for r in histories.get(key, _NOTHING).revisions)


class ValueStore:
    def __init__(self, layout: RowLayout) -> None:
        self._layout = layout
        # This is replaced and never changed, so that a frame can keep it.
        self.histories: Mapping[Key, History] = {}
        # The newest list of players, until it is taken.
        self._player_list: list[Listing] | None = None
        self._held_bytes = 0
        # By id, the keys of its entity's values. And the tick at which to drop those of the gone.
        self._keys: dict[int, set[Key]] = {}
        self._expiry: dict[Key, int] = {}

    def take_player_list(self) -> list[Listing] | None:
        """Return the list of players, if a new one has come since the last call."""
        players, self._player_list = self._player_list, None
        return players

    def read(self, tick: int, pieces: Iterable[ValuePiece]) -> dict[Key, History]:
        """Return what a snapshot's pieces make of their values, and change nothing."""
        news: dict[Key, History] = {}
        for piece in pieces:
            key = piece.entity, piece.generation, piece.field
            news[key] = self._add(news.get(key) or self.histories.get(key, _NOTHING), piece, tick)
        if news and self._held_bytes + self._growth(news) > MAX_HELD_BYTES:
            raise ProtocolError("the large values in view take too much memory")
        return news

    def _growth(self, news: Mapping[Key, History]) -> int:
        return sum(new.size - self.histories.get(key, _NOTHING).size for key, new in news.items())

    def _add(self, history: History, piece: ValuePiece, tick: int) -> History:
        if piece.field > len(self._layout.large_fields) or piece.index >= piece.count:
            raise ProtocolError("a piece is of no known field, or is past the end of its patch")
        revisions = history.revisions
        if any(each.number == piece.revision for each in revisions):
            return history
        patch = piece.base, piece.revision, piece.count
        pieces = {**(history.pieces if patch == history.patch else {}), piece.index: piece.data}
        if len(pieces) < piece.count:
            return History(revisions, patch, pieces)

        base = next((each for each in revisions if each.number == piece.base), None)
        if piece.base and base is None:
            raise ProtocolError("a patch is against a value that was never stored")
        joined = b"".join(pieces[index] for index in range(piece.count))
        data = apply_patch(joined, base.encoded.data if base else b"")
        if piece.field == PLAYER_LIST:
            encoded = Encoded(read_player_list(data), data)
        else:
            encoded = self._layout.large_fields[piece.field - 1].field.decode(data)
        newest = _Revision(piece.revision, encoded, tick)
        return History(_still_needed((*revisions, newest), base, tick))

    def store(self, tick: int, news: Mapping[Key, History], removed: Iterable[int]) -> list[int]:
        """Keep what `read` gave, and forget the removed. Return the ids that have new values."""
        for number in removed:
            self._expiry.update(dict.fromkeys(self._keys.pop(number, ()), tick + _DRAWN_TICKS))
        changed = []
        for key, history in news.items():
            number, generation, field = key
            is_new = bool(history.revisions) and history.revisions[-1].arrived_at == tick
            if field == PLAYER_LIST:
                if is_new:
                    self._player_list = history.revisions[-1].encoded.value
                continue
            keys = self._keys.setdefault(number, set())
            for other in [each for each in keys if each[1] != generation]:
                keys.remove(other)
                self._expiry[other] = tick + _DRAWN_TICKS
            keys.add(key)
            self._expiry.pop(key, None)
            if is_new:
                changed.append(number)
        expired = [key for key, due in self._expiry.items() if due <= tick]
        if news or expired:
            self._held_bytes += self._growth(news)
            self.histories = histories = {**self.histories, **news}
            for key in expired:
                self._held_bytes -= histories.pop(key).size
                del self._expiry[key]
        return changed


def _still_needed(
    revisions: tuple[_Revision, ...], base: _Revision | None, tick: int
) -> tuple[_Revision, ...]:
    """Return the revisions that a later patch could be against, or that could still be drawn."""
    first = 0
    if base is not None:
        drawn_from = tick - _DRAWN_TICKS
        while revisions[first] is not base and revisions[first + 1].arrived_at < drawn_from:
            first += 1
    kept = revisions[max(first, len(revisions) - MAX_SNAPSHOTS_IN_FLIGHT - 1) :]
    return kept if base is None or any(each is base for each in kept) else (base, *kept)
