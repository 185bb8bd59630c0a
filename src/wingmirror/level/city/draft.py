"""The parts of a city, as they accumulate while it is generated."""

import math
from dataclasses import dataclass, field
from random import Random

from wingmirror.level.city.land import Land
from wingmirror.level.format import (
    Bay,
    Building,
    Footway,
    Lot,
    Park,
    Pavement,
    Piece,
    Point,
    Ramp,
    Spawn,
)


@dataclass(slots=True)
class Draft:
    random: Random
    land: Land
    # The towers are tallest here.
    centre: Point
    pavements: list[Pavement] = field(default_factory=list)
    parks: list[Park] = field(default_factory=list)
    buildings: list[Building] = field(default_factory=list)
    lots: list[Lot] = field(default_factory=list)
    ramps: list[Ramp] = field(default_factory=list)
    footways: list[Footway] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    # The cars and the spawns of the starting line, and the places left for other spawns.
    starting_cars: list[Bay] = field(default_factory=list)
    first_spawns: list[Spawn] = field(default_factory=list)
    spare_spawns: list[Spawn] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def count_bays(self) -> int:
        return sum(len(lot.bays) for lot in self.lots)


def spawn_facing(at: Point, car: Point) -> Spawn:
    return Spawn(at, round(math.atan2(car[1] - at[1], car[0] - at[0]), 3))
