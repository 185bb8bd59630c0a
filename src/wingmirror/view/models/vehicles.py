"""Draws bodywork round the blocks of a build."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingmirror.game.builds import HITCH_HEIGHT, Block, Build
from wingmirror.view import palette
from wingmirror.view.models.model import (
    SWIVEL,
    Design,
    Finish,
    Hinge,
    Model,
    Part,
    circle,
    either_side,
    rectangle,
)

WHEEL_SPIN = 1
PAINT_TINT, TAIL_LAMP_TINT = 1, 2

_PAINT = Part(finish=Finish.GLOSS, tint=PAINT_TINT)
_TAIL_LAMP = Part(finish=Finish.LAMP, tint=TAIL_LAMP_TINT)
_HEADLAMP = Part(palette.HEADLAMP, Finish.LAMP)
_GLASS = Part(palette.GLASS, Finish.GLOSS)
_TRIM = Part(palette.TRIM)
_PANEL = Part(palette.PANEL)
_TYRE_WIDTH = 0.26


class _Style(NamedTuple):
    """What the blocks leave open. The slopes straddle a block's ends, to stay close to it."""

    nose_drop: float = 0.16
    tail_drop: float = 0.06
    screen_rake: float = 0.66
    rear_rake: float = 0.56
    door_pillar: bool = True
    # The cabin is solid up to this far above its floor, and for this length at its back.
    waist: float = 0.0
    panelled: float = 0.0


_STYLES = {
    "hatchback": _Style(tail_drop=0.02, screen_rake=0.64, rear_rake=0.24),
    "coupe": _Style(nose_drop=0.2, screen_rake=0.76, rear_rake=0.9, door_pillar=False),
    "van": _Style(0.2, 0, 0.5, 0, door_pillar=False, waist=0.18, panelled=2.9),
    "truck": _Style(0, 0, 0.16, 0, door_pillar=False, waist=0.5, panelled=0.35),
}


def vehicle_design(build: Build) -> Design:
    near, far, glass = Model(), Model(), Model()
    if len(build.blocks) == 1:
        for model in (near, far):
            _open_trailer(model, build)
    else:
        style = _STYLES.get(build.name, _Style())
        _body(near, build, style, arches=True)
        _body(far, build, style, arches=False)
        _fittings(near, build, style)
        _interior(near, build, style)
        _pillars(near, build.blocks[1], style)
        for model, panes in ((near, glass), (far, far)):
            _cabin(model, panes, build.blocks[1], style)
            for load in build.blocks[2:]:
                _load(model, load)
    for axle in build.axles:
        for side in (1, -1):
            _wheel(near, build, axle, side)
        radius = build.wheel_radius
        reach = either_side(_outer_face(build))
        far.box(
            Part(palette.RUBBER),
            (axle - radius * 0.9, axle + radius * 0.9),
            reach,
            (0, radius * 1.7),
        )
    return Design(build.ride_height, near, far, glass or None)


def _outer_face(build: Build) -> float:
    return max(build.track + _TYRE_WIDTH, build.width + 0.02) / 2


def _body(model: Model, build: Build, style: _Style, arches: bool) -> None:
    body, cabin = build.blocks[:2]
    tail_end = max(cabin.back - style.rear_rake / 2, body.back + 0.11)
    nose_start = min(cabin.front + style.screen_rake / 2, body.front - 0.15)
    top_x = (body.back, body.back + 0.1, tail_end, nose_start, body.front - 0.14, body.front)
    drops = np.array([1.6 * style.tail_drop, style.tail_drop, 0, 0, 0.6, 1])
    drops[4:] *= style.nose_drop

    sill_x, sill_z = [body.back], [body.bottom]
    if arches:
        radius = build.wheel_radius + 0.08
        turn = np.radians((180, 145, 110, 70, 35, 0))
        rise = build.wheel_radius + radius * np.sin(turn)
        rise[[0, -1]] = body.bottom
        for axle in sorted(build.axles):
            sill_x.extend(axle + radius * np.cos(turn))
            sill_z.extend(rise)

    rings = []
    for x in sorted({*top_x, *sill_x}):
        inset = np.interp(x, top_x, (0.08, 0, 0, 0, 0, 0.12))
        top = body.top - np.interp(x, top_x, drops)
        bottom = float(np.interp(x, sill_x, sill_z))
        half = body.width / 2 - float(inset)
        edge = [(half, bottom), (half, max(top - 0.1, bottom + 0.01)), (half - 0.07, top)]
        mirrored = [(-y, z) for y, z in reversed(edge)]
        rings.append(np.array([(x, y, z) for y, z in edge + mirrored]))
    model.solid(_PAINT, rings)

    half = body.width / 2
    nose, tail = body.top - style.nose_drop, body.top - 1.6 * style.tail_drop
    for side in (1, -1):
        front_y, back_y = (side * (half - w) for w in (0.52, 0.5))
        front, back = (body.front - 0.05, body.front + 0.015), (body.back - 0.015, body.back + 0.05)
        model.box(_HEADLAMP, front, (front_y, side * (half - 0.15)), (nose - 0.2, nose - 0.07))
        model.box(_TAIL_LAMP, back, (back_y, side * (half - 0.1)), (tail - 0.22, tail - 0.08))


def _fittings(model: Model, build: Build, style: _Style) -> None:
    body, cabin = build.blocks[:2]
    half, low = body.width / 2, body.bottom
    # The floor pan hides the daylight between opposite wheel arches.
    pan = (body.back + 0.2, body.front - 0.2)
    model.box(_TRIM, pan, either_side(half - 0.3), (low - 0.01, 2 * build.wheel_radius + 0.06))
    for end, out in ((body.front, 1), (body.back, -1)):
        bumper = (end - out * 0.3, end + out * 0.04)
        model.box(_TRIM, bumper, either_side(half + 0.01), (low - 0.02, low + 0.16))
        model.box(_PANEL, (end, end + out * 0.05), either_side(0.22), (low + 0.1, low + 0.22))
    nose, tail = body.top - style.nose_drop, body.top - 1.6 * style.tail_drop
    lamp_panel = (body.back - 0.008, body.back + 0.04)
    model.box(_TRIM, lamp_panel, either_side(half - 0.09), (tail - 0.245, tail - 0.06))
    grille = (body.front - 0.05, body.front + 0.01)
    model.box(_TRIM, grille, either_side(half - 0.58), (nose - 0.2, nose - 0.09))

    x, z = cabin.front - 0.12, cabin.bottom + style.waist
    for side in (1, -1):
        mirror = (side * (cabin.width / 2 - 0.02), side * (cabin.width / 2 + 0.22))
        model.box(_PAINT, (x, x + 0.09), mirror, (z + 0.02, z + 0.15))
        for seat_x in {seat[0] for seat in build.seats}:
            handle = (seat_x - 0.2, seat_x - 0.04)
            height = (body.top - 0.19, body.top - 0.15)
            model.box(_TRIM, handle, (side * half, side * (half + 0.02)), height)


def _glasshouse(cabin: Block, style: _Style) -> tuple[np.ndarray, np.ndarray]:
    """The rings at the foot and at the head of the windows."""
    back, half = cabin.back + style.panelled, cabin.width / 2
    lean = 0.0 if style.panelled else 0.12
    rear, screen = style.rear_rake / 2, style.screen_rake / 2
    foot = (back - rear, cabin.front + screen)
    head = (back + rear, cabin.front - screen)
    return (
        rectangle(foot, either_side(half - 0.03), cabin.bottom + style.waist),
        rectangle(head, either_side(half - 0.03 - lean), cabin.top - 0.06 - style.waist / 3),
    )


def _cabin(model: Model, panes: Model, cabin: Block, style: _Style) -> None:
    foot, head = _glasshouse(cabin, style)
    panes.tube(_GLASS, [foot, head])
    x, half = (head[0, 0] - 0.03, head[1, 0] + 0.03), head[2, 1] + 0.03
    crown = rectangle((x[0], x[1] - 0.1), either_side(half - 0.06), cabin.top)
    eaves = [rectangle(x, either_side(half), z) for z in (head[0, 2], cabin.top - 0.045)]
    model.solid(_PAINT, [*eaves, crown])
    if style.waist:
        base = (foot[0, 0], foot[1, 0] + 0.03)
        model.box(_PAINT, base, either_side(cabin.width / 2), (cabin.bottom - 0.1, foot[0, 2]))
    if style.panelled:
        levels = ((0, cabin.bottom - 0.1), (0, cabin.top - 0.045), (0.06, cabin.top))
        x = (cabin.back + 0.01, foot[0, 0] + 0.01)
        model.solid(
            _PAINT, [rectangle(x, either_side(cabin.width / 2 - inset), z) for inset, z in levels]
        )
        for side in (1, -1):
            window = (cabin.top - 0.55, cabin.top - 0.2)
            model.box(_GLASS, (cabin.back, cabin.back + 0.02), (side * 0.07, side * 0.75), window)


def _pillars(model: Model, cabin: Block, style: _Style) -> None:
    foot, head = _glasshouse(cabin, style)
    for low, high in zip(foot, head, strict=True):
        model.strut(_PAINT, low, high, 0.08)
    if style.door_pillar:
        x = (cabin.back + cabin.front) / 2
        for corner in (0, 3):
            model.strut(_PAINT, (x, *foot[corner, 1:]), (x, *head[corner, 1:]), 0.08)


def _interior(model: Model, build: Build, style: _Style) -> None:
    foot, _ = _glasshouse(build.blocks[1], style)
    model.face(_TRIM, np.add(foot, (0, 0, 0.005)))
    seat = Part(palette.UPHOLSTERY)
    for x, y, z in build.seats:
        back = (x - 0.26, x - 0.14)
        model.box(seat, back, (y - 0.24, y + 0.24), (z, z + 0.52))
        model.box(seat, back, (y - 0.11, y + 0.11), (z + 0.52, z + 0.7))


def _load(model: Model, load: Block) -> None:
    half, length = load.width / 2, (load.back, load.front)
    model.box(_PANEL, length, either_side(half), (load.bottom, load.top))
    stripe = (load.back + 0.3, load.front - 0.3)
    model.box(_PAINT, stripe, either_side(half + 0.01), (load.bottom + 0.5, load.bottom + 1.0))
    seam = (load.back - 0.01, load.back)
    model.box(_TRIM, seam, either_side(0.02), (load.bottom + 0.05, load.top - 0.05))


def _open_trailer(model: Model, build: Build) -> None:
    body = build.blocks[0]
    half, length, height = body.width / 2, (body.back, body.front), (body.bottom, body.top)
    bed = (body.back + 0.06, body.front - 0.06)
    model.box(Part(palette.TIMBER), bed, either_side(half - 0.06), (body.bottom, body.bottom + 0.2))
    for end, inward in zip(length, (0.06, -0.06), strict=True):
        model.box(_PAINT, (end, end + inward), either_side(half - 0.06), height)
    guard = (build.axles[0] - 0.4, build.axles[0] + 0.4)
    guard_height = (2 * build.wheel_radius + 0.06, 2 * build.wheel_radius + 0.1)
    for side in (1, -1):
        model.box(_PAINT, length, (side * half, side * (half - 0.06)), height)
        model.box(_TRIM, guard, (side * half, side * _outer_face(build)), guard_height)
        model.strut(
            _TRIM, (body.front, side * 0.55, HITCH_HEIGHT), (build.hitch, 0, HITCH_HEIGHT), 0.08
        )
        lamp = (side * (half - 0.35), side * (half - 0.08))
        model.box(_TAIL_LAMP, (body.back - 0.02, body.back), lamp, (0.45, 0.58))


def _wheel(model: Model, build: Build, axle: float, side: int) -> None:
    radius, outer = build.wheel_radius, side * _outer_face(build)
    middle = (axle, outer - side * _TYRE_WIDTH / 2, radius)
    steers = len(build.axles) > 1 and axle == build.axles[0]
    tyre = Part(
        palette.RUBBER,
        hinge=Hinge(*middle, WHEEL_SPIN),
        parent=Hinge(*middle, SWIVEL if steers else 0),
    )

    def disc(size: float, out: float, sides: int) -> np.ndarray:
        x, y, z = circle(size, out, sides).T
        return np.column_stack([axle + x, outer + side * z, radius - side * y])

    model.solid(tyre, [disc(radius, -_TYRE_WIDTH, 12), disc(radius, 0, 12)])
    model.face(replace(tyre, colour=palette.STEEL), disc(radius * 0.64, 0.004, 12))
    # The gaps between the spokes are what shows that a wheel is turning.
    hub, rim = disc(radius * 0.2, 0.008, 10), disc(radius * 0.55, 0.008, 10)
    for i in range(0, 10, 2):
        model.face(tyre, [(hub[i] + hub[i + 1]) / 2, rim[i], rim[i + 1]])
