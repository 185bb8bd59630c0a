"""Builds a vehicle's model round its collision boxes: bodywork, doors, trunk and wheels.

A door or the trunk lid is a separate part that is shown only while it is open. It lies over the
bodywork, with a dark patch under it for the opening.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle_spec import HITCH_HEIGHT, BodyBlock, ModelSpec
from wingmirror.viewer.render.models import (
    Finish,
    JointMotion,
    MeshBuilder,
    MeshPart,
    Model,
    Pivot,
    circle,
    either_side,
    rectangle,
)

# The numbers of the joint angles. Wheels and doors go front left, front right, rear left, rear
# right.
WHEEL_SPIN, STEERING, SPRINGS, LIDS = 1, 2, (3, 4, 5, 6), (7, 8, 9, 10, 11)
# The "lids" are the four doors and then the trunk, each with an option bit that shows it. The four
# lowest bits are flat tyres.
LID_OPTIONS = (16, 32, 64, 128, 256)
DOORS = 4
PAINT_TINT, TAIL_LAMP_TINT = 1, 2

PAINT = MeshPart(finish=Finish.GLOSS, tint=PAINT_TINT)
TAIL_LAMP = MeshPart(finish=Finish.LAMP, tint=TAIL_LAMP_TINT)
HEADLAMP = MeshPart(palette.HEADLAMP, Finish.LAMP)
GLASS = MeshPart(palette.GLASS, Finish.GLOSS)
TRIM = MeshPart(palette.TRIM)
PANEL = MeshPart(palette.PANEL)

_DARK = MeshPart(palette.SHADOW)
# A deck that is shorter than this has no room for a lid, so the whole tail opens.
_SHORTEST_DECK = 0.4

TYRE_WIDTH = 0.26
# The share of its radius by which a wheel sinks when its tyre is flat.
FLAT_SAG = 0.3


class BodyStyle(NamedTuple):
    """The styling of a body, in metres.

    A sloping window is centred on the end of its collision box, so that it stays close to it.
    """

    nose_drop: float = 0.16
    tail_drop: float = 0.06
    screen_rake: float = 0.66
    rear_rake: float = 0.56
    door_pillar: bool = True
    # The cabin is solid up to this far above its floor, and for this length at its back.
    waist: float = 0.0
    panelled: float = 0.0


STYLES = {
    "hatchback": BodyStyle(tail_drop=0.02, screen_rake=0.64, rear_rake=0.24),
    "coupe": BodyStyle(nose_drop=0.2, screen_rake=0.76, rear_rake=0.9, door_pillar=False),
    "van": BodyStyle(0.2, 0, 0.5, 0, door_pillar=False, waist=0.18, panelled=2.9),
    "truck": BodyStyle(0, 0, 0.16, 0, door_pillar=False, waist=0.5, panelled=0.35),
}


def _style_of(model_spec: ModelSpec) -> BodyStyle:
    """Return a vehicle's own style, or else one that suits the shape of its blocks."""
    body, cabin = model_spec.blocks[:2]
    if model_spec.name in STYLES and MODEL_SPECS[model_spec.name].blocks == model_spec.blocks:
        return STYLES[model_spec.name]
    length, height = cabin.front - cabin.back, cabin.top - cabin.bottom
    if len(model_spec.blocks) > 2:
        return STYLES["truck"]._replace(waist=0.38 * height, panelled=0.2 * length)
    if length > 0.7 * (body.front - body.back):
        return BodyStyle(0.05, 0, 0.3, 0.1, waist=0.25 * height)
    usual = BodyStyle()
    return usual._replace(
        screen_rake=min(usual.screen_rake, length / 3), rear_rake=min(usual.rear_rake, length / 3)
    )


def glasshouse(cabin: BodyBlock, style: BodyStyle) -> tuple[np.ndarray, np.ndarray]:
    """Return the outlines of the cabin at the bottom and at the top of its windows."""
    back, half = cabin.back + style.panelled, cabin.width / 2
    lean = 0.0 if style.panelled else 0.12
    rear, screen = style.rear_rake / 2, style.screen_rake / 2
    foot = (back - rear, cabin.front + screen)
    head = (back + rear, cabin.front - screen)
    return (
        rectangle(foot, either_side(half - 0.03), cabin.bottom + style.waist),
        rectangle(head, either_side(half - 0.03 - lean), cabin.top - 0.06 - style.waist / 3),
    )


def vehicle_model(model_spec: ModelSpec) -> Model:
    near, far, glass = MeshBuilder(), MeshBuilder(), MeshBuilder()
    if len(model_spec.blocks) == 1:
        for mesh in (near, far):
            (_open_car if model_spec.seats else _open_trailer)(mesh, model_spec)
    else:
        style = _style_of(model_spec)
        _body(near, model_spec, style, arches=True)
        _body(far, model_spec, style, arches=False)
        _fittings(near, model_spec, style)
        _interior(near, model_spec, style)
        _pillars(near, model_spec.blocks[1], style)
        for mesh, panes in ((near, glass), (far, far)):
            _cabin(mesh, panes, model_spec.blocks[1], style)
            for load in model_spec.blocks[2:]:
                _load(mesh, load)
        _extras(near, model_spec, style)
        add_doors(near, model_spec, style)
        add_trunk(near, model_spec, style)
    add_wheels(near, far, model_spec)
    return Model(model_spec.ride_height, near, far, glass or None)


def _body(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle, arches: bool) -> None:
    body, cabin = model_spec.blocks[:2]
    tail_end = max(cabin.back - style.rear_rake / 2, body.back + 0.11)
    nose_start = min(cabin.front + style.screen_rake / 2, body.front - 0.15)
    top_x = (body.back, body.back + 0.1, tail_end, nose_start, body.front - 0.14, body.front)
    drops = np.array([1.6 * style.tail_drop, style.tail_drop, 0, 0, 0.6, 1])
    drops[4:] *= style.nose_drop

    sill_x, sill_z = [body.back], [body.bottom]
    if arches:
        radius = model_spec.wheel_radius + 0.08
        turn = np.radians((180, 145, 110, 70, 35, 0))
        rise = model_spec.wheel_radius + radius * np.sin(turn)
        rise[[0, -1]] = body.bottom
        for axle in sorted(model_spec.axles):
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
    mesh.solid(PAINT, rings)

    half = body.width / 2
    nose, tail = body.top - style.nose_drop, body.top - 1.6 * style.tail_drop
    for side in (1, -1):
        front_y, back_y = (side * (half - w) for w in (0.52, 0.5))
        front, back = (body.front - 0.05, body.front + 0.015), (body.back - 0.015, body.back + 0.05)
        mesh.box(HEADLAMP, front, (front_y, side * (half - 0.15)), (nose - 0.2, nose - 0.07))
        mesh.box(TAIL_LAMP, back, (back_y, side * (half - 0.1)), (tail - 0.22, tail - 0.08))


def _fittings(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle) -> None:
    body, cabin = model_spec.blocks[:2]
    half, low = body.width / 2, body.bottom
    # The floor pan hides the daylight between opposite wheel arches.
    pan = (body.back + 0.2, body.front - 0.2)
    mesh.box(TRIM, pan, either_side(half - 0.3), (low - 0.01, 2 * model_spec.wheel_radius + 0.06))
    for end, out in ((body.front, 1), (body.back, -1)):
        bumper = (end - out * 0.3, end + out * 0.04)
        mesh.box(TRIM, bumper, either_side(half + 0.01), (low - 0.02, low + 0.16))
        mesh.box(PANEL, (end, end + out * 0.05), either_side(0.22), (low + 0.1, low + 0.22))
    nose, tail = body.top - style.nose_drop, body.top - 1.6 * style.tail_drop
    lamp_panel = (body.back - 0.008, body.back + 0.04)
    mesh.box(TRIM, lamp_panel, either_side(half - 0.09), (tail - 0.245, tail - 0.06))
    grille = (body.front - 0.05, body.front + 0.01)
    mesh.box(TRIM, grille, either_side(half - 0.58), (nose - 0.2, nose - 0.09))

    x, z = cabin.front - 0.12, cabin.bottom + style.waist
    for side in (1, -1):
        mirror = (side * (cabin.width / 2 - 0.02), side * (cabin.width / 2 + 0.22))
        mesh.box(PAINT, (x, x + 0.09), mirror, (z + 0.02, z + 0.15))
        for seat_x in {seat[0] for seat in model_spec.seats}:
            handle = (seat_x - 0.2, seat_x - 0.04)
            height = (body.top - 0.19, body.top - 0.15)
            mesh.box(TRIM, handle, (side * half, side * (half + 0.02)), height)


def _cabin(mesh: MeshBuilder, panes: MeshBuilder, cabin: BodyBlock, style: BodyStyle) -> None:
    foot, head = glasshouse(cabin, style)
    panes.tube(GLASS, [foot, head])
    x, half = (head[0, 0] - 0.03, head[1, 0] + 0.03), head[2, 1] + 0.03
    crown = rectangle((x[0], x[1] - 0.1), either_side(half - 0.06), cabin.top)
    eaves = [rectangle(x, either_side(half), z) for z in (head[0, 2], cabin.top - 0.045)]
    mesh.solid(PAINT, [*eaves, crown])
    if style.waist:
        base = (foot[0, 0], foot[1, 0] + 0.03)
        mesh.box(PAINT, base, either_side(cabin.width / 2), (cabin.bottom - 0.1, foot[0, 2]))
    if style.panelled:
        levels = ((0, cabin.bottom - 0.1), (0, cabin.top - 0.045), (0.06, cabin.top))
        x = (cabin.back + 0.01, foot[0, 0] + 0.01)
        mesh.solid(
            PAINT, [rectangle(x, either_side(cabin.width / 2 - inset), z) for inset, z in levels]
        )
        for side in (1, -1):
            window = (cabin.top - 0.55, cabin.top - 0.2)
            mesh.box(GLASS, (cabin.back, cabin.back + 0.02), (side * 0.07, side * 0.75), window)


def _pillars(mesh: MeshBuilder, cabin: BodyBlock, style: BodyStyle) -> None:
    foot, head = glasshouse(cabin, style)
    for low, high in zip(foot, head, strict=True):
        mesh.strut(PAINT, low, high, 0.08)
    if style.door_pillar:
        x = (cabin.back + cabin.front) / 2
        for corner in (0, 3):
            mesh.strut(PAINT, (x, *foot[corner, 1:]), (x, *head[corner, 1:]), 0.08)


def _interior(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle) -> None:
    foot, _ = glasshouse(model_spec.blocks[1], style)
    mesh.face(TRIM, np.add(foot, (0, 0, 0.005)))
    seat = MeshPart(palette.UPHOLSTERY)
    for x, y, z in model_spec.seats:
        back = (x - 0.26, x - 0.14)
        mesh.box(seat, back, (y - 0.24, y + 0.24), (z, z + 0.52))
        mesh.box(seat, back, (y - 0.11, y + 0.11), (z + 0.52, z + 0.7))


def _extras(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle) -> None:
    """Add the details that tell one type of vehicle from another at a glance."""
    body, cabin = model_spec.blocks[:2]
    half = body.width / 2
    name = model_spec.name if style is STYLES.get(model_spec.name) else ""
    if name == "coupe":
        mesh.box(TRIM, (body.back, body.back + 0.26), either_side(half - 0.1), (0.96, 0.99))
    for side in (1, -1):
        sill = (
            model_spec.axles[1] + model_spec.wheel_radius + 0.1,
            model_spec.axles[0] - model_spec.wheel_radius - 0.1,
        )
        skin = (side * (half - 0.1), side * (half + 0.008))
        mesh.box(TRIM, sill, skin, (body.bottom - 0.01, body.bottom + 0.09))
        if name == "coupe":
            stay = (side * 0.5, side * 0.54)
            mesh.box(TRIM, (body.back + 0.1, body.back + 0.2), stay, (body.top - 0.1, 0.96))
            mesh.box(PANEL, (-0.78, 0.05), (side * 0.05, side * 0.2), (1.2, cabin.top + 0.004))
        elif name == "hatchback":
            rail = (side * 0.5, side * 0.55)
            mesh.box(
                TRIM, (cabin.back + 0.3, cabin.front - 0.55), rail, (cabin.top, cabin.top + 0.05)
            )
        elif name == "van":
            flank = (side * (cabin.width / 2 - 0.02), side * (cabin.width / 2 + 0.006))
            mesh.box(PANEL, (cabin.back + 0.3, 0.1), flank, (1.4, 1.85))
        elif name == "truck":
            lamp = (side * 0.5, side * 0.75)
            beacon = MeshPart(palette.MARKER, Finish.LAMP)
            mesh.box(beacon, (3.0, 3.1), lamp, (cabin.top, cabin.top + 0.08))


def _load(mesh: MeshBuilder, load: BodyBlock) -> None:
    half, length = load.width / 2, (load.back, load.front)
    mesh.box(PANEL, length, either_side(half), (load.bottom, load.top))
    stripe = (load.back + 0.3, load.front - 0.3)
    mesh.box(PAINT, stripe, either_side(half + 0.01), (load.bottom + 0.5, load.bottom + 1.0))
    seam = (load.back - 0.01, load.back)
    mesh.box(TRIM, seam, either_side(0.02), (load.bottom + 0.05, load.top - 0.05))


def _open_car(mesh: MeshBuilder, model_spec: ModelSpec) -> None:
    """Add a body with no cabin, such as a kart's: a wedge between the wheels, and its seats."""
    body, radius = model_spec.blocks[0], model_spec.wheel_radius
    length, height, half = body.front - body.back, body.top - body.bottom, body.width / 2
    inner = max(outer_face(model_spec) - _tyre_width(radius) - 0.02, half / 2)
    deck = min(max(model_spec.seats[0][2], body.bottom + height / 3), body.top)
    dash = min(max(seat[0] for seat in model_spec.seats) + 0.45, body.front - 0.15 * length)
    floor = (body.bottom, body.bottom + height / 4)
    mesh.box(PAINT, (body.back, dash), either_side(inner), (body.bottom, deck))
    foot = rectangle((dash, body.front), either_side(inner), floor[1])
    cowl = rectangle((dash, dash + 0.08 * length), either_side(inner / 2), body.top)
    mesh.solid(PAINT, [foot, cowl])
    mesh.box(TRIM, (dash, body.front), either_side(inner), floor)
    for end, out in ((body.front, 1), (body.back, -1)):
        mesh.box(TRIM, (end - out * 0.05 * length, end + out * 0.01), either_side(half), floor)
    pod = (model_spec.axles[1] + 1.3 * radius, model_spec.axles[0] - 1.3 * radius)
    for side in (1, -1):
        mesh.box(PAINT, pod, (side * inner, side * half), (body.bottom, deck))
        lamp = (side * inner / 2, side * inner)
        mesh.box(TAIL_LAMP, (body.back - 0.02, body.back), lamp, (floor[1], floor[1] + height / 6))
    for x, y, z in model_spec.seats:
        back = (x - 0.26, x - 0.16), (y - 0.2, y + 0.2), (min(z, deck), z + 0.42)
        mesh.box(MeshPart(palette.UPHOLSTERY), *back)


def _open_trailer(mesh: MeshBuilder, model_spec: ModelSpec) -> None:
    body = model_spec.blocks[0]
    half, length, height = body.width / 2, (body.back, body.front), (body.bottom, body.top)
    bed = (body.back + 0.06, body.front - 0.06)
    mesh.box(
        MeshPart(palette.TIMBER), bed, either_side(half - 0.06), (body.bottom, body.bottom + 0.2)
    )
    for end, inward in zip(length, (0.06, -0.06), strict=True):
        mesh.box(PAINT, (end, end + inward), either_side(half - 0.06), height)
    guard = (model_spec.axles[0] - 0.4, model_spec.axles[0] + 0.4)
    guard_height = (2 * model_spec.wheel_radius + 0.06, 2 * model_spec.wheel_radius + 0.1)
    for side in (1, -1):
        mesh.box(PAINT, length, (side * half, side * (half - 0.06)), height)
        mesh.box(TRIM, guard, (side * half, side * outer_face(model_spec)), guard_height)
        mesh.strut(
            TRIM, (body.front, side * 0.55, HITCH_HEIGHT), (model_spec.hitch, 0, HITCH_HEIGHT), 0.08
        )
        lamp = (side * (half - 0.35), side * (half - 0.08))
        mesh.box(TAIL_LAMP, (body.back - 0.02, body.back), lamp, (0.45, 0.58))


def add_doors(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle) -> None:
    body, cabin = model_spec.blocks[:2]
    foot, head = glasshouse(cabin, style)
    waist, top, half = foot[0, 2], head[0, 2], body.width / 2
    for number, (x, y, z) in enumerate(model_spec.seats[:DOORS]):
        side, option = -1.0 if y < 0 else 1.0, LID_OPTIONS[number]
        back, front = x - 0.25, x + (0.8 if number < 2 else 0.56)
        sill = max(body.bottom + 0.1, z - 0.3)
        hinge = Pivot(front, side * half, 0, LIDS[number], JointMotion.SWIVEL)
        door = replace(PAINT, joints=(hinge,), option=option)
        skin = (side * (half - 0.09), side * (half + 0.012))
        mesh.box(replace(_DARK, option=option), (back, front), skin, (sill, waist + 0.01))
        mesh.box(door, (back, front), (side * (half - 0.03), side * (half + 0.025)), (sill, waist))
        roof = side * head[2, 1]
        frame = [(back, side * half, waist), (back, roof, top), (front - 0.45, roof, top)]
        for start, end in zip(frame, [*frame[1:], (front, side * half, waist)], strict=True):
            mesh.strut(door, start, end, 0.05)
        for edge in (back, front):
            seam = (side * (half - 0.02), side * (half + 0.003))
            mesh.box(TRIM, (edge - 0.006, edge + 0.006), seam, (sill + 0.3, body.top - 0.1))


def add_trunk(mesh: MeshBuilder, model_spec: ModelSpec, style: BodyStyle) -> None:
    body, cabin, last = model_spec.blocks[0], model_spec.blocks[1], model_spec.blocks[-1]
    foot, head = glasshouse(cabin, style)
    # The lid's section, from its hinge to its lip, and the part that each stretch is made of.
    if style.panelled:
        half, x = last.width / 2 - 0.12, last.back - 0.02
        section = [(x, last.top - 0.08), (x, last.bottom - 0.05)]
        parts = [PAINT if last is cabin else PANEL]
    elif foot[0, 0] - body.back < _SHORTEST_DECK:
        half = head[2, 1]
        section = [(head[0, 0] - 0.04, cabin.top - 0.04), (foot[0, 0] - 0.03, foot[0, 2] + 0.02)]
        section.append((body.back - 0.03, body.top - 0.35))
        parts = [GLASS, PAINT]
    else:
        half, lip = body.width / 2 - 0.2, body.top - style.tail_drop
        section = [(foot[0, 0], body.top + 0.01), (body.back + 0.08, lip + 0.01)]
        section.append((body.back - 0.02, lip - 0.06))
        parts = [PAINT, PAINT]
    hinge, option = Pivot(section[0][0], 0, section[0][1], LIDS[-1]), LID_OPTIONS[-1]
    for part, (x0, z0), (x1, z1) in zip(parts, section, section[1:], strict=False):
        right, left = either_side(half)
        opening = np.array([(x0, right, z0), (x0, left, z0), (x1, left, z1), (x1, right, z1)])
        outward = np.array([z1 - z0, 0, x0 - x1]) / np.hypot(x1 - x0, z1 - z0)
        mesh.face(replace(_DARK, option=option), opening)
        lid = replace(part, joints=(hinge,), option=option)
        mesh.solid(lid, [opening + 0.004 * outward, opening + 0.04 * outward])


def _tyre_width(radius: float) -> float:
    return min(TYRE_WIDTH, 1.3 * radius)


def outer_face(model_spec: ModelSpec) -> float:
    return max(model_spec.track + _tyre_width(model_spec.wheel_radius), model_spec.width + 0.02) / 2


def wheel_places(model_spec: ModelSpec) -> np.ndarray:
    """Return the x and y of four wheels. A trailer's two count as the rear pair, and come twice."""
    y = outer_face(model_spec) - _tyre_width(model_spec.wheel_radius) / 2
    return np.array(
        [(x, side * y) for x in (model_spec.axles[0], model_spec.axles[-1]) for side in (1, -1)]
    )


def add_wheels(near: MeshBuilder, far: MeshBuilder, model_spec: ModelSpec) -> None:
    radius = model_spec.wheel_radius
    for number, (x, y) in enumerate(wheel_places(model_spec)):
        if number >= 4 - 2 * len(model_spec.axles):
            _wheel(near, radius, x, y, number)
    for axle in model_spec.axles:
        length = (axle - radius * 0.9, axle + radius * 0.9)
        far.box(
            MeshPart(palette.RUBBER), length, either_side(outer_face(model_spec)), (0, radius * 1.7)
        )


def _wheel(mesh: MeshBuilder, radius: float, axle: float, y: float, number: int) -> None:
    side, middle, width = np.sign(y), (axle, y, radius), _tyre_width(radius)
    joints = (
        Pivot(*middle, WHEEL_SPIN),
        Pivot(*middle, STEERING if number < 2 else 0, JointMotion.SWIVEL),
        Pivot(angle=SPRINGS[number], motion=JointMotion.LIFT),
    )
    rubber = MeshPart(palette.RUBBER, joints=joints)

    def disc(size: float, out: float, sides: int = 14) -> np.ndarray:
        x, down, z = circle(size * radius, out + width / 2, sides).T
        return np.column_stack([axle + x, y + side * z, radius - side * down])

    tyre = [disc(1, -width), disc(1, -0.03), disc(0.88, 0)]
    mesh.solid(replace(rubber, option=-(1 << number)), tyre)
    # A flat tyre is squashed at the bottom, and so does not turn with its rim.
    for ring in tyre:
        squashed = ring[:, 2] < 1.7 * FLAT_SAG * radius
        ring[squashed, :2] += (ring[squashed, :2] - (axle, y)) * 0.35
        ring[:, 2] = np.maximum(ring[:, 2], FLAT_SAG * radius)
    mesh.solid(replace(rubber, joints=joints[1:], option=1 << number), tyre)

    mesh.solid(replace(rubber, colour=palette.STEEL), [disc(0.64, -0.1), disc(0.62, 0.012)])
    # The gaps between the spokes are what shows that a wheel is turning.
    hub, rim = disc(0.2, 0.016, 10), disc(0.55, 0.016, 10)
    for i in range(0, 10, 2):
        mesh.face(rubber, [(hub[i] + hub[i + 1]) / 2, rim[i], rim[i + 1]])
