"""People and dogs: their models, and the angles of their joints in each pose."""

from dataclasses import replace

import numpy as np

from wingmirror.view import palette
from wingmirror.view.models.model import (
    ANGLES,
    SWIVEL,
    Design,
    Hinge,
    Model,
    Part,
    either_side,
    rectangle,
)

# Each pair is left, then right. A dog's legs use the hips, in diagonal pairs.
_HIPS, _KNEES, _SHOULDERS = (1, 2), (3, 4), (5, 6)

# In the order of their tints.
PERSON_COLOURS = (palette.SHIRTS, palette.TROUSERS, palette.SKINS, palette.HAIRS)
DOG_COLOURS = (palette.COATS, palette.SHIRTS)

# Legs nearly straight, to stay above a low car's floor, and hands at the wheel.
SEATED_ANGLES = (0, -1.75, -1.75, 0.2, 0.2, -1.25, -1.25, 0)
SEATED_DROP = 0.1


def person_design() -> Design:
    shirt, trousers, skin, hair = (Part(tint=tint) for tint in (1, 2, 3, 4))
    model = Model()

    def trunk(part: Part, *levels: tuple[float, float, float]) -> None:
        model.solid(part, [_rounded(deep, wide, z) for deep, wide, z in levels])

    trunk(trousers, (0.11, 0.18, 0.84), (0.11, 0.175, 0.98))
    trunk(shirt, (0.12, 0.185, 0.96), (0.13, 0.21, 1.34), (0.1, 0.21, 1.46), (0.06, 0.09, 1.5))
    trunk(skin, (0.05, 0.05, 1.48), (0.05, 0.05, 1.55))
    trunk(skin, (0.085, 0.075, 1.53), (0.11, 0.1, 1.6), (0.11, 0.1, 1.74))
    trunk(hair, (0.12, 0.11, 1.72), (0.12, 0.11, 1.77), (0.08, 0.075, 1.8))
    model.box(hair, (-0.125, -0.02), either_side(0.108), (1.59, 1.73))
    model.box(skin, (0.1, 0.135), either_side(0.016), (1.62, 1.66))

    for i, side in enumerate((1, -1)):
        model.box(Part(palette.RUBBER), (0.1, 0.113), (side * 0.03, side * 0.058), (1.66, 1.69))

        hip, knee = Hinge(z=0.9, angle=_HIPS[i]), Hinge(z=0.48, angle=_KNEES[i])
        shin = replace(trousers, hinge=knee, parent=hip)
        _limb(model, replace(trousers, hinge=hip), side * 0.095, (0.45, 0.07), (0.92, 0.087))
        _limb(model, shin, side * 0.095, (0.08, 0.055), (0.5, 0.069))
        shoe = replace(shin, colour=palette.PANEL, tint=0)
        model.box(shoe, (-0.07, 0.17), (side * 0.035, side * 0.155), (0, 0.085))

        shoulder = Hinge(z=1.41, angle=_SHOULDERS[i])
        _limb(model, replace(shirt, hinge=shoulder), side * 0.255, (1.14, 0.053), (1.45, 0.058))
        forearm = replace(skin, hinge=shoulder)
        model.strut(forearm, (0, side * 0.255, 1.17), (0.1, side * 0.255, 0.85), 0.08)
    return Design(0.9, model)


def _rounded(deep: float, wide: float, z: float) -> np.ndarray:
    """A level rectangle of these half sizes, with its corners cut off."""
    cut = 0.35 * min(deep, wide)
    front = [(deep - cut, -wide), (deep, cut - wide), (deep, wide - cut), (deep - cut, wide)]
    return np.array([(x, y, z) for x, y in front] + [(-x, -y, z) for x, y in front])


def _limb(model: Model, part: Part, y: float, *levels: tuple[float, float]) -> None:
    model.solid(part, [rectangle(either_side(r), (y - r, y + r), z) for z, r in levels])


def dog_design() -> Design:
    coat, collar, dark = Part(tint=1), Part(tint=2), Part(palette.RUBBER)
    shaded = replace(coat, colour=(0.45, 0.42, 0.4))
    model = Model()
    sections = ((-0.34, 0.07, 0.33, 0.46), (-0.25, 0.1, 0.3, 0.49), (0.16, 0.115, 0.24, 0.5))
    model.solid(
        coat,
        [
            np.array([(x, -half, low), (x, half, low), (x, half, high), (x, -half, high)])
            for x, half, low, high in (*sections, (0.3, 0.08, 0.31, 0.48))
        ],
    )
    model.strut(coat, (0.2, 0, 0.42), (0.35, 0, 0.56), 0.13)
    model.strut(collar, (0.27, 0, 0.485), (0.295, 0, 0.508), 0.155)
    model.box(coat, (0.29, 0.46), either_side(0.08), (0.5, 0.65))
    model.box(coat, (0.46, 0.57), either_side(0.045), (0.5, 0.575))
    model.box(dark, (0.56, 0.585), either_side(0.025), (0.545, 0.582))
    tail = replace(coat, hinge=Hinge(x=-0.32, angle=SWIVEL))
    model.strut(tail, (-0.31, 0, 0.44), (-0.5, 0, 0.61), 0.045)
    for i, side in enumerate((1, -1)):
        model.box(shaded, (0.3, 0.38), (side * 0.075, side * 0.105), (0.53, 0.66))
        model.box(dark, (0.45, 0.464), (side * 0.03, side * 0.06), (0.595, 0.62))
        for x, angle in ((0.2, _HIPS[i]), (-0.25, _HIPS[1 - i])):
            leg = replace(coat, hinge=Hinge(x, 0, 0.36, angle))
            across = (side * 0.045, side * 0.11)
            rings = [rectangle((x - r, x + r), across, z) for z, r in ((0, 0.028), (0.38, 0.05))]
            model.solid(leg, rings)
            model.box(leg, (x, x + 0.07), across, (0, 0.04))
    return Design(0.45, model)


def stride_length(speeds: np.ndarray) -> np.ndarray:
    """How far a person goes in one cycle of both legs."""
    lengths: np.ndarray = 1.1 + 0.3 * speeds
    return lengths


def gait_angles(phases: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """The joints (n, ANGLES) of figures that are `phases` radians into their strides."""
    effort = np.interp(speeds, (0.1, 1.4, 6.0), (0, 0.45, 0.9))
    swing, lift = effort * np.sin(phases), effort * np.cos(phases)
    angles = np.zeros((len(phases), ANGLES), np.float32)
    for i, side in enumerate((1, -1)):
        angles[:, _HIPS[i]] = side * swing - 0.15 * effort
        # A knee bends most while its leg is on the way forward.
        angles[:, _KNEES[i]] = 1.5 * np.maximum(-side * lift, 0) + 0.25 * effort
        angles[:, _SHOULDERS[i]] = -side * swing
    angles[:, SWIVEL] = swing
    return angles
