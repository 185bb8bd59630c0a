"""Divides the frontages of a block into plots, and builds on them as its district asks."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from wingmirror.level.city import parking
from wingmirror.level.city.block import Block, Frontage, Span
from wingmirror.level.city.draft import Draft
from wingmirror.level.city.plan import District
from wingmirror.level.format import Building, LotUse, Point

_STOREY = 3.2


@dataclass(frozen=True, slots=True)
class _Plot:
    block: Block
    side: Frontage
    start: float
    end: float
    depth: float


def build_block(draft: Draft, block: Block, bays_wanted: float) -> None:
    """Makes a car park for about `bays_wanted`, if that is worth one, and builds on the rest."""
    # Long sides first, so that they get the corners.
    sides = sorted(block.sides, key=lambda side: -side.length)
    if block.district == "outskirts":
        sides = [side for side in sides if side.way.start[1] + side.way.end[1] > 0]
    elif block.district == "mall":
        for side in sides:
            _store(draft, block, side, (84, 72, 60), "car_park")
    elif block.district == "dealer":
        _store(draft, block, sides[0], (56, 44), "dealer")
    if bays_wanted > 30:
        _public_car_park(draft, block, draft.random.choice(sides), bays_wanted)
    for build, width, depths in _STYLES[block.district]:
        for side in sides:
            depth = draft.random.uniform(*depths)
            for span in block.room(side, depth):
                edges = _divide(draft, span, width)
                for index in range(len(edges) - 1):
                    build(draft, _Plot(block, side, edges[index], edges[index + 1], depth))
                if edges:
                    block.take(side, span, depth)


def _divide(draft: Draft, span: Span, width: float) -> list[float]:
    """The edges of plots that fill the span, none much narrower than `width`."""
    count = int((span[1] - span[0]) / width + 0.1)
    if count == 0:
        return []
    pitch = (span[1] - span[0]) / count
    inner = [span[0] + pitch * (i + draft.random.uniform(-0.08, 0.08)) for i in range(1, count)]
    return [span[0], *inner, span[1]]


def _widest(block: Block, side: Frontage, depth: float) -> Span:
    return max(block.room(side, depth), key=lambda span: span[1] - span[0], default=(0, 0))


def _public_car_park(draft: Draft, block: Block, side: Frontage, bays: float) -> None:
    depth = min(30 + bays / 5, 64)
    start, end = _widest(block, side, depth + 1)
    in_a_module = 2 * int((depth - parking.AISLE - 1) / parking.BAY_WIDTH)
    modules = min(max(round(bays / in_a_module), 2), int((end - start - 2) / parking.MODULE))
    if modules >= 2:
        width = modules * parking.MODULE
        start = start + 1 if draft.chance(0.5) else end - 1 - width
        parking.car_park(draft, block, side, (start, start + width), depth, "car_park")
        block.take(side, (start, start + width), depth, margin=3)


def _store(
    draft: Draft, block: Block, side: Frontage, depths: tuple[float, ...], use: LotUse
) -> None:
    """A low shop or showroom behind its own car park, on the deepest plot that fits."""
    for depth in depths:
        start, end = _widest(block, side, depth + 1)
        if end - start > 3 * parking.MODULE:
            front = depth * 0.68
            parking.car_park(draft, block, side, (start + 1, end - 1), front, use)
            inset = (end - start) * (0.25 if use == "dealer" else 0.05)
            outline = side.box(start + inset, end - inset, front + 3, depth)
            draft.buildings.append(Building(outline, height=6.0 if use == "dealer" else 9.0))
            block.take(side, (start, end), depth, margin=3)
            return


def _raise(draft: Draft, plot: _Plot, corners: list[Point], height: float) -> None:
    draft.buildings.append(Building(plot.side.ring(corners), height=round(height, 1)))


def _footprint(draft: Draft, u0: float, u1: float, v0: float, v1: float, ell: float) -> list[Point]:
    """A rectangle, or with the probability `ell`, one that lacks a back corner."""
    if not draft.chance(ell):
        return [(u0, v0), (u1, v0), (u1, v1), (u0, v1)]
    u, v = u0 + (u1 - u0) * draft.random.uniform(0.4, 0.6), v0 + (v1 - v0) * 0.55
    if draft.chance(0.5):
        return [(u0, v0), (u1, v0), (u1, v), (u, v), (u, v1), (u0, v1)]
    return [(u0, v0), (u1, v0), (u1, v1), (u, v1), (u, v), (u0, v)]


def _tower(draft: Draft, plot: _Plot) -> None:
    u0, u1, v0, v1 = plot.start + 2.5, plot.end - 2.5, draft.random.uniform(1, 5), plot.depth
    if draft.chance(0.3):
        cut = draft.random.uniform(3, 6)
        corners = [(u0 + cut, v0), (u1 - cut, v0), (u1, v0 + cut), (u1, v1 - cut)]
        corners += [(u1 - cut, v1), (u0 + cut, v1), (u0, v1 - cut), (u0, v0 + cut)]
    else:
        corners = _footprint(draft, u0, u1, v0, v1, ell=0.15)
    closeness = math.exp(-math.dist(plot.side.at(u0, v0), draft.centre) / 220)
    _raise(draft, plot, corners, _STOREY * round(8 + 40 * closeness * draft.random.uniform(0.3, 1)))


def _flats(draft: Draft, plot: _Plot) -> None:
    alley = 4 if draft.chance(0.3) else 0.05
    back = plot.depth - draft.random.uniform(0, 4)
    corners = _footprint(draft, plot.start, plot.end - alley, 0.6, back, ell=0.12)
    _raise(draft, plot, corners, _STOREY * draft.random.randint(3, 7))


def _warehouse(draft: Draft, plot: _Plot) -> None:
    start, end = plot.start + 2, plot.end - 2
    parking.loading_dock(draft, plot.block, plot.side, (start, end))
    corners = _footprint(draft, start, end, parking.DOCK_DEPTH, plot.depth, ell=0.15)
    _raise(draft, plot, corners, draft.random.uniform(7, 12))


def _shed(draft: Draft, plot: _Plot) -> None:
    corners = _footprint(draft, plot.start + 2, plot.end - 2, 3, plot.depth, ell=0)
    _raise(draft, plot, corners, draft.random.uniform(5, 8))


def _house(draft: Draft, plot: _Plot) -> None:
    if plot.block.district == "outskirts" and draft.chance(0.3):
        return
    side, drive = plot.side, parking.DRIVEWAY_WIDTH
    width = min(draft.random.uniform(9, 14), plot.end - plot.start - drive - 4)
    # The driveway is at either end of the plot, with the house beside it.
    layouts = [
        (plot.start + 1.5, plot.start + drive + 2.3, 1),
        (plot.end - drive - 1.5, plot.end - drive - 2.3 - width, -1),
    ]
    draft.random.shuffle(layouts)
    fitting = [layout for layout in layouts if side.is_unbroken(layout[0], layout[0] + drive)]
    drive_at, start, lawn = (fitting or layouts)[0]
    if fitting:
        parking.driveway(draft, plot.block, side, drive_at, lawn)
    front = draft.random.uniform(6, 8.5)
    back = min(front + draft.random.uniform(9, 14), plot.depth)
    corners = _footprint(draft, start, start + width, front, back, ell=0.2)
    _raise(draft, plot, corners, draft.random.choice((3.6, 6.2, 6.2, 7.5)))
    if draft.chance(0.3):
        parking.fence(draft, side, (start, start + width))


# What a district builds, in order of preference: the builder, a plot's width, and its depths.
_Style = tuple[Callable[[Draft, _Plot], None], float, Span]
_FLATS: _Style = (_flats, 21, (15, 21))
_HOUSES: _Style = (_house, 20, (21, 25))
_STYLES: dict[District, list[_Style]] = {
    "towers": [(_tower, 31, (28, 38)), _FLATS],
    "flats": [_FLATS],
    "dealer": [_FLATS],
    "mall": [_FLATS],
    "houses": [_HOUSES],
    "outskirts": [_HOUSES],
    "industry": [(_warehouse, 42, (42, 52)), (_shed, 22, (16, 24))],
}
