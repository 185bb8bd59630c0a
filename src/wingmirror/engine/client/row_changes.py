"""What the rows of a snapshot change in a client's replica, and whether they are legal."""

from typing import NamedTuple

import numpy as np

from wingmirror.columns import Ints
from wingmirror.engine.kernels import Flags1, Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import CARRIER, DORMANT, GENERATION, KIND, MOTION, TELEPORTS
from wingmirror.errors import ProtocolError


class RowChanges(NamedTuple):
    """The ids that have each sort of change, in order."""

    # The entity is a new one.
    born: list[int]
    # It is new, or has been teleported.
    jumped: list[int]
    # It has got in or out of a carrier, with no jump.
    boarded: list[int]
    # Its state has to be taken from the row.
    moved: list[int]
    # More than its motion has changed.
    fields: list[int]
    # Anything has.
    every: list[int]


_SORTS = len(RowChanges._fields)


@kernel
def check_rows(rows: Ints2, lowest: Ints2, highest: Ints2) -> None:
    """Raise `ProtocolError` for rows that no server could have captured, given bounds by kind."""
    for row in rows:
        if not 0 <= row[KIND] < len(lowest):
            raise ProtocolError("an entity is of no known kind")
        low, high = lowest[row[KIND]], highest[row[KIND]]
        for column in range(len(row)):
            if not low[column] <= row[column] <= high[column]:
                raise ProtocolError("a value of an entity is out of range")


def find_changes(ids: Ints, rows: Ints, old_rows: Ints, known: Flags1) -> RowChanges:
    """Compare the new rows of some entities with the old ones, which like `known` are by id."""
    lists, counts = np.empty((_SORTS, len(ids)), np.int64), np.zeros(_SORTS, np.int64)
    _list_changes(lists, counts, ids, rows, old_rows, known)
    return RowChanges(*[lists[at, :count].tolist() for at, count in enumerate(counts.tolist())])


@kernel
def _list_changes(
    lists: Ints2, counts: Ints1, ids: Ints1, rows: Ints2, old_rows: Ints2, known: Flags1
) -> None:
    for at, number in enumerate(ids):
        new, old = rows[at], old_rows[number]
        born = not known[number] or new[GENERATION] != old[GENERATION]
        jumped = born or new[TELEPORTS] != old[TELEPORTS]
        boarded = not jumped and new[CARRIER] != old[CARRIER]
        # A row that repeats the last one must not undo an exact state, unless it has dozed.
        moved = jumped or boarded or new[DORMANT] != old[DORMANT] or _differ(new, old, 0, MOTION)
        fields = born or _differ(new, old, MOTION, len(new))
        for sort, applies in enumerate((born, jumped, boarded, moved, fields, moved or fields)):
            if applies:
                lists[sort, counts[sort]] = number
                counts[sort] += 1


def _differ(a: Ints1, b: Ints1, start: int, stop: int) -> bool:
    column = start
    while column < stop and a[column] == b[column]:
        column += 1
    return column < stop
