"""The transfer of large values to one client: which pieces go in its next snapshot.

As with rows, nothing is resent because it was lost: each piece takes its turn again and again until
a snapshot that carried it is acknowledged. And as with rows only the newest value matters, so one
that changes faster than it can be sent skips revisions, and builds up no backlog.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from wingmirror.engine.protocol.large_values import (
    MAX_SNAPSHOTS_IN_FLIGHT,
    LargeValue,
    cut_into_pieces,
)
from wingmirror.engine.protocol.messages import ACK_BITS
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS

# No piece is shorter than this, which bounds how many values one snapshot need look at.
_LEAST_PIECE_BYTES = 12


@dataclass(slots=True, eq=False)
class _Patch:
    value: LargeValue
    piece_count: int
    # The pieces that are not acknowledged, by index, in the order of their turns.
    pieces: OrderedDict[int, bytes]
    # A patch that takes several snapshots is seen through, or a value that never stops changing
    # would never arrive.
    may_be_replaced: bool = True


@dataclass(slots=True, eq=False)
class _Progress:
    """How far a client has got with one value."""

    wanted: LargeValue
    acknowledged: LargeValue | None = None
    patch: _Patch | None = None

    def patch_to_send(self) -> _Patch:
        patch = self.patch
        if patch is None or (patch.value is not self.wanted and patch.may_be_replaced):
            pieces = cut_into_pieces(self.wanted, self.acknowledged)
            patch = self.patch = _Patch(self.wanted, len(pieces), OrderedDict(enumerate(pieces)))
        return patch


class Piece(NamedTuple):
    """A piece that has been chosen for a snapshot."""

    progress: _Progress
    patch: _Patch
    number: int
    data: bytes


_Queue = OrderedDict[_Progress, None]


class ValueTransfer:
    """Keeps one client up to date with the values that it is offered, each under some key."""

    def __init__(self) -> None:
        self._progress: dict[int, _Progress] = {}
        # The values that the client lacks, in the order of their turns.
        self._urgent: _Queue = OrderedDict()
        self._others: _Queue = OrderedDict()
        # The tick and the pieces of each snapshot whose fate is not known.
        self._in_flight: deque[tuple[int, list[Piece]]] = deque()
        self._others_go_first = False

    @property
    def is_busy(self) -> bool:
        return bool(self._urgent or self._others)

    def offer(self, key: int, value: LargeValue, *, is_urgent: bool) -> None:
        """Have a value sent in place of the last with its key. The urgent get half of the room."""
        progress = self._progress.get(key)
        if progress is None or progress.wanted[:3] != value[:3]:
            self.withdraw(key)
            progress = self._progress[key] = _Progress(value)
        progress.wanted = value
        (self._others if is_urgent else self._urgent).pop(progress, None)
        (self._urgent if is_urgent else self._others).setdefault(progress)

    def withdraw(self, key: int) -> None:
        """Stop sending a value. If it is offered again, it is sent whole."""
        if (progress := self._progress.pop(key, None)) is not None:
            self._dequeue(progress)

    def _dequeue(self, progress: _Progress) -> None:
        self._urgent.pop(progress, None)
        self._others.pop(progress, None)

    def acknowledge(self, ack_tick: int, ack_bits: int) -> None:
        """Learn the fate of the pieces in each snapshot up to the client's newest."""
        while self._in_flight and self._in_flight[0][0] <= ack_tick:
            tick, pieces = self._in_flight.popleft()
            age = (ack_tick - tick) // SNAPSHOT_INTERVAL_TICKS
            if age == 0 or (age <= ACK_BITS and ack_bits >> (age - 1) & 1):
                for piece in pieces:
                    self._arrived(piece)

    def _arrived(self, piece: Piece) -> None:
        progress, patch, number, _ = piece
        if patch.pieces.pop(number, None) is None or patch.pieces:
            return
        progress.acknowledged = patch.value
        if progress.patch is patch:
            progress.patch = None
        if progress.wanted is patch.value:
            self._dequeue(progress)

    def choose(self, room_bytes: int) -> list[Piece]:
        """Return the pieces whose turn it is, as many as fit. `sent` then ends their turn."""
        if len(self._in_flight) >= MAX_SNAPSHOTS_IN_FLIGHT:
            return []
        first, second = self._urgent, self._others
        if not (first and second):
            return _next_pieces(first or second, room_bytes)
        # There may be room for only one piece, so the two queues take turns to go first.
        if self._others_go_first:
            first, second = second, first
        pieces = _next_pieces(first, room_bytes // 2) or _next_pieces(first, room_bytes)[:1]
        return pieces + _next_pieces(second, room_bytes - sum(len(each.data) for each in pieces))

    def sent(self, tick: int, pieces: list[Piece]) -> None:
        """Note that the snapshot of a tick has carried some pieces."""
        self._in_flight.append((tick, pieces))
        self._others_go_first = not self._others_go_first
        for progress, patch, number, _ in pieces:
            (self._urgent if progress in self._urgent else self._others).move_to_end(progress)
            patch.pieces.move_to_end(number)
            patch.may_be_replaced = patch.piece_count == 1 or patch.piece_count == sum(
                each.patch is patch for each in pieces
            )


def _next_pieces(queue: _Queue, room_bytes: int) -> list[Piece]:
    """Take a piece of each value in turn, and then a second of each, until one does not fit."""
    pieces: list[Piece] = []
    waiting = list(islice(queue, max(room_bytes, 0) // _LEAST_PIECE_BYTES))
    depth = 0
    while waiting:
        deeper = []
        for progress in waiting:
            patch = progress.patch_to_send()
            number, data = next(islice(patch.pieces.items(), depth, None))
            if (room_bytes := room_bytes - len(data)) < 0:
                return pieces
            pieces.append(Piece(progress, patch, number, data))
            if len(patch.pieces) > depth + 1:
                deeper.append(progress)
        waiting, depth = deeper, depth + 1
    return pieces
