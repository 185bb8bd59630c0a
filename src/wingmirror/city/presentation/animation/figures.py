"""Animates people and dogs: walking, jumping, getting in and out, aiming, and lying down.

Each figure's joint angles are a weighted sum of a few key poses.
"""

import math
from collections.abc import Sequence

import numpy as np

from wingmirror.city.presentation import palette
from wingmirror.city.presentation.models import figures
from wingmirror.city.presentation.models.figures import (
    ELBOWS,
    HIPS,
    INWARD,
    KNEES,
    SHOULDERS,
    SPARE,
)
from wingmirror.city.rules.combat.weapons import WEAPONS
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.people.citizen import Role
from wingmirror.city.rules.people.person import OUTFITS, Stance
from wingmirror.engine import Kind
from wingmirror.viewer.render.instancing import (
    FIRST_ANGLE,
    JOINTS,
    OPTIONS,
    POSITION,
    ROTATION,
    tint_columns,
)
from wingmirror.viewer.render.models import ANGLES, TINTS
from wingmirror.viewer.render.posing import PoseBatch, pick, smoothstep
from wingmirror.viewer.render.rotations import compose

Pairs = dict[tuple[int, int], tuple[float, float]]


def _pose(pairs: Pairs) -> np.ndarray:
    """Return a key pose, given the left and right angles of some pairs of joints."""
    pose = np.zeros(ANGLES)
    for joints, values in pairs.items():
        pose[list(joints)] = values
    return pose


# The walk cycle blends these four poses, scaled by effort. Their weights are 1, the sine of the
# phase, and the positive and the negative half of its cosine.
_STRIDE = np.array(
    [
        _pose({HIPS: (-0.2, -0.2), KNEES: (0.25, 0.25), ELBOWS: (-1.2, -1.2)}),
        _pose({HIPS: (1, -1), SHOULDERS: (-0.9, 0.9)}) + (np.arange(ANGLES) == SPARE),
        # A knee bends most while its leg is on the way forward.
        _pose({KNEES: (0, 1.5)}),
        _pose({KNEES: (1.5, 0)}),
    ]
)
# The legs are nearly straight, to stay above a low car's floor, and the hands are at the wheel.
_SEATED = _pose(
    {HIPS: (-1.75, -1.75), KNEES: (0.2, 0.2), SHOULDERS: (-0.8, -0.8), ELBOWS: (-0.8, -0.8)}
)
_DUCKING = _pose({HIPS: (-0.7, -0.4), KNEES: (1.2, 0.9)})
_JUMPING = _pose(
    {HIPS: (-0.9, 0.1), KNEES: (1.2, 0.8), SHOULDERS: (0.6, -0.9), ELBOWS: (-0.9, -0.9)}
)
_SPRAWLED = _pose({HIPS: (-0.35, 0), KNEES: (0.7, 0), SHOULDERS: (-2.9, 0), ELBOWS: (0, -0.3)})
_WORKING = _pose({SHOULDERS: (-0.5, -0.5), ELBOWS: (-0.7, -0.7), INWARD: (-0.4, 0.4)})
_FIDDLING = _pose({ELBOWS: (1, -1)})
_POSES = np.array([*_STRIDE, _JUMPING, _SEATED, _DUCKING, _SPRAWLED])
# Radians below the level at which each is held before it is aimed.
_GUN_LOWERED, _LAUNCHER_LOWERED = 1.1, -0.15

# The animation slots are blend weights: seated, down, in the air, aiming, and the effort of the
# stride. Each takes this many seconds to go from 0 to 1.
_SLOTS, _SECONDS = slice(0, 5), np.array([0.42, 0.25, 0.15, 0.12, 0.25])
OFF_ITS_FEET = slice(0, 3)
# Which of those blend weights each stance allows.
_BY_STANCE = np.array(
    [
        (
            stance in (Stance.BOARDING, Stance.SEATED),
            stance >= Stance.DOWN,
            *[stance is Stance.STANDING] * 3,
        )
        for stance in Stance
    ],
    float,
)
_GHOST, _CONTACT = np.tile((*palette.GHOST, 0), TINTS), Role.CONTACT.value
_SUIT = palette.RUBBER
# A dog takes this many strides to a person's one.
_DOG_CADENCE = 1.8
# Metres from the position of a figure that is lying down to the middle of its body.
_LYING_DROP = 0.17
# Only a jump or a fall moves a figure up or down this fast (m/s).
_AIRBORNE_SPEED = 2.5
_LOOKS = np.array(
    [
        0,
        figures.LONG_HAIR,
        figures.CAP,
        0,
        figures.LONG_HAIR | figures.RUCKSACK,
        0,
        figures.RUCKSACK,
    ]
)


class FigurePoser:
    def __init__(self, kinds: Sequence[Kind]) -> None:
        # These arrays are indexed by kind.
        is_dog = np.array([kind.name == "dog" for kind in kinds])
        self.heights = np.array([kind.stand_height for kind in kinds])
        self._cadences = np.where(is_dog, _DOG_CADENCE, 1)
        # A person falls on their back, and a dog on its side.
        self._falls = np.where(is_dog[:, None], (1, 0, 0), (0, -1, 0)) * (math.pi / 4)
        self._tints = np.array(
            [_tints(figures.DOG_COLOURS if dog else figures.PERSON_COLOURS) for dog in is_dog]
        )
        self._looks = pick(_LOOKS, np.arange(OUTFITS))

    def pose(self, batch: PoseBatch) -> None:
        rows, outfits = batch.rows, batch.field("outfit").astype(np.intp)
        tints = self._tints[batch.kinds, outfits]
        if (ghosts := batch.field("ghost") > 0).any():
            tints[ghosts] += (_GHOST - tints[ghosts]) * (0.65 + 0.2 * math.sin(batch.seconds * 9))
        rows[:, JOINTS.stop :] = tints
        rows[:, OPTIONS] = self._looks[outfits]

        shares = _blend_weights(batch)
        self._move(batch, shares)
        if (contacts := batch.field("role") == _CONTACT).any():
            # A contact's suit and hat are in no outfit, so no player can be their double.
            rows[contacts, OPTIONS] = figures.MARKER
            rows[contacts, tint_columns(1)] = rows[contacts, tint_columns(2)] = _SUIT
            rows[contacts, FIRST_ANGLE + SPARE] = batch.seconds * 2 % math.tau
        busy = batch.field("task") > 0
        if (weapons := batch.field("weapon")).any():
            has_hands_free = ~(busy | shares[:, :2].any(axis=1))
            _hold_weapons(batch, weapons * has_hands_free, shares[:, 3])
        if busy.any():
            rows[busy, JOINTS] = _WORKING + 0.15 * math.sin(batch.seconds * 9) * _FIDDLING

    def _move(self, batch: PoseBatch, shares: np.ndarray) -> None:
        """Set the joint angles and the lean of the body, from the blend weights."""
        rows, (ahead, aside, _), cadences = (
            batch.rows,
            batch.displacements.T,
            self._cadences[batch.kinds],
        )
        seated, down, jumping, aiming, effort = shares.T
        # The cycle advances by the distance gone, so that feet do not skate.
        gone = np.copysign(np.hypot(ahead, aside), ahead + 0.5 * np.abs(aside))
        phases = batch.advance_phase(
            gone * cadences * math.tau / figures.stride_length(batch.speeds)
        )
        sine, cosine = np.sin(phases), np.cos(phases)
        ducking, upright = 4 * seated * (1 - seated), (1 - seated) * (1 - down)
        stride = effort * upright * (1 - jumping)
        lifts = stride * np.maximum(cosine, 0), stride * np.maximum(-cosine, 0)
        weights = stride, stride * sine, *lifts, jumping * upright, seated, ducking, down
        rows[:, JOINTS] = np.array(weights).T @ _POSES

        turns = np.empty((len(rows), 4))
        turns[:, :3] = down[:, None] * self._falls[batch.kinds]
        turns[:, 1] += 0.08 * stride * stride * (1 - aiming) + 0.3 * ducking
        turns[:, :3] = np.sin(turns[:, :3])
        turns[:, 3] = np.sqrt(1 - turns[:, 0] ** 2 - turns[:, 1] ** 2)
        rows[:, ROTATION] = compose(rows[:, ROTATION], turns)
        # The body dips when the legs are apart, so that the feet stay on the ground.
        drop = figures.SEATED_DROP * seated + _LYING_DROP * down + 0.15 * ducking
        rows[:, POSITION.stop - 1] -= drop + 0.07 * stride * sine * sine / cadences


def _tints(colours: Sequence[np.ndarray]) -> np.ndarray:
    """Return the tint columns of an instance row, for each outfit."""
    tints = np.zeros((OUTFITS, TINTS, 4))
    for number, table in enumerate(colours):
        tints[:, number, :3] = pick(table, np.arange(OUTFITS))
    return tints.reshape(OUTFITS, -1)


def _blend_weights(batch: PoseBatch) -> np.ndarray:
    """Return each figure's blend weights: seated, down, in the air, aiming, and stride effort."""
    stances = batch.field("stance").astype(np.intp)
    goals = _BY_STANCE[stances]
    ahead, _, up = np.abs(batch.displacements.T)
    # At the top of a jump it hardly rises or falls, but it is still in the air.
    in_the_air = np.where(
        batch.slots[:, 2] > 0.5, up > 0.05 * batch.dt, up > _AIRBORNE_SPEED * batch.dt + 0.3 * ahead
    )
    goals[:, 2] *= in_the_air
    goals[:, 3] *= batch.field("aiming")
    goals[:, 4] *= np.interp(batch.speeds, (0.1, 1.4, 6.0), (0, 0.45, 0.8))
    return smoothstep(batch.approach(_SLOTS, goals, _SECONDS))


def _hold_weapons(batch: PoseBatch, weapons: np.ndarray, aiming: np.ndarray) -> None:
    """Show each figure's weapon. One that is held up tilts, with the arms, to where it is aimed."""
    has_gun, has_launcher = weapons == Item.GUN, weapons == Item.LAUNCHER
    # A weapon recoils just after it fires, which is when the most cooldown is left.
    longest = np.where(has_gun, WEAPONS.gun_ticks, WEAPONS.launcher_ticks)
    kick = np.maximum(batch.field("cooldown") / longest - 0.6, 0)
    # A shot from the hip snaps the arms up at once.
    aiming[kick > 0] = batch.slots[kick > 0, 3] = 1
    gun = np.where(aiming > 0, figures.RAISED_GUN, figures.GUN)
    batch.rows[:, OPTIONS] += gun * has_gun + figures.LAUNCHER * has_launcher
    lowered = np.where(has_gun, _GUN_LOWERED, _LAUNCHER_LOWERED)
    tilts = lowered - (lowered + batch.field("aim_pitch") + 0.6 * kick) * aiming
    armed = has_gun | has_launcher
    batch.rows[armed, FIRST_ANGLE + SPARE] = tilts[armed]
