"""Puts vehicles in the slots of the yards, and makes lots of those."""

from random import Random

from shapely import Polygon

from wingmirror.level.format import Bay, Lot, LotUse, VehicleKind
from wingmirror.level.osm.bays import Slot, Yard
from wingmirror.level.osm.settings import LIMITS, TOWN
from wingmirror.level.osm.shapes import rings, spot
from wingmirror.level.osm.summary import Summary

# What fits in a car's slot, each as often as it is listed.
_CARS: tuple[VehicleKind, ...] = (*("car",) * 4, *("hatchback",) * 4, "coupe")
_FOR_SALE: tuple[VehicleKind, ...] = ("car", "hatchback", "coupe", "coupe")


def lots_of(yards: list[Yard], random: Random, summary: Summary) -> tuple[Lot, ...]:
    def is_taken(yard: Yard, slot: Slot) -> bool:
        return slot is yard.slots[0] or yard.use == "dealer" or random.random() < TOWN.occupancy

    taken = [slot for yard in yards for slot in yard.slots if is_taken(yard, slot)]
    kept = set(random.sample(taken, LIMITS.bays) if len(taken) > LIMITS.bays else taken)
    summary.skipped[f"parked vehicles: over the limit of {LIMITS.bays:,}"] += len(taken) - len(kept)
    lots = []
    for yard in yards:
        left = [slot for slot in yard.slots if slot in kept]
        for outline, holes in rings(yard.shape, 0.08):
            part = Polygon(outline, holes)
            here = [slot for slot in left if part.contains(spot(slot.at))]
            lots.append(
                Lot(outline, holes, yard.use, tuple(_bay(s, yard.use, random) for s in here))
            )
    return tuple(lots)


def _bay(slot: Slot, use: LotUse, random: Random) -> Bay:
    if slot.vehicle != "car":
        return slot.bay(slot.vehicle)
    return slot.bay(random.choice(_FOR_SALE if use == "dealer" else _CARS))
