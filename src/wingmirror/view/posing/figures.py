"""Poses people and dogs: walking, jumping, getting in and out, aiming, and lying down."""

import math
from collections.abc import Sequence

import numpy as np

from wingmirror.game.citizens import Role
from wingmirror.game.items import Item
from wingmirror.game.people import Stance
from wingmirror.game.weapons import WEAPONS
from wingmirror.view import palette
from wingmirror.view.batches import FIRST_ANGLE, JOINTS, OPTIONS, POSITION, ROTATION, tint
from wingmirror.view.models import figures
from wingmirror.view.models.figures import ELBOWS, HIPS, INWARD, KNEES, SHOULDERS, SPARE
from wingmirror.view.models.model import ANGLES
from wingmirror.view.posing.group import Group, eased, pick
from wingmirror.view.turning import then

Pairs = dict[tuple[int, int], tuple[float, float]]


def _pose(pairs: Pairs) -> np.ndarray:
    pose = np.zeros(ANGLES)
    for joints, values in pairs.items():
        pose[list(joints)] = values
    return pose


# A stride is these four, weighed by effort: as it is, and by the sine and each half of the cosine.
_STRIDE = np.array(
    [
        _pose({HIPS: (-0.2, -0.2), KNEES: (0.25, 0.25), ELBOWS: (-1.2, -1.2)}),
        _pose({HIPS: (1, -1), SHOULDERS: (-0.9, 0.9)}) + (np.arange(ANGLES) == SPARE),
        # A knee bends most while its leg is on the way forward.
        _pose({KNEES: (0, 1.5)}),
        _pose({KNEES: (1.5, 0)}),
    ]
)
# Legs nearly straight, to stay above a low car's floor, and hands at the wheel.
_SEATED = _pose(
    {HIPS: (-1.75, -1.75), KNEES: (0.2, 0.2), SHOULDERS: (-0.8, -0.8), ELBOWS: (-0.8, -0.8)}
)
_DUCKING = _pose({HIPS: (-0.7, -0.4), KNEES: (1.2, 0.9)})
_JUMPING = _pose(
    {HIPS: (-0.9, 0.1), KNEES: (1.2, 0.8), SHOULDERS: (0.6, -0.9), ELBOWS: (-0.9, -0.9)}
)
_SPRAWLED = _pose({HIPS: (-0.35, 0), KNEES: (0.7, 0), SHOULDERS: (-2.9, 0), ELBOWS: (0, -0.3)})
_AIMING = _pose({SHOULDERS: (-1.3, -1.57), ELBOWS: (-0.4, 0), INWARD: (-0.72, 0.12)})
_SHOULDERING = _pose({SHOULDERS: (-1.2, -0.9), ELBOWS: (-0.7, -1.5), INWARD: (-0.8, 0.1)})
_WORKING = _pose({SHOULDERS: (-0.5, -0.5), ELBOWS: (-0.7, -0.7), INWARD: (-0.4, 0.4)})
_FIDDLING = _pose({ELBOWS: (1, -1)})
_ARMS = slice(SHOULDERS[0], INWARD[1] + 1)

# The slots, and the seconds that each takes: seated, down, in the air, aiming, and its effort.
_SLOTS, _SECONDS = slice(0, 5), np.array([0.42, 0.25, 0.15, 0.12, 0.25])
# A dog takes this many strides to a person's one.
_DOG_CADENCE = 1.8
# From the position of a figure that is down to the middle of its body.
_LYING_DROP = 0.17
# m/s, upward or downward, that only a jump or a fall gives.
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


def pose_people(group: Group) -> None:
    outfits = _dress(group, figures.PERSON_COLOURS)
    seated, aiming = _move(group, 1.0, (0, -1, 0))
    rows, weapons = group.rows, group.field("weapon") * (seated[:, 0] == 0)
    has_gun, has_launcher = weapons == Item.GUN, weapons == Item.LAUNCHER
    is_contact = group.field("role") == Role.CONTACT
    rows[:, OPTIONS] = pick(_LOOKS, outfits) + figures.MARKER * is_contact
    rows[:, FIRST_ANGLE + SPARE] = group.seconds * 2 % math.tau
    joints = rows[:, JOINTS]
    if weapons.any():
        rows[:, OPTIONS] += figures.GUN * has_gun + figures.LAUNCHER * has_launcher
        # A weapon kicks as it fires, which is when its cooldown is longest.
        kick = np.maximum(
            group.field("cooldown") / np.where(has_gun, WEAPONS.gun_ticks, WEAPONS.launcher_ticks)
            - 0.6,
            0,
        )
        raised = group.field("aim_pitch") + 0.6 * kick
        arms = np.where(has_gun[:, None], _AIMING, _SHOULDERING)
        arms[:, SHOULDERS] -= raised[:, None] * aiming
        held = np.maximum(aiming * has_gun[:, None], has_launcher[:, None])
        joints[:, _ARMS] += (arms - joints)[:, _ARMS] * held
        joints[has_launcher, SPARE] = (-0.35 + (0.35 - raised) * aiming[:, 0])[has_launcher]
    if (busy := group.field("task") > 0).any():
        joints[busy] = _WORKING + 0.15 * math.sin(group.seconds * 9) * _FIDDLING


def pose_dogs(group: Group) -> None:
    _dress(group, figures.DOG_COLOURS)
    _move(group, _DOG_CADENCE, (1, 0, 0))


def _dress(group: Group, colours: Sequence[np.ndarray]) -> np.ndarray:
    outfits = group.field("outfit")
    pallor = (group.field("ghost")[:, None] != 0) * (0.65 + 0.2 * math.sin(group.seconds * 9))
    for number, table in enumerate(colours, start=1):
        colour = pick(table, outfits)
        group.rows[:, tint(number)] = colour + (palette.GHOST - colour) * pallor
    return outfits


def _move(
    group: Group, cadence: float, falls_about: tuple[int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Sets the joints, and the lean of the body. Returns how far each is seated, and aiming."""
    rows, stances, (ahead, aside, up) = group.rows, group.field("stance"), group.steps.T
    standing = stances == Stance.STANDING
    # In the top of a jump it hardly rises or falls, but it is still in the air.
    tucked = group.slots[:, 2] > 0.5
    airborne = np.abs(up) > np.where(tucked, 0.05, _AIRBORNE_SPEED) * group.dt + 1e-4
    airborne &= np.abs(up) > np.where(tucked, 0.0, 0.3) * np.abs(ahead)
    goals = np.column_stack(
        [
            (stances == Stance.BOARDING) | (stances == Stance.SEATED),
            stances >= Stance.DOWN,
            standing & airborne,
            standing & (group.field("aiming") > 0),
            standing * np.interp(group.speeds, (0.1, 1.4, 6.0), (0, 0.42, 0.9)),
        ]
    )
    shares = group.approach(_SLOTS, goals, _SECONDS)
    effort = shares[:, 4]
    seated, down, jumping, aiming = eased(shares[:, :4]).T[..., None]

    # The cycle advances by the distance gone, so that feet do not skate.
    gone = np.copysign(np.hypot(ahead, aside), ahead + 0.5 * np.abs(aside))
    phases = group.turn(gone * (math.tau * cadence) / figures.stride_length(group.speeds))
    sine, cosine = np.sin(phases), np.cos(phases)
    weights = np.column_stack(
        [np.ones(len(rows)), sine, np.maximum(cosine, 0), np.maximum(-cosine, 0)]
    )
    joints = effort[:, None] * (weights @ _STRIDE)
    joints += (_JUMPING - joints) * jumping
    ducking = 4 * seated * (1 - seated)
    joints += (_SEATED - joints) * seated + _DUCKING * ducking
    joints += (_SPRAWLED - joints) * down
    rows[:, JOINTS] = joints

    lean = 0.16 * effort * effort * (1 - aiming[:, 0]) + 0.6 * ducking[:, 0]
    halves = (down * falls_about) * (math.pi / 4)
    halves[:, 1] += lean / 2
    turns = np.sin(halves)
    turns = np.column_stack([turns, np.sqrt(1 - (turns * turns).sum(axis=1))])
    rows[:, ROTATION] = then(rows[:, ROTATION], turns)
    # Legs that are apart are shorter.
    drop = figures.SEATED_DROP * seated + _LYING_DROP * down + 0.15 * ducking
    rows[:, POSITION.stop - 1] -= drop[:, 0] + 0.07 / cadence * effort * sine * sine
    return seated, aiming
