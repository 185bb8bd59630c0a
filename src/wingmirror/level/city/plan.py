"""The town plan: where the streets run, and what each block between them is for."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from random import Random
from typing import Literal

from wingmirror.level.format import Point, Road

# A junction, or the block to its north-east, by column and row.
Node = tuple[int, int]
District = Literal[
    "start", "towers", "flats", "houses", "industry", "mall", "dealer", "park", "outskirts"
]
Parking = Literal["none", "parallel", "angled"]

LANE_WIDTH = 3.5
# The starting block is long enough for a ramp with its run-up and landing.
_START_WIDTH, _START_DEPTH = 176.0, 112.0


@dataclass(frozen=True, slots=True)
class Way:
    """One direction of a street, with what lies along the kerb on its left."""

    start: Node
    end: Node
    lanes: int
    parking: Parking


@dataclass(frozen=True, slots=True)
class Plan:
    nodes: dict[Node, Point]
    roads: tuple[Road, ...]
    # Each block, as the ways that go round it. The outskirts come last, and run clockwise.
    blocks: list[tuple[District, list[Way]]]
    centre: Point
    # The hill lies to the north-east of this.
    hill_foot: Point


def plan_town(random: Random, size: int) -> Plan:
    nodes = _nodes(random, size)
    start = (size // 2, 0)
    centre = (start[0] - random.randint(0, 1), max(1, round(size * 0.3)))
    hill = (round(size * 0.55), max(1, round(size * 0.55)))
    districts = _districts(random, size, centre, hill)
    avenues = {(0, start[0]), (1, max(1, size // 2))} if size > 1 else set()
    ways = _ways(random, size, avenues)
    _join_blocks(random, ways, districts, hill)
    roads = tuple(
        Road((nodes[a], nodes[b]), way.lanes, way.lanes, LANE_WIDTH, (13.9, 16.7)[way.lanes - 1])
        for (a, b), way in ways.items()
        if a < b
    )
    (x0, y0), (x1, y1) = nodes[centre[0] + 1, centre[1]], nodes[hill]
    # The hill starts just past a junction, and never reaches the starting block.
    hill_foot = (x1 + 12, max(y1 + 12, nodes[0, 1][1] + 24))
    return Plan(nodes, roads, _blocks(ways, districts), (x0, y0), hill_foot)


def _nodes(random: Random, size: int) -> dict[Node, Point]:
    """An uneven grid that is straight along the shore, and sways more the further inland."""
    widths = [random.uniform(92, 132) for _ in range(size)]
    depths = [random.uniform(92, 136) for _ in range(size)]
    widths[size // 2], depths[0] = _START_WIDTH, _START_DEPTH
    xs = [x - sum(widths) / 2 for x in accumulate(widths, initial=0.0)]
    ys = [y - sum(depths) / 2 for y in accumulate(depths, initial=0.0)]
    a, b, c = (random.uniform(0, math.tau) for _ in range(3))
    nodes = {}
    for (column, x), (row, y) in product(enumerate(xs), enumerate(ys)):
        inland = min(max(row - 1, 0) / 4, 1)
        x += inland * 30 * math.sin(y / 150 + x / 600 + a)
        y += inland * (24 * math.sin(x / 150 + y / 700 + b) + 5 * math.sin(x / 70 + c))
        nodes[column, row] = (round(x, 1), round(y, 1))
    return nodes


def _districts(random: Random, size: int, centre: Node, hill: Node) -> dict[Node, District]:
    districts: dict[Node, District] = {}
    for column, row in product(range(size), repeat=2):
        remoteness = (math.dist((column, row), centre) + random.uniform(-0.4, 0.4)) / size
        if column >= hill[0] and row >= hill[1]:
            districts[column, row] = "houses"
        elif remoteness < 0.19:
            districts[column, row] = "towers"
        elif column + row <= size * 0.3 or (row == 0 and column >= size * 0.85):
            districts[column, row] = "industry"
        else:
            districts[column, row] = "flats" if remoteness < 0.45 else "houses"
    districts[size // 2, 0] = "start"

    def convert(old: District, new: District, count: int) -> None:
        cells = [cell for cell, district in districts.items() if district == old]
        districts.update(dict.fromkeys(random.sample(cells, min(count, len(cells))), new))

    convert("flats", "dealer", math.ceil(size**2 / 80))
    convert("flats", "mall", round(size**2 / 60))
    convert("flats", "park", round(size**2 / 36))
    convert("houses", "park", round(size**2 / 60))
    return districts


def _ways(random: Random, size: int, avenues: set[tuple[int, int]]) -> dict[tuple[Node, Node], Way]:
    """A street keeps its cross-section from end to end, so that its kerbs never jog."""
    ways = {}
    choices: list[Parking] = ["none", "parallel", "angled"]
    for axis, line in product((0, 1), range(size + 1)):
        lanes = 2 if (axis, line) in avenues else 1
        parking = random.choices(choices, (6, 4, 1), k=2)
        if lanes == 2 or line in (0, size):
            parking = ["none", "none"]
        stops = [(step, line) if axis else (line, step) for step in range(size + 1)]
        for a, b in pairwise(stops):
            ways[a, b], ways[b, a] = Way(a, b, lanes, parking[0]), Way(b, a, lanes, parking[1])
    return ways


def _join_blocks(
    random: Random, ways: dict[tuple[Node, Node], Way], districts: dict[Node, District], hill: Node
) -> None:
    """Leaves out the street between some pairs of blocks, which turns crossroads into tees."""
    degrees = Counter(start for start, _ in ways)
    joined: set[Node] = set()
    cells = random.sample(list(districts), len(districts))
    # A park or a mall takes over its neighbour, so it chooses before the others.
    for cell in sorted(cells, key=lambda cell: districts[cell] not in ("park", "mall")):
        district, (column, row) = districts[cell], cell
        spreads = district in ("park", "mall") and not (column >= hill[0] and row >= hill[1])
        if not spreads and (district not in ("houses", "industry") or random.random() < 0.5):
            continue
        corners = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
        for a, b in random.sample(list(pairwise(corners + corners[:1])), 4):
            other = _cell_on_left(b, a)
            if (
                joined.isdisjoint((cell, other))
                and degrees[a] == degrees[b] == 4
                and ways[a, b].lanes == 1
                and districts[other] in (("flats", "houses") if spreads else (district,))
            ):
                del ways[a, b], ways[b, a]
                degrees.subtract((a, b))
                joined.update((cell, other))
                districts[other] = district


def _cell_on_left(a: Node, b: Node) -> Node:
    return min(a[0], b[0]) - (b[1] > a[1]), min(a[1], b[1]) - (b[0] < a[0])


def _blocks(
    ways: dict[tuple[Node, Node], Way], districts: dict[Node, District]
) -> list[tuple[District, list[Way]]]:
    """Walks round each block by always taking the leftmost turn."""
    unwalked = dict(ways)
    blocks: list[tuple[District, list[Way]]] = []
    for a, b in ways:
        ring = []
        district = districts.get(_cell_on_left(a, b), "outskirts")
        while (a, b) in unwalked:
            ring.append(unwalked.pop((a, b)))
            dx, dy = b[0] - a[0], b[1] - a[1]
            onward = [(b[0] + x, b[1] + y) for x, y in ((-dy, dx), (dx, dy), (dy, -dx))]
            a, b = b, next(c for c in onward if (b, c) in ways)
        if ring:
            blocks.append((district, ring))
    return sorted(blocks, key=lambda block: block[0] == "outskirts")
