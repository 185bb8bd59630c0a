"""Finds room for parked vehicles, so that none overlaps anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

import shapely
from shapely import Polygon

from wingmirror.level.format import Bay, LotUse, VehicleKind
from wingmirror.level.osm.shapes import Index, Shape
from wingmirror.level.overlaps import vehicle_outline
from wingmirror.level.plane import heading, point

# Metres kept free all round a vehicle.
_MARGIN = 0.2
# Metres. Two vehicles whose cells of this size do not touch cannot touch either.
_CELL = 8.0


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """A place that a vehicle of this kind, or a smaller one, fits in."""

    at: complex
    facing: complex
    vehicle: VehicleKind = "car"

    def outline(self, margin: float = _MARGIN) -> Polygon:
        return vehicle_outline(self.at, self.facing, self.vehicle, margin)

    def bay(self, vehicle: VehicleKind) -> Bay:
        return Bay(point(self.at), heading(self.facing), vehicle)


@dataclass(slots=True, eq=False)
class Yard:
    """A lot in the making."""

    use: LotUse
    shape: Shape
    slots: list[Slot] = field(default_factory=list)


class Room:
    """The slots that have been given out."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[Polygon]] = defaultdict(list)

    def claim(self, slots: Iterable[Slot], obstacles: Index) -> Iterator[Slot]:
        """Those that are free, each of which is taken as it is yielded."""
        for slot in slots:
            outline = slot.outline()
            column, row = int(slot.at.real // _CELL), int(slot.at.imag // _CELL)
            around = product(range(column - 1, column + 2), range(row - 1, row + 2))
            near = [other for cell in around for other in self._cells.get(cell, ())]
            if not shapely.intersects(outline, near).any() and not obstacles.touching(outline):
                self._cells[column, row].append(outline)
                yield slot
