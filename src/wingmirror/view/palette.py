"""Every colour in the picture. They are written as sRGB and held as linear light."""

from collections.abc import Iterable

import numpy as np

Colour = tuple[float, float, float]


def from_srgb(shares: Iterable[float]) -> Colour:
    red, green, blue = (max(share, 0) ** 2.2 for share in shares)
    return red, green, blue


def _linear(code: str) -> Colour:
    return from_srgb(byte / 255 for byte in bytes.fromhex(code))


def _table(codes: str) -> np.ndarray:
    return np.array([_linear(code) for code in codes.split()], np.float32)


HORIZON = _linear("d9e4ea")
ZENITH = _linear("5b9bd9")
SUNLIGHT = (1.05, 0.93, 0.72)
SKYLIGHT = (0.29, 0.36, 0.50)
BOUNCE = (0.34, 0.31, 0.28)

GRASS = _linear("8aa563")
LAWN = _linear("7da560")
SAND = _linear("cdbd94")
TARMAC = _linear("585b62")
LOT = _linear("696b70")
PAVING = _linear("c2bcb0")
KERB = _linear("dcd8cf")
CONCRETE = _linear("b3aea4")
WHITE_LINE = _linear("e9e7df")
YELLOW_LINE = _linear("e8bd4c")
WATER = _linear("2c7d96")
ROOF = _linear("84817e")
FACADES = _table("e6d7bb c9795b d9b47e ece6da a9b8bd b8604e d8a595 93a79a c7c2b8 7f93a8")

WHITE = (1.0, 1.0, 1.0)
RUBBER = _linear("26272b")
TRIM = _linear("34363c")
STEEL = _linear("c3c7cc")
GLASS = _linear("27394a")
UPHOLSTERY = _linear("6b6259")
PANEL = _linear("eceae4")
HEADLAMP = _linear("fff4d6")
TAIL_LAMP = _linear("b3261e")
BRAKE_LAMP = (2.2, 0.06, 0.04)
TIMBER = _linear("b08a5c")
IRON = _linear("3f4d4c")
BIN = _linear("3c7355")
HAZARD = _linear("f0752d")
RED = _linear("cf3a30")

PAINTS = _table(
    "d23b32 2f6fc4 eeede8 2d3037 f0bd3a 3d8f63 b4b9bf e67e30"
    " 24406e 7d2637 58b5b8 6f757d dccba4 7a5aa6 9dbb4a 8fb8de"
)
SHIRTS = _table(
    "e8622c 2f7fd0 f2efe6 d63c48 f2c744 3d9c6c 8a5fb8 33384a"
    " e58fae 4cbcc0 9c6b43 b9d05a 7f8c9b 962f4a 2c5a8c f0a860"
)
TROUSERS = _table("2f4266 30323a 8d7b5c 4c6a94 55594f")
SKINS = _table("eec19e b57d55 7c4f35 dba87e f3d2b8 96623f 5e3c2a")
HAIRS = _table("3a2a20 1e1b1c a8763a 5a3a24 c9c4bc 8c4226")
COATS = _table("b9824a 3a3330 e6dcc8 7a5236 d1a35e 8b8a88")
GHOST = _linear("dcecf5")
