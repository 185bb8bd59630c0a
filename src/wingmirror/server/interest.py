"""What each client should know, and what of that it has yet to acknowledge.

Columns are indexed by the client's slot and the entity's id. A tick looks at what is stirring;
what stands still is looked at only when a viewer has moved.
"""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints, grown
from wingmirror.server.settings import ServerSettings
from wingmirror.server.table import Table


class Interest:
    def __init__(self, table: Table, settings: ServerSettings) -> None:
        self._table = table
        self._settings = settings
        self.visible = np.zeros((0, 0), bool)
        # Ticks: when `visible` last changed; the last snapshot that carried the entity; and the
        # newest acknowledged one that carried it, and that carried its exact state.
        self.flipped_at, self.sent_at, self.acked, self.exact_acked = (
            np.zeros((0, 0), np.int64) for _ in range(4)
        )
        # There may be something to say.
        self._due = np.zeros((0, 0), bool)
        self._scanned_from = np.zeros((0, 2))

    def open(self, slot: int) -> None:
        """Start a slot afresh."""
        if slot >= len(self.visible):
            self._grow(slot + 8)
        for column in (
            self.visible,
            self._due,
            self.flipped_at,
            self.sent_at,
            self.acked,
            self.exact_acked,
        ):
            column[slot] = 0
        self._scanned_from[slot] = np.inf

    def resend(self, slot: int, tick: int) -> None:
        """Send all that a viewer sees whole again, because it now owns other things."""
        self.flipped_at[slot, self.visible[slot]] = tick
        self._due[slot] |= self.visible[slot]

    def _grow(self, slots: int) -> None:
        shape = (slots, self._table.capacity)
        self.visible, self._due = grown(self.visible, *shape), grown(self._due, *shape)
        self.flipped_at, self.sent_at, self.acked, self.exact_acked = (
            grown(column, *shape)
            for column in (self.flipped_at, self.sent_at, self.acked, self.exact_acked)
        )
        self._scanned_from = grown(self._scanned_from, slots)

    def owed(self, tick: int, slots: Ints, places: Floats) -> tuple[Ints, Ints]:
        """What these viewers have not acknowledged, as sorted pairs of viewer's index and id."""
        table = self._table
        if table.capacity > self.visible.shape[1]:
            self._grow(len(self.visible))

        stirring = table.stirring()
        viewers, columns = np.nonzero(self._look(tick, slots, places, stirring))
        self._due[slots[viewers], stirring[columns]] = True
        moved = np.hypot(*(places - self._scanned_from[slots]).T) > self._settings.rescan_distance
        if moved.any():
            self._look(tick, slots[moved], places[moved], np.flatnonzero(table.alive))
            self._scanned_from[slots[moved]] = places[moved]

        viewers, ids = np.divmod(np.flatnonzero(self._due[slots]), table.capacity)
        pairs = slots[viewers], ids
        news_at = np.maximum(self.flipped_at[pairs], table.changed_at[ids] * self.visible[pairs])
        owed = self._due[pairs] = self.acked[pairs] < news_at
        return viewers[owed], ids[owed]

    def _look(self, tick: int, slots: Ints, places: Floats, ids: Ints) -> NDArray[np.bool_]:
        """Decide afresh which of these entities each viewer sees, and return that."""
        x, y = self._table.places(ids).T
        squares = (places[:, :1] - x) ** 2 + (places[:, 1:] - y) ** 2
        saw = self.visible[slots][:, ids]
        sees: NDArray[np.bool_] = self._table.alive[ids] & (
            (squares < self._settings.interest_radius**2)
            | saw & (squares < self._settings.forget_radius**2)
            | self._table.is_everywhere(ids)
        )
        viewers, columns = np.nonzero(sees != saw)
        flipped = slots[viewers], ids[columns]
        self.visible[flipped] = sees[viewers, columns]
        self.flipped_at[flipped] = tick
        self._due[flipped] = True
        return sees
