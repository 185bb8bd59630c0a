"""What each client should know, and what of that it has yet to acknowledge.

Columns are indexed by the client's slot and the entity's id. A tick looks at what is stirring;
what stands still is looked at only when a viewer has moved.
"""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, distinct
from wingmirror.server.settings import ServerSettings
from wingmirror.server.table import Table
from wingmirror.world.ids import MAX_ENTITIES

# A pair is one number: a slot or a viewer's index, and then an id in these low bits.
_ID_BITS = (MAX_ENTITIES - 1).bit_length()
_ID_MASK = MAX_ENTITIES - 1


class Interest:
    def __init__(self, table: Table, settings: ServerSettings) -> None:
        self._table = table
        self._settings = settings
        self._slots_used = 0
        self.visible = np.zeros((0, 0), bool)
        self._stamps = np.zeros((0, 0, 4), np.int64)
        self._scanned_from = np.zeros((0, 2))
        # The pairs of slot and id about which there may be something to say.
        self._due = np.zeros(0, np.int64)
        self._grow(0)

    def _grow(self, slots: int) -> None:
        """Memory that is never written costs nothing, so there are slots for a full server."""
        shape = (max(slots, self._settings.max_players), self._table.capacity)
        used = np.s_[: self._slots_used, : self.visible.shape[1]]
        visible, stamps = np.zeros(shape, bool), np.zeros((*shape, 4), np.int64)
        if self._slots_used:
            visible[used], stamps[used] = self.visible[used], self._stamps[used]
        self.visible, self._stamps = visible, stamps
        self._scanned_from = np.resize(self._scanned_from, (shape[0], 2))
        # Ticks: when `visible` last changed; the last snapshot that carried the entity; and the
        # newest acknowledged one that carried it, and that carried its exact state. They are side
        # by side, because they are read together.
        self.flipped_at, self.sent_at, self.acked, self.exact_acked = stamps.transpose(2, 0, 1)

    def open(self, slot: int) -> None:
        """Start a slot afresh."""
        if slot >= len(self.visible):
            self._grow(2 * slot)
        if slot < self._slots_used:
            self.visible[slot], self._stamps[slot] = False, 0
            self._due = self._due[self._due >> _ID_BITS != slot]
        self._slots_used = max(self._slots_used, slot + 1)
        self._scanned_from[slot] = np.inf

    def resend(self, slot: int, tick: int) -> None:
        """Send all that a viewer sees whole again, because it now owns other things."""
        ids = np.flatnonzero(self.visible[slot])
        self.flipped_at[slot, ids] = tick
        self._due = np.concatenate((self._due, slot << _ID_BITS | ids))

    def standing(self, slots: Ints, ids: Ints) -> tuple[NDArray[np.bool_], Ints]:
        """For pairs of slot and id: `visible`, and the four ticks as rows."""
        at = slots * self.visible.shape[1] + ids
        return self.visible.take(at), self._stamps.reshape(-1, 4).take(at, axis=0).T

    def owed(self, tick: int, slots: Ints, places: Floats) -> tuple[Ints, Ints]:
        """What these viewers have not acknowledged, as sorted pairs of viewer's index and id."""
        table = self._table
        if table.capacity > self.visible.shape[1]:
            self._grow(len(self.visible))
        viewer_of = np.full(len(self.visible), -1)
        viewer_of[slots] = np.arange(len(slots))
        viewers = viewer_of[self._due >> _ID_BITS]
        theirs = viewers >= 0
        pairs = [viewers[theirs] << _ID_BITS | self._due[theirs] & _ID_MASK]

        stirring = table.stirring()
        saw = self.visible.take(slots[:, None] * table.capacity + stirring)
        sees = self._sees(places, table.where[:, stirring], saw)
        viewers, columns = np.divmod(np.flatnonzero(sees | saw), max(len(stirring), 1))
        pairs.append(viewers << _ID_BITS | stirring[columns])
        flipped = sees[viewers, columns] != saw[viewers, columns]
        self._flip(tick, slots[viewers[flipped]], stirring[columns[flipped]])

        gone = np.hypot(*(places - self._scanned_from[slots]).T)
        if len(moved := np.flatnonzero(gone > self._settings.rescan_distance)):
            saw = self.visible[slots[moved]]
            sees = self._sees(places[moved], table.where, saw)
            rows, ids = np.divmod(np.flatnonzero(sees != saw), table.capacity)
            pairs.append(moved[rows] << _ID_BITS | ids)
            self._flip(tick, slots[moved[rows]], ids)
            self._scanned_from[slots[moved]] = places[moved]

        due = distinct(np.concatenate(pairs))
        viewers, ids = due >> _ID_BITS, due & _ID_MASK
        visible, (flipped_at, _, acked, _) = self.standing(slots[viewers], ids)
        owed = acked < np.maximum(flipped_at, table.changed_at[ids] * visible)
        viewers, ids = viewers[owed], ids[owed]
        self._due = np.concatenate((self._due[~theirs], slots[viewers] << _ID_BITS | ids))
        return viewers, ids

    def _sees(
        self, places: Floats, where: NDArray[np.float32], saw: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        x, y = places.astype(np.float32).T[:, :, None]
        squares, across = x - where[0], y - where[1]
        squares *= squares
        squares += np.square(across, out=across)
        # Written so that NaN, which is everywhere, is seen.
        sees: NDArray[np.bool_] = ~(squares >= self._settings.interest_radius**2)
        sees |= saw & (squares < self._settings.forget_radius**2)
        return sees

    def _flip(self, tick: int, slots: Ints, ids: Ints) -> None:
        self.visible[slots, ids] ^= True
        self.flipped_at[slots, ids] = tick
