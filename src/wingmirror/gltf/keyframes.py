"""Samples an animation's keyframes at an even rate, so that playing it is one look-up a frame."""

from collections.abc import Sequence

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.gltf.scene import Track
from wingmirror.gltf.transforms import ROTATION

# Frames a second, unless a long animation of many nodes would then have more rows than this.
_RATE, _MOST_ROWS = 60, 500_000


def length_of(tracks: Sequence[Track]) -> float:
    """Return the seconds from an animation's first keyframe to its last."""
    last = max((float(track.times[-1]) for track in tracks), default=0.0)
    return last - _start_of(tracks)


def _start_of(tracks: Sequence[Track]) -> float:
    # Blender's first frame is not at 0, and holding it until then would be a hitch in each loop.
    return min((float(track.times[0]) for track in tracks), default=0.0)


def frames_of(tracks: Sequence[Track], rest: Floats, slots: Ints) -> Floats:
    """Return two or more copies of the `rest` pose, from start to end, with the tracks applied.

    `slots` has the row of the pose for each node.
    """
    length = length_of(tracks)
    count = 1 + max(min(round(length * _RATE), _MOST_ROWS // max(len(rest), len(tracks))), 1)
    times = _start_of(tracks) + np.linspace(0, length, count)
    frames = np.tile(rest, (count, 1, 1))
    for track in tracks:
        frames[:, slots[track.node], track.columns] = _values_at(track, times)
    # A quaternion and its negative are one rotation. Each takes the sign nearer to the one before.
    turns = frames[..., ROTATION]
    turns[1:] *= np.copysign(1, (turns[1:] * turns[:-1]).sum(axis=2, keepdims=True)).cumprod(axis=0)
    return frames


def _values_at(track: Track, times: Floats) -> Floats:
    keys, values = track.times.astype(float), track.values.astype(float)
    first = np.maximum(np.searchsorted(keys, times, "right") - 1, 0)
    second = np.minimum(first + 1, len(keys) - 1)
    spans = (keys[second] - keys[first])[:, None]
    t = ((times - keys[first])[:, None] / np.maximum(spans, 1e-9)).clip(0, 1)
    result: Floats
    if track.interpolation == "STEP":
        result = values[first]
    elif track.interpolation == "CUBICSPLINE":
        arriving, points, leaving = values[0::3], values[1::3], values[2::3]
        result = points[first] + t * t * (3 - 2 * t) * (points[second] - points[first])
        result += spans * t * (t - 1) * ((t - 1) * leaving[first] + t * arriving[second])
    elif track.columns == ROTATION:
        a, b = values[first], values[second]
        cosines = (a * b).sum(axis=1, keepdims=True)
        angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)), 1e-4)
        result = np.sin((1 - t) * angles) * a + np.copysign(np.sin(t * angles), cosines) * b
        result /= np.sin(angles)
    else:
        result = values[first] + t * (values[second] - values[first])
    return result


def blended(pose: Floats, other: Floats, share: float) -> Floats:
    """Return a pose that is `share` of the way to another, with each node turning the short way."""
    near = other.copy()
    dots = (pose[:, ROTATION] * other[:, ROTATION]).sum(axis=1, keepdims=True)
    near[:, ROTATION] *= np.copysign(1, dots)
    return pose + share * (near - pose)
