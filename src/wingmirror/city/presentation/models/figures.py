"""The models of people and dogs."""

from dataclasses import replace

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.vectors import Vec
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

# The numbers of the joint angles. Each pair is left, then right. A dog's legs use the hips, in
# diagonal pairs.
HIPS, KNEES, SHOULDERS, ELBOWS, INWARD = (1, 2), (3, 4), (5, 6), (7, 8), (9, 10)
# This angle is a dog's tail, a marker's spin, or the tilt of a raised weapon and its arms.
SPARE = 11
# The option bits, each of which shows an optional part.
LONG_HAIR, CAP, RUCKSACK, MARKER, GUN, LAUNCHER, RAISED_GUN = (1 << bit for bit in range(7))
# These two come with arms of their own, in place of those that swing.
_HELD_UP = LAUNCHER | RAISED_GUN

# The tables from which an outfit's colours are picked, in the order of the tints.
PERSON_COLOURS = (palette.SHIRTS, palette.TROUSERS, palette.SKINS, palette.HAIRS)
DOG_COLOURS = (palette.COATS, palette.SHIRTS)
SEATED_DROP = 0.1
# A pistol's slide, muzzle and grip: each a colour, and its extent ahead of the hand, to either side
# and above the hand. It is larger than life, to be seen from behind its owner.
_PISTOL = (
    (palette.GUNMETAL, (-0.06, 0.27), 0.036, (0.06, 0.15)),
    (palette.STEEL, (-0.03, 0.3), 0.026, (0.035, 0.115)),
    (palette.GUNMETAL, (-0.045, 0.035), 0.028, (-0.09, 0.06)),
)
_TILT = (Pivot(z=1.43, angle=SPARE),)


def person_model() -> Model:
    shirt, trousers, skin, hair = (MeshPart(tint=tint) for tint in (1, 2, 3, 4))
    mesh = MeshBuilder()

    def trunk(part: MeshPart, *levels: tuple[float, float, float]) -> None:
        mesh.solid(part, [_rounded(deep, wide, z) for deep, wide, z in levels])

    trunk(trousers, (0.11, 0.18, 0.84), (0.11, 0.175, 0.98))
    trunk(shirt, (0.12, 0.185, 0.96), (0.13, 0.21, 1.34), (0.1, 0.21, 1.46), (0.06, 0.09, 1.5))
    trunk(skin, (0.05, 0.05, 1.48), (0.05, 0.05, 1.55))
    trunk(skin, (0.085, 0.075, 1.53), (0.11, 0.1, 1.6), (0.11, 0.1, 1.74))
    trunk(hair, (0.12, 0.11, 1.72), (0.12, 0.11, 1.77), (0.08, 0.075, 1.8))
    mesh.box(hair, (-0.125, -0.02), either_side(0.108), (1.59, 1.73))
    mesh.box(skin, (0.1, 0.135), either_side(0.016), (1.62, 1.66))

    for i, side in enumerate((1, -1)):
        mesh.box(MeshPart(palette.RUBBER), (0.1, 0.113), (side * 0.03, side * 0.058), (1.66, 1.69))

        hip, knee = Pivot(z=0.9, angle=HIPS[i]), Pivot(z=0.48, angle=KNEES[i])
        shin = replace(trousers, joints=(knee, hip))
        _limb(mesh, replace(trousers, joints=(hip,)), side * 0.095, (0.45, 0.07), (0.92, 0.087))
        _limb(mesh, shin, side * 0.095, (0.08, 0.055), (0.5, 0.069))
        shoe = replace(shin, colour=palette.PANEL, tint=0)
        mesh.box(shoe, (-0.07, 0.17), (side * 0.035, side * 0.155), (0, 0.085))

        y = side * 0.255
        arm = (
            Pivot(z=1.41, angle=SHOULDERS[i]),
            Pivot(y=y, angle=INWARD[i], motion=JointMotion.SWIVEL),
        )
        forearm = (Pivot(z=1.15, angle=ELBOWS[i]), *arm)
        _limb(mesh, replace(shirt, joints=arm, option=-_HELD_UP), y, (1.12, 0.05), (1.45, 0.06))
        _limb(mesh, replace(skin, joints=forearm, option=-_HELD_UP), y, (0.83, 0.04), (1.17, 0.042))

    # The loop ended on the right arm, so a gun that is not raised hangs in that hand.
    for colour, (back, front), half, (low, high) in _PISTOL:
        gun = MeshPart(colour, Finish.GLOSS, joints=forearm, option=GUN)
        mesh.box(gun, (low, high), (y - half, y + half), (0.85 - front, 0.85 - back))
    _raised_gun(mesh)
    _launcher(mesh)

    mesh.box(replace(hair, option=LONG_HAIR), (-0.15, 0.02), either_side(0.122), (1.42, 1.75))
    cap = replace(shirt, option=CAP)
    trunk(cap, (0.128, 0.118, 1.73), (0.124, 0.114, 1.79), (0.08, 0.075, 1.81))
    mesh.box(cap, (0.1, 0.22), either_side(0.085), (1.73, 1.75))
    mesh.box(replace(trousers, option=RUCKSACK), (-0.26, -0.11), either_side(0.14), (1.04, 1.42))
    # Only a contact wears a hat and a tie.
    hat = replace(shirt, option=MARKER)
    for levels in (((0.21, 1.735), (0.2, 1.755)), ((0.135, 1.755), (0.11, 1.88))):
        mesh.solid(hat, [circle(radius, z, 8) for radius, z in levels])
    tie = MeshPart(palette.MARKER, option=MARKER)
    mesh.box(tie, (0.1, 0.14), either_side(0.03), (1.12, 1.44))
    spin = (Pivot(angle=SPARE, motion=JointMotion.SWIVEL),)
    for part, rings in (
        (MeshPart(palette.MARKER, Finish.LAMP), [circle(0, 2.1, 4), circle(0.2, 2.5, 4)]),
        (MeshPart(palette.HEADLAMP, Finish.LAMP), [circle(0.2, 2.5, 4), circle(0, 2.66, 4)]),
    ):
        mesh.tube(replace(part, joints=spin, option=MARKER), rings)
    return Model(0.9, mesh, _distant_person())


def _holding_arms(mesh: MeshBuilder, option: int, *arms: tuple[Vec, Vec]) -> None:
    """Add the left and the right arm, each given its elbow and its hand.

    The elbows stick out, since an arm that points away from the camera is seen as a stub.
    """
    sleeve, skin = (MeshPart(tint=tint, joints=_TILT, option=option) for tint in (1, 3))
    for side, (elbow, hand) in zip((1, -1), arms, strict=True):
        mesh.strut(sleeve, (-0.02, side * 0.2, 1.43), elbow, 0.11)
        mesh.strut(skin, elbow, hand, 0.082)
        mesh.box(skin, *((at - 0.05, at + 0.05) for at in hand))


def _raised_gun(mesh: MeshBuilder) -> None:
    x, y, z = hand = (0.46, -0.24, 1.46)
    left, right = ((0.22, 0.2, 1.26), (x - 0.01, y + 0.06, z - 0.04)), ((0.18, -0.45, 1.27), hand)
    _holding_arms(mesh, RAISED_GUN, left, right)
    for colour, (back, front), half, (low, high) in _PISTOL:
        part = MeshPart(colour, Finish.GLOSS, joints=_TILT, option=RAISED_GUN)
        mesh.box(part, (x + back, x + front), (y - half, y + half), (z + low, z + high))


def _launcher(mesh: MeshBuilder) -> None:
    """Add a launcher that rests on the right shoulder, with a hand on each of its grips."""
    y, z = -0.25, 1.54
    left, right = ((0.2, 0.1, 1.2), (0.27, y, 1.37)), ((0.18, -0.4, 1.13), (0.48, y - 0.04, 1.39))
    _holding_arms(mesh, LAUNCHER, left, right)
    tube = MeshPart(palette.OLIVE, joints=_TILT, option=LAUNCHER)
    dark = replace(tube, colour=palette.GUNMETAL)
    for _, (x, _, _) in (left, right):
        mesh.box(dark, (x - 0.03, x + 0.03), (y - 0.025, y + 0.025), (1.28, z))
    for part, profile in (
        (tube, ((-0.3, 0.075), (0.64, 0.075))),
        (dark, ((-0.34, 0.05), (-0.42, 0.08), (-0.42, 0.095), (-0.29, 0.079))),
        (dark, ((0.62, 0.093), (0.74, 0.093))),
    ):
        rings = [circle(radius, x, 8)[:, (2, 0, 1)] for x, radius in profile]
        mesh.solid(part, [np.add(ring, (0, y, z)) for ring in rings])


def _distant_person() -> MeshBuilder:
    mesh = MeshBuilder()
    mesh.box(MeshPart(tint=1), either_side(0.12), either_side(0.26), (0.92, 1.48))
    mesh.box(MeshPart(tint=3), either_side(0.11), either_side(0.1), (1.48, 1.78))
    for hip, y in zip(HIPS, (0.095, -0.095), strict=True):
        _limb(
            mesh, MeshPart(tint=2, joints=(Pivot(z=0.9, angle=hip),)), y, (0, 0.06), (0.92, 0.087)
        )
    marker = MeshPart(palette.MARKER, Finish.LAMP, option=MARKER)
    mesh.tube(marker, [circle(0, 2.1, 4), circle(0.4, 2.9, 4), circle(0, 3.2, 4)])
    return mesh


def _rounded(deep: float, wide: float, z: float) -> np.ndarray:
    """Return a horizontal rectangle with these half sizes, with its corners cut off."""
    cut = 0.35 * min(deep, wide)
    front = [(deep - cut, -wide), (deep, cut - wide), (deep, wide - cut), (deep - cut, wide)]
    return np.array([(x, y, z) for x, y in front] + [(-x, -y, z) for x, y in front])


def _limb(mesh: MeshBuilder, part: MeshPart, y: float, *levels: tuple[float, float]) -> None:
    mesh.solid(part, [rectangle(either_side(r), (y - r, y + r), z) for z, r in levels])


def dog_model() -> Model:
    coat, collar, dark = MeshPart(tint=1), MeshPart(tint=2), MeshPart(palette.RUBBER)
    shaded = replace(coat, colour=(0.45, 0.42, 0.4))
    mesh = MeshBuilder()
    sections = ((-0.34, 0.07, 0.33, 0.46), (-0.25, 0.1, 0.3, 0.49), (0.16, 0.115, 0.24, 0.5))
    mesh.solid(
        coat,
        [
            np.array([(x, -half, low), (x, half, low), (x, half, high), (x, -half, high)])
            for x, half, low, high in (*sections, (0.3, 0.08, 0.31, 0.48))
        ],
    )
    mesh.strut(coat, (0.2, 0, 0.42), (0.35, 0, 0.56), 0.13)
    mesh.strut(collar, (0.27, 0, 0.485), (0.295, 0, 0.508), 0.155)
    mesh.box(coat, (0.29, 0.46), either_side(0.08), (0.5, 0.65))
    mesh.box(coat, (0.46, 0.57), either_side(0.045), (0.5, 0.575))
    mesh.box(dark, (0.56, 0.585), either_side(0.025), (0.545, 0.582))
    tail = replace(coat, joints=(Pivot(x=-0.32, angle=SPARE, motion=JointMotion.SWIVEL),))
    mesh.strut(tail, (-0.31, 0, 0.44), (-0.5, 0, 0.61), 0.045)
    for i, side in enumerate((1, -1)):
        mesh.box(shaded, (0.3, 0.38), (side * 0.075, side * 0.105), (0.53, 0.66))
        mesh.box(dark, (0.45, 0.464), (side * 0.03, side * 0.06), (0.595, 0.62))
        for x, angle in ((0.2, HIPS[i]), (-0.25, HIPS[1 - i])):
            leg = replace(coat, joints=(Pivot(x, 0, 0.36, angle),))
            across = (side * 0.045, side * 0.11)
            rings = [rectangle((x - r, x + r), across, z) for z, r in ((0, 0.028), (0.38, 0.05))]
            mesh.solid(leg, rings)
            mesh.box(leg, (x, x + 0.07), across, (0, 0.04))
    return Model(0.45, mesh)


def stride_length(speeds: np.ndarray) -> np.ndarray:
    """Return the metres that a person covers in one cycle of both legs, at each speed."""
    lengths: np.ndarray = 1.1 + 0.3 * speeds
    return lengths
