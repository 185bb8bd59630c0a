"""The spatial hash, which finds what is near a point on the ground without visiting the rest.

The ground is cut into square cells, which wrap around onto a table of buckets. Each item has a
numbered slot, and is listed in the bucket of its centre. A bucket is a linked list, held in
arrays, so the same few functions serve compiled kernels and plain Python.

Three things are built on it: `CellIndex` for what stands still, `close_pairs` for two crowds of
points, and the broad phase (`broad_phase.py`) for all the bodies of a world.
"""

from math import floor, hypot
from typing import Any, NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints, grown, room_for
from wingmirror.engine.kernels import Floats2, Ints1, Ints2, kernel

# Metres. About two car lengths: a search looks at few cells, and a cell holds few things.
CELL_SIZE = 8.0
# The end of a list, or the bucket of a slot that is in none.
NONE = -1
# Metres. Whatever is further out than this, or at NaN, goes in one cell.
_FURTHEST = 1e9


class SpatialHash(NamedTuple):
    cell_size: float
    # The number of cells each way, after which the buckets repeat.
    side: int
    # By bucket, the first slot of its list.
    first: Ints1
    # By slot, the next slot in its list, and its bucket.
    next: Ints1
    bucket: Ints1
    # Scratch space, in which `gather` leaves its result.
    found: Ints1


def new_hash(slots: int = 0, cell_size: float = CELL_SIZE, side: int = 256) -> SpatialHash:
    """Return an empty hash with room for so many slots."""
    return SpatialHash(cell_size, side, np.full(side * side, NONE), *np.full((3, slots), NONE))


def with_room(table: SpatialHash, slots: int) -> SpatialHash:
    """Return a hash with the same contents, and room for more slots."""
    by_slot = np.full((3, slots), NONE)
    by_slot[:2, : len(table.next)] = table.next, table.bucket
    return SpatialHash(table.cell_size, table.side, table.first, *by_slot)


def _cell(value: float, cell_size: float) -> int:
    return floor(value / cell_size) if abs(value) < _FURTHEST else 0


def put(table: SpatialHash, slot: int, x: float, y: float) -> None:
    """List a slot at a point, in place of wherever it was."""
    column, row = _cell(x, table.cell_size), _cell(y, table.cell_size)
    bucket = column % table.side * table.side + row % table.side
    if bucket != table.bucket[slot]:
        take_out(table, slot)
        table.bucket[slot], table.next[slot] = bucket, table.first[bucket]
        table.first[bucket] = slot


def take_out(table: SpatialHash, slot: int) -> None:
    """Remove a slot from its list, if it is in one."""
    if table.bucket[slot] != NONE:
        links, at = table.first, table.bucket[slot]
        while links[at] != slot:
            links, at = table.next, links[at]
        links[at], table.bucket[slot] = table.next[slot], NONE


def gather(table: SpatialHash, x: float, y: float, distance: float) -> int:
    """Fill `table.found` with each slot within a distance of a point, and some that are further.

    Returns how many there are.
    """
    cell_size, side, first, following, _, found = table
    west, south, east, north = 0, 0, side - 1, side - 1
    if 2 * distance < (side - 1) * cell_size and abs(x) + abs(y) < _FURTHEST / 2:
        west, east = floor((x - distance) / cell_size), floor((x + distance) / cell_size)
        south, north = floor((y - distance) / cell_size), floor((y + distance) / cell_size)
    count = 0
    for column in range(west, east + 1):
        start = column % side * side
        for row in range(south, north + 1):
            slot = first[start + row % side]
            while slot != NONE:
                found[count], slot = slot, following[slot]
                count += 1
    return count


class CellIndex:
    """An index of circles that seldom move, under integer keys. It needs no compiled code."""

    def __init__(self) -> None:
        # The hash, the x, y and radius in each slot, and the largest radius: kernels read these.
        self.table, self.circles, self.widest = new_hash(), np.zeros((0, 3)), 0.0
        self._views = self.table
        self._slots: dict[int, int] = {}
        self._free_slots: list[int] = []
        # By slot: the x, y, radius and key of each circle that is there.
        self._entries: dict[int, tuple[float, float, float, int]] = {}

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, key: int) -> bool:
        return key in self._slots

    def add(self, key: int, x: float, y: float, radius: float) -> None:
        """Add a circle, or move the one that has this key."""
        if (slot := self._slots.get(key)) is None:
            slot = self._free_slots.pop() if self._free_slots else len(self._slots)
            self._slots[key] = slot
            if slot >= len(self.circles):
                self._grow(room_for(slot))
        self._entries[slot], self.circles[slot] = (x, y, radius, key), (x, y, radius)
        self.widest = max(self.widest, float(radius))
        put(self._views, slot, x, y)

    def _grow(self, slots: int) -> None:
        self.table, self.circles = with_room(self.table, slots), grown(self.circles, slots)
        # Python reads one number from a memoryview several times as fast as from an array.
        views: list[Any] = [array.data for array in self.table[2:]]
        self._views = SpatialHash(self.table.cell_size, self.table.side, *views)

    def remove(self, key: int) -> None:
        slot = self._slots.pop(key)
        del self._entries[slot]
        self._free_slots.append(slot)
        take_out(self._views, slot)

    def touching(self, x: float, y: float, radius: float) -> set[int]:
        """Return the keys of the circles that this one overlaps."""
        entries, distance = self._entries, radius + self.widest
        # No search costs more than a look at each circle, however wide it is.
        if (2 * distance / CELL_SIZE) ** 2 < len(entries):
            count = gather(self._views, x, y, distance)
            near: Any = map(entries.__getitem__, self._views.found[:count])
        else:
            near = entries.values()
        return {key for a, b, size, key in near if hypot(a - x, b - y) < size + radius}


def close_pairs(some: Floats, others: Floats, distance: float) -> tuple[Ints, Ints]:
    """Return the indices of each point of `some` and each of `others` that are within a distance.

    Both are arrays of x and y, of shape (n, 2). The pairs are in the order of `some`, and then
    from west to east.
    """
    some, others = np.ascontiguousarray(some, float), np.ascontiguousarray(others, float)
    table = new_hash(len(others), max(float(distance), 1.0), side=32)
    pairs = np.empty((2, 4 * len(some)), np.int64)
    while (count := _find_pairs(pairs, table, some, others, float(distance))) > pairs.shape[1]:
        pairs = np.empty((2, count), np.int64)
    return pairs[0, :count], pairs[1, :count]


@kernel
def _find_pairs(
    pairs: Ints2, table: SpatialHash, some: Floats2, others: Floats2, distance: float
) -> int:
    """Write as many pairs as fit, and return how many there are."""
    for other in range(len(others)):
        put(table, other, others[other, 0], others[other, 1])
    count = 0
    for one in range(len(some)):
        start = count
        for other in table.found[: gather(table, some[one, 0], some[one, 1], distance)]:
            east, north = others[other, 0] - some[one, 0], others[other, 1] - some[one, 1]
            if east * east + north * north < distance * distance:
                if count < pairs.shape[1]:
                    pairs[0, count], pairs[1, count] = one, other
                    _sort_last_by_x(pairs[1, start : count + 1], others)
                count += 1
    return count


def _sort_last_by_x(indices: Ints1, points: Floats2) -> None:
    """Move the last of some indices back to its place among the others, which are in order."""
    at, last = len(indices) - 1, indices[-1]
    while at and (points[indices[at - 1], 0], indices[at - 1]) > (points[last, 0], last):
        indices[at] = indices[at - 1]
        at -= 1
    indices[at] = last
