"""Reads the states of many Rapier bodies into one array, with one call for each body.

Rapier's bindings take eight calls to give a body's 13 numbers, and one to serialise the body. So
the numbers are picked out of its bytes. They must be the same to the last bit, and how the bytes
are laid out is not documented. It is therefore tried on some samples, and if it should ever
change, bodies are read one at a time.
"""

from functools import cache

import numpy as np
import rapier3d as rapier

from wingmirror.columns import Floats

# Which float32s of a serialised body are its position, rotation, velocity and spin.
_STATE_WORDS = np.array([10, 11, 12, 6, 7, 8, 9, 24, 25, 26, 27, 28, 29])
_WORDS = 30
_HEAD = np.dtype((bytes, 4 * _WORDS))
_SAMPLES = 64


def states_in(serialised: list[bytes]) -> Floats:
    """Return a row of 13 numbers for each of some results of `RigidBody.to_bytes`."""
    words = np.array(serialised, _HEAD).view("<f4").reshape(-1, _WORDS)
    columns = words.T[_STATE_WORDS]
    # The bindings normalise each rotation that they hand out, and add its squares in this order.
    x, y, z, w = np.square(columns[3:7])
    columns[3:7] /= np.sqrt((x + z) + (y + w))
    states: Floats = columns.T.astype(float, order="C")
    return states


@cache
def is_layout_known() -> bool:
    """Return whether `states_in` gives just what the installed Rapier's getters do."""
    bodies = [
        rapier.RigidBody.dynamic()
        .translation((1, 2, 3))
        .rotation((0.1 * sample, 0.2, 0.3))
        .linvel((4, 5, 6))
        .angvel((7, 8, 9))
        .build()
        for sample in range(_SAMPLES)
    ]
    states = [[*b.translation, *b.rotation.to_tuple(), *b.linvel, *b.angvel] for b in bodies]
    return bool(states_in([body.to_bytes() for body in bodies]).tolist() == states)
