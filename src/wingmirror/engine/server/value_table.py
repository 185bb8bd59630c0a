"""The capture of large values: each text and list of records that differs from its default.

Each has a *cell*, an index into a few arrays, so that the sender can find for all clients at once
which values they may have and lack.
"""

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Ints, grown, room_for
from wingmirror.engine.protocol.large_values import LargeValue
from wingmirror.engine.protocol.rows import GENERATION, KIND, RowLayout
from wingmirror.engine.sim.world import World


class ValueTable:
    def __init__(self, layout: RowLayout) -> None:
        self._layout = layout
        # By cell: its value; its entity's id and its column in the row; and a stamp, which is 0 if
        # the cell is free and otherwise is new with each value.
        self.values: dict[int, LargeValue] = {}
        self.ids, self.columns, self.stamps = np.zeros((3, 0), np.int64)
        # The values that the latest capture found to be new.
        self.changed: list[LargeValue] = []
        self._last_stamp = 0
        self._free: list[int] = []
        # By id and field, the cell.
        self._cells: dict[int, dict[int, int]] = {}
        # By kind, 1 for each column that is a revision. And by id, what those last were.
        self._is_revision = np.zeros((len(layout.kinds), layout.width), np.int64)
        for each in layout.large_fields:
            self._is_revision[each.kind, each.column] = 1
        self._revisions = np.zeros((0, layout.width), np.int64)

    def capture(self, world: World, ids: Ints, rows: Ints, alive: NDArray[np.bool_]) -> None:
        """Bring the values up to date, given all the rows and the ids of the changed."""
        if len(self._revisions) < len(rows):
            self._revisions = grown(self._revisions, len(rows))
        revisions = rows[ids] * self._is_revision[rows[ids, KIND]] * alive[ids, None]
        revisions[:, GENERATION] = (rows[ids, GENERATION] + 1) * revisions.any(axis=1)
        differs = (revisions != self._revisions[ids]).any(axis=1)
        self._revisions[ids] = revisions
        self.changed = []
        for number, row in zip(ids[differs].tolist(), revisions[differs].tolist(), strict=True):
            self._capture_entity(world, number, row)

    def _capture_entity(self, world: World, number: int, row: list[int]) -> None:
        cells, generation = self._cells.pop(number, {}), row[GENERATION] - 1
        for field, cell in list(cells.items()):
            if self.values[cell].generation != generation:
                del cells[field], self.values[cell]
                self.stamps[cell] = 0
                self._free.append(cell)
        if generation < 0:
            return
        entity, self._cells[number] = world[number], cells
        for each in self._layout.large_fields_of[entity.spec]:
            old = self.values[cells[each.number]].revision if each.number in cells else 0
            if (revision := row[each.column]) != old:
                data = each.field.read(vars(entity), each.name).data
                cell = cells[each.number] = cells[each.number] if old else self._new_cell()
                self.values[cell] = LargeValue(number, generation, each.number, revision, data)
                self.changed.append(self.values[cell])
                self._last_stamp += 1
                self.ids[cell], self.columns[cell] = number, each.column
                self.stamps[cell] = self._last_stamp

    def _new_cell(self) -> int:
        if not self._free:
            size = room_for(len(self.stamps) + 1)
            self._free = list(range(size - 1, len(self.stamps) - 1, -1))
            self.ids, self.columns = grown(self.ids, size), grown(self.columns, size)
            self.stamps = grown(self.stamps, size)
        return self._free.pop()
