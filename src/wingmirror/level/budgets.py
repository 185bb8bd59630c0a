"""Limits on what a level costs when a server, a client and the viewer build it.

A few points can describe a million colliders, so the counts in a file do not bound the cost. These
checks estimate it without building the level. They run in order and stop at the first fault,
because each is cheap only for a level that has passed those before it.

Here a *box* is an axis-aligned bounding box, and a *crease* is an edge where the terrain bends.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import shapely

from wingmirror.columns import Floats, Ints
from wingmirror.engine import MAX_ENTITIES
from wingmirror.level import shapes
from wingmirror.level.box_overlaps import (
    Edges,
    boxes_around,
    fullest_square,
    overlapping,
    shapes_of,
    worst_overlap,
)
from wingmirror.level.format import AREA_FIELDS, DOOR_WIDTH, Terrain
from wingmirror.level.ground import crease_counts
from wingmirror.level.measures import LevelMeasures, turns_at_junctions
from wingmirror.level.prisms import LONGEST_WALL, SHELL, convex_parts
from wingmirror.level.shapes import places, polygons_of


@dataclass(frozen=True, slots=True)
class Budgets:
    """The most that a level may cost, for each kind of cost."""

    # The rest of a world's ids are for players, dropped items, loose pieces and shots.
    entities: int = MAX_ENTITIES - 4096
    # The most parts in one 8 m square, where a single blast or crash can wake them all.
    bays_in_square: int = 64
    pieces_in_square: int = 256
    fittings_in_square: int = 256
    spawns_in_square: int = 1024
    signals_in_square: int = 16
    signs_in_square: int = 16
    # Pairs of parked vehicles that overlap. Waking one wakes all that it touches.
    bay_overlaps: int = 20_000
    # Total lengths in metres. Traffic and the crowd keep a table row for each metre of lane and
    # footway.
    lanes: float = 6_000_000.0
    footways: float = 5_000_000.0
    railways: float = 2_000_000.0
    outlines: float = 20_000_000.0
    # The sum of each area's corner count squared, since triangulation takes quadratic time.
    squared_corners: float = 5e9
    # Pairs of edges of one kind of part: those whose boxes overlap, and those that cross.
    edge_overlaps: int = 15_000_000
    edge_crossings: int = 500_000
    # Pairs of parts, and pairs of lanes, whose boxes overlap. Large parts count for more.
    part_overlaps: int = 10_000_000
    lane_overlaps: int = 2_000_000
    # Rapier keeps a record for each pair of colliders whose boxes overlap, static ones too.
    colliders: int = 300_000
    collider_overlaps: int = 3_000_000
    # The terrain cells and the creases in the parts' boxes, all of which have to be searched, and
    # the creases that really cut the parts' surfaces.
    cells_searched: int = 500_000_000
    creases_searched: int = 30_000_000
    creases_cutting: int = 1_000_000
    # Turns (ways through a junction) at one junction and in all, and pairs of turns that share a
    # junction and so may cross.
    turns_at_junction: int = 1000
    turns: int = 500_000
    turn_pairs: int = 20_000_000
    # Each turn has a table row as wide as the largest junction needs.
    turn_table: int = 150_000_000


BUDGETS = Budgets()

_SQUARE = 8.0
# An ambient car needs at least this many metres of lane, and a walker this many of footway.
_LANE_PER_CAR, _FOOTWAY_PER_WALKER = 12, 2
# The entities for a walker, with its share of the dogs, and for a mission with its contact and
# what appears at its start.
_WALKER_ENTITIES, _MISSION_ENTITIES = 1.12, 4
# A cell in a water's box counts as this many, because the viewer measures its distance to the
# shore.
_SHORE_COST = 20
# A building with more convex parts than this is really decomposed, to see where they lie.
_FEW_PARTS = 24
# A junction with more turns than this has long turns.
_FEW_TURNS = 50
# Each pair of long turns counts as this many pairs.
_LONG_TURN_COST = 10


def layout_fault(measures: LevelMeasures) -> str | None:
    """Return the first exceeded budget that needs no terrain. These bound the later checks too."""
    return _first(
        _entity_faults(measures),
        _pile_faults(measures),
        _length_faults(measures),
        _corner_faults(measures),
        _edge_faults(measures),
    )


def build_fault(measures: LevelMeasures, terrain: Terrain) -> str | None:
    """Return the first of the other budgets that is exceeded, for a level with no other fault."""
    return _first(
        _draping_faults(measures, terrain),
        _collider_faults(measures, terrain),
        _part_overlap_faults(measures),
        _lane_overlap_faults(measures),
        _junction_faults(measures),
    )


def _first(*checks: Iterator[str]) -> str | None:
    """Return the first fault. The checks are generators, so those after it never run."""
    return next(chain(*checks), None)


def _entity_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if the level starts with too many entities."""
    level = measures.level
    cars = min(level.traffic, int(measures.lengths("roads") @ measures.lane_counts / _LANE_PER_CAR))
    walkable = measures.lengths("footways" if level.footways else "roads").sum()
    walkers = min(level.crowd, walkable / _FOOTWAY_PER_WALKER + 2 * len(level.footways))
    counts = {
        "bays": len(measures.bays),
        "doors, cameras, terminals and containers": len(measures.positions["fittings"]),
        "missions": _MISSION_ENTITIES * len(level.missions),
        "the traffic and its drivers": 2 * cars,
        "the crowd and its dogs": round(_WALKER_ENTITIES * walkers),
    }
    if (total := sum(counts.values())) > BUDGETS.entities:
        shares = ", ".join(f"{count:,} for {what}" for what, count in counts.items() if count)
        yield (
            f"the level needs {total:,} entities ({shares}); keep at most "
            f"{BUDGETS.entities:,}, which leaves room for the players and what they drop"
        )


def _pile_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault for too many parts in one grid square, or too many overlapping vehicles."""
    for what, at in measures.positions.items():
        count, where = fullest_square(at, _SQUARE)
        if count > (limit := getattr(BUDGETS, f"{what}_in_square")):
            what = "doors, cameras, terminals and containers" if what == "fittings" else what
            yield (
                f"{count:,} {what} are piled up at {_at(where)}; "
                f"keep at most {limit:,} in a square of {_SQUARE:g} m"
            )
    vehicles = measures.vehicles
    if pair := worst_overlap(
        shapely.bounds(vehicles),
        BUDGETS.bay_overlaps,
        lambda a, b: np.asarray(shapely.intersects(vehicles[a], vehicles[b]), float),
    ):
        yield (
            f"over {BUDGETS.bay_overlaps:,} pairs of parked vehicles overlap, as at "
            f"{_at(measures.positions['bays'][pair[0]])}; move the bays apart"
        )


def _length_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if the lanes, footways, railways or outlines are too long in total."""
    for what, limit, metres in (
        ("lanes", BUDGETS.lanes, {"roads": measures.lengths("roads") * measures.lane_counts}),
        ("footways", BUDGETS.footways, {"footways": measures.lengths("footways")}),
        ("railways", BUDGETS.railways, {"railways": measures.lengths("railways")}),
        ("outlines", BUDGETS.outlines, {f: measures.lengths(f) for f in (*AREA_FIELDS, "walls")}),
    ):
        if (total := _total(metres)) > limit:
            what = "walls and outlines" if what == "outlines" else what
            yield (
                f"there are {total / 1000:,.0f} km of {what}, most of all in "
                f"{_largest(metres)}; keep at most {limit / 1000:,.0f} km"
            )


def _corner_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if the areas and roads would take too long to triangulate."""
    # A road's tarmac has corners on both sides of its line.
    corners = {field: measures.per_part(field) for field in AREA_FIELDS}
    corners["roads"] = 2 * measures.per_part("roads")
    if _total({field: each**2 for field, each in corners.items()}) > BUDGETS.squared_corners:
        yield (
            f"areas and roads have too many corners each, most of all {_largest(corners)}; "
            "simplify the largest, or split them into smaller ones"
        )


def _edge_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if too many edges of one kind of part cross, or have overlapping boxes."""
    overlaps = crossings = 0.0
    for fields in (*((field,) for field in (*AREA_FIELDS, "walls")), ("roads", "footways")):
        sizes = {field: len(getattr(measures.level, field)) for field in fields}
        starts, ends, owners = zip(*(measures.edges[field] for field in fields), strict=True)
        owners = (owners[0], *(later + sizes[fields[0]] for later in owners[1:]))
        edges = Edges(np.concatenate(starts), np.concatenate(ends), np.concatenate(owners))
        margins = np.concatenate([measures.margins[field] for field in fields])[edges.owners]
        facing = (edges.ends - edges.starts) / edges.lengths
        for a, b in overlapping(edges.boxes(margins)):
            # The sides of a wide line cross where it folds, even if its middle does not.
            folds = (edges.owners[a] == edges.owners[b]) & (b > a + 1) & (margins[a] > 0)
            folds &= (facing[a] * facing[b].conj()).real < 0.7
            crossed = np.maximum(edges.cross(a, b), folds)
            overlaps, crossings = overlaps + len(a), crossings + crossed.sum()
            if overlaps > BUDGETS.edge_overlaps or crossings > BUDGETS.edge_crossings:
                row = (np.bincount(a)[a] * (1 + crossed)).argmax()
                pair = int(edges.owners[a[row]]), int(edges.owners[b[row]])
                how = (
                    f"{BUDGETS.edge_crossings:,} pairs of edges cross"
                    if crossings > BUDGETS.edge_crossings
                    else f"{BUDGETS.edge_overlaps:,} pairs of edges overlap"
                )
                yield (
                    f"over {how}, as in {_named(sizes, pair)} at {_at(edges.starts[a[row]])}; "
                    "remove copies, and simplify or spread out what is tangled"
                )


def _draping_faults(measures: LevelMeasures, terrain: Terrain) -> Iterator[str]:
    """Yield a fault if fitting the areas, roads and walls to the terrain would take too long."""
    draped = {field: measures.boxes[field] for field in ("pavements", "parks", "lots", "roads")}
    cells, creases, cutting = {}, {}, {}
    for field, boxes in (draped | {"buildings": measures.boxes["buildings"]}).items():
        cells[field], creases[field] = crease_counts(terrain, boxes)
    cells["waters"] = _SHORE_COST * crease_counts(terrain, measures.boxes["waters"])[0]
    creases["buildings"] *= measures.hollow
    for field, found in creases.items():
        metres = measures.lengths(field)
        if field == "roads":
            area = 2 * measures.margins[field] * (metres + 2 * measures.margins[field])
        else:
            area = np.zeros(len(found))
            parts = [getattr(measures.level, field)[n] for n in found.nonzero()[0]]
            area[found > 0] = shapely.area(polygons_of(parts))
        # Each cell has three edges of its own.
        cutting[field] = np.minimum(found, 3 * (area / terrain.cell + metres) / terrain.cell)
    # A client cuts pavements twice while it joins: for its colliders, and again to draw them.
    cutting["pavements"] *= 2
    edges = measures.edges["walls"]
    cells["walls"] = measures.per_part("walls", crease_counts(terrain, edges.boxes())[0])
    for counts, limit, what in (
        (cutting, BUDGETS.creases_cutting, "creases of the terrain cut the areas and roads"),
        (creases, BUDGETS.creases_searched, "creases of the terrain lie in the parts' boxes"),
        (cells, BUDGETS.cells_searched, "cells of the terrain lie in the parts' boxes"),
    ):
        if (total := _total(counts)) > limit:
            yield (
                f"{total:,.0f} {what}, most of all {_largest(counts)}, and the limit is "
                f"{limit:,}; use larger cells, or fewer and smaller parts"
            )


def _collider_faults(measures: LevelMeasures, terrain: Terrain) -> Iterator[str]:
    """Yield a fault if the level needs too many static colliders, or too many of them overlap."""
    level, walls = measures.level, measures.edges["walls"]
    starts, ends, owners = measures.edges["buildings"]
    hollow = measures.hollow[owners]
    shells = Edges(starts[hollow], ends[hollow], owners[hollow])
    # A wall is cut at each crease of the terrain that it crosses.
    steps = (walls.ends - walls.starts) / terrain.cell
    lines = np.abs(steps.real) + np.abs(steps.imag) + np.abs(steps.real - steps.imag)
    cuts = np.minimum(crease_counts(terrain, walls.boxes())[1], lines)
    wall_counts = np.ceil(walls.lengths / LONGEST_WALL + cuts)
    shell_counts = np.ceil(shells.lengths / LONGEST_WALL)
    if level.doors:
        doors = shapely.STRtree(shapes.dots(places(door.at for door in level.doors)))
        for edges, tally in ((walls, wall_counts), (shells, shell_counts)):
            near = shapes_of(edges.boxes(DOOR_WIDTH))
            for first in range(0, len(near), 1000):
                found = doors.query(near[first : first + 1000])[0]
                np.add.at(tally, first + found, 2)
    parts = measures.convex_part_counts()
    counts = {
        "walls": measures.per_part("walls", wall_counts),
        "buildings": parts + np.bincount(shells.owners, shell_counts, len(parts)),
        "ramps": np.ones(len(level.ramps)),
        "pavements": np.ones(len(level.pavements)),
        "signals": np.ones(len(level.signals)),
    }
    if (total := _total(counts)) > BUDGETS.colliders:
        yield (
            f"the level needs about {total:,.0f} colliders, most of all for "
            f"{_largest(counts)}; keep at most {BUDGETS.colliders:,}, with shorter walls "
            "or simpler buildings"
        )
    walls, shells = walls.cut(wall_counts.astype(int)), shells.cut(shell_counts.astype(int))
    yield from _collider_overlap_faults(measures, walls, shells, parts)


def _collider_overlap_faults(
    measures: LevelMeasures, walls: Edges, shells: Edges, parts: Floats
) -> Iterator[str]:
    """Yield a fault if too many pairs of colliders have overlapping boxes.

    `walls` and `shells` have an edge for each collider of the walls and of the hollow buildings.
    `parts` has the number of convex parts in each building.
    """
    level = measures.level
    few = np.flatnonzero(parts <= _FEW_PARTS)
    back, front, width = (
        np.zeros(len(level.ramps)),
        np.array([ramp.length for ramp in level.ramps]),
        np.array([ramp.width for ramp in level.ramps]),
    )
    facing = np.exp(1j * np.array([ramp.heading for ramp in level.ramps]))
    ramps = shapes.boxes(places(ramp.at for ramp in level.ramps), facing, back, front, width)
    groups = [
        ("buildings", measures.boxes["buildings"][few]),
        ("buildings", shells.boxes(SHELL)),
        ("walls", walls.boxes(measures.margins["walls"][walls.owners] * math.sqrt(2))),
        ("ramps", shapely.bounds(ramps)),
        ("pavements", measures.boxes["pavements"]),
        ("bays", shapely.bounds(measures.vehicles)),
        ("fittings", boxes_around(measures.positions["fittings"], DOOR_WIDTH / 2)),
        ("pieces", boxes_around(measures.positions["pieces"], 0.0)),
        ("signals", boxes_around(measures.positions["signals"], 0.0)),
    ]
    for footprint in polygons_of(list(compress(level.buildings, parts > _FEW_PARTS))):
        spans = (zip(*part, strict=True) for part in convex_parts(footprint))
        boxes = [(min(xs), min(ys), max(xs), max(ys)) for xs, ys in spans]
        groups.append(("buildings", np.array(boxes)))
    every = np.concatenate([boxes for _, boxes in groups])
    # Where one box stands for all of a building's parts, about half of them overlap any one place.
    weights = np.ones(len(every))
    weights[: len(few)] = (parts[few] + 1) / 2
    if pair := worst_overlap(
        every, BUDGETS.collider_overlaps, lambda a, b: weights[a] * weights[b]
    ):
        ends = np.cumsum([len(boxes) for _, boxes in groups])
        kinds = dict.fromkeys(groups[ends.searchsorted(n, "right")][0] for n in pair)
        yield (
            f"over {BUDGETS.collider_overlaps:,} pairs of colliders overlap, as do "
            f"{' and '.join(kinds)} at {_at(_middle(every, pair))}; "
            "remove copies, and spread out what is piled up"
        )


def _part_overlap_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if too many parts have overlapping boxes.

    Each part is compared with those in its box, both to draw it and to warn of overlaps.
    """
    fields = [field for field in measures.edges if field not in ("parks", "railways")]
    boxes = {field: measures.boxes[field] for field in fields}
    boxes |= {what: boxes_around(measures.positions[what], 0.0) for what in ("bays", "spawns")}
    every = np.concatenate(list(boxes.values()))
    edges = np.concatenate([*map(measures.per_part, fields), np.zeros(len(every))])
    if pair := worst_overlap(
        every, BUDGETS.part_overlaps, lambda a, b: 1 + np.minimum(edges[a], edges[b]) // 8
    ):
        sizes = {field: len(each) for field, each in boxes.items()}
        yield (
            f"too many parts lie over each other, such as {_named(sizes, pair)} at "
            f"{_at(_middle(every, pair))}; remove copies, and split up long parts"
        )


def _lane_overlap_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if building the lane graph would compare too many pairs of lanes."""
    boxes, lanes, edges = measures.boxes["roads"], measures.lane_counts, measures.per_part("roads")

    def cost(a: Ints, b: Ints) -> Floats:
        shared = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
        size = 1 + (edges[a] + edges[b]) // 32 + shared.sum(axis=1) // 100
        costs: Floats = lanes[a] * lanes[b] * size
        return costs

    if pair := worst_overlap(boxes, BUDGETS.lane_overlaps, cost):
        yield (
            f"too many lanes lie over each other, as in {_named({'roads': len(boxes)}, pair)} "
            f"at {_at(_middle(boxes, pair))}; remove copies, or use fewer roads or lanes"
        )


def _junction_faults(measures: LevelMeasures) -> Iterator[str]:
    """Yield a fault if the junctions have too many turns for the traffic's tables."""
    level = measures.level
    if not (level.roads and (level.traffic or level.crowd)):
        return
    turns = turns_at_junctions(level.roads, measures.lengths("roads"))
    [(where, most)] = turns.most_common(1)
    junction = f"the junction at {_at(complex(*where))}"
    if most > BUDGETS.turns_at_junction:
        yield (
            f"{junction} has about {most:,} ways through it; keep at most "
            f"{BUDGETS.turns_at_junction:,}, with fewer roads or lanes there"
        )
    total = turns.total()
    pairs = sum(n**2 * (_LONG_TURN_COST if n > _FEW_TURNS else 1) for n in turns.values()) // 2
    if total > BUDGETS.turns or pairs > BUDGETS.turn_pairs or total * most > BUDGETS.turn_table:
        yield (
            f"there are about {total:,} ways through junctions, and {most:,} through "
            f"{junction}, which is too many for traffic; use fewer roads or lanes"
        )


def _total(values: dict[str, Floats]) -> float:
    return float(sum(each.sum() for each in values.values()))


def _largest(values: dict[str, Floats]) -> str:
    """Return the place in the file, such as `walls[3]`, of the part with the largest value."""
    field = max(values, key=lambda field: values[field].max(initial=0))
    return f"{field}[{values[field].argmax()}]"


def _named(sizes: dict[str, int], pair: tuple[int, int]) -> str:
    """Return the places in the file of two parts that are indexed through several lists in turn."""
    names = []
    for number in pair:
        for field, size in sizes.items():
            if 0 <= number < size:
                names.append("a bay" if field == "bays" else f"{field}[{number}]")
            number -= size
    return " and ".join(dict.fromkeys(names))


def _middle(boxes: Floats, pair: tuple[int, int]) -> complex:
    """Return the centre of the overlap of two boxes."""
    both = boxes[list(pair)]
    return complex(*(both[:, :2].max(axis=0) + both[:, 2:].min(axis=0)) / 2)


def _at(place: complex) -> str:
    return f"({round(place.real)}, {round(place.imag)})"
