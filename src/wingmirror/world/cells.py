"""An index of things that stand still, by square cells of the ground."""

from math import floor, hypot

# About two car lengths: a mover looks at few cells, and a cell holds few things.
CELL_SIZE = 8.0
# A circle is listed in every cell within this many metres of it, so a search of up to that radius,
# which covers a truck at town speed, reads one cell.
HALO = 5.0

Cell = tuple[int, int]


def _cells(x: float, y: float, radius: float) -> list[Cell]:
    rows = range(floor((y - radius) / CELL_SIZE), floor((y + radius) / CELL_SIZE) + 1)
    columns = range(floor((x - radius) / CELL_SIZE), floor((x + radius) / CELL_SIZE) + 1)
    return [(column, row) for column in columns for row in rows]


class CellIndex:
    """Holds circles under integer keys, each in every cell that its halo may touch."""

    def __init__(self) -> None:
        self._circles: dict[int, tuple[float, float, float]] = {}
        self._cells: dict[Cell, dict[int, tuple[float, float, float]]] = {}
        # Counts the changes.
        self.version = 0

    def __len__(self) -> int:
        return len(self._circles)

    def __contains__(self, key: int) -> bool:
        return key in self._circles

    def circles(self) -> list[tuple[float, float, float]]:
        return list(self._circles.values())

    def add(self, key: int, x: float, y: float, radius: float) -> None:
        self.version += 1
        circle = self._circles[key] = (x, y, radius)
        for cell in _cells(x, y, radius + HALO):
            self._cells.setdefault(cell, {})[key] = circle

    def remove(self, key: int) -> None:
        self.version += 1
        x, y, radius = self._circles.pop(key)
        for cell in _cells(x, y, radius + HALO):
            del self._cells[cell][key]
            if not self._cells[cell]:
                del self._cells[cell]

    def touching(self, x: float, y: float, radius: float) -> set[int]:
        """The keys of the circles that this one overlaps."""
        if radius > HALO and (2 * (radius - HALO) / CELL_SIZE) ** 2 > len(self._circles):
            # So that no speed, even one that a server made up, costs more than a look at each.
            every = self._circles.items()
            return {key for key, (a, b, size) in every if hypot(a - x, b - y) < size + radius}
        found = set()
        own = ((floor(x / CELL_SIZE), floor(y / CELL_SIZE)),)
        for cell in own if radius <= HALO else _cells(x, y, radius - HALO):
            if circles := self._cells.get(cell):
                for key, (a, b, size) in circles.items():
                    if hypot(a - x, b - y) < size + radius:
                        found.add(key)
        return found
