"""The colours of the city's scenery and models, written as sRGB and held as linear light."""

import numpy as np

from wingmirror.viewer.render.colours import from_hex


def _table(codes: str) -> np.ndarray:
    return np.array([from_hex(code) for code in codes.split()], np.float32)


GRASS = from_hex("87a558")
LAWN = from_hex("76a253")
SAND = from_hex("cdbd94")
TARMAC = from_hex("64696e")
LOT = from_hex("707478")
PAVING = from_hex("c4bbae")
KERB = from_hex("dcd8cf")
CONCRETE = from_hex("b9b2a6")
WHITE_LINE = from_hex("e9e7df")
YELLOW_LINE = from_hex("eec04a")
WATER = from_hex("1f86a0")
ROOF = from_hex("8b8884")
STUCCO = from_hex("f1e9d9")
FACADES = _table("ead8b4 cf7a58 e3b567 efe6d5 9dbcc4 b85f4b e2a493 9db69a d9c7ad c9925f")
TOWER_WALLS = _table("e8e2d6 c5cdd3 d8c3a5 8ea3b5 b9836a")
SHED_WALLS = _table("7f9fb3 c9c5b8 a9b79e c08a66")
STONES = _table("e6dfd0 d8ccb4 c9c2b6 e3d2a8")
BRICKS = _table("a85a42 96503f b9704e")
TILES = _table("b85c3e a24b3a 5d6470 c4754a")
# These colour doors, shutters, signs and awnings.
ACCENTS = _table("c8453a 2f7f6f 2f5f9e e0a232 7a3b5c 36424f d96f35")
SLATE = from_hex("5d6470")
BALLAST = from_hex("948c82")
SLEEPER = from_hex("5f5248")
HEDGE = from_hex("4c7d42")
BRONZE = from_hex("3f5a52")
BARK = from_hex("6b4f3a")
LEAVES = _table("5f9c43 7db04a 4c8a48 9ab947 6aa647 d9a23c 55954f 86ad45")
PLASTER = from_hex("e4ded0")
DADO = from_hex("5f8c94")
FLOOR = from_hex("a39d94")
RUBBER = from_hex("26272b")
TRIM = from_hex("34363c")
STEEL = from_hex("c3c7cc")
GLASS = from_hex("27394a")
UPHOLSTERY = from_hex("6b6259")
PANEL = from_hex("eceae4")
HEADLAMP = from_hex("fff4d6")
TAIL_LAMP = from_hex("b3261e")
BRAKE_LAMP = (2.2, 0.06, 0.04)
TIMBER = from_hex("b08a5c")
IRON = from_hex("3f4d4c")
BIN = from_hex("3c7355")
HAZARD = from_hex("f0752d")
RED = from_hex("cf3a30")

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
GHOST = from_hex("dcecf5")
GUNMETAL = from_hex("3a3e45")
OLIVE = from_hex("5d6b3c")
BRASS = from_hex("d9ae45")
DOOR = from_hex("2f6fa8")
SCREEN = (0.1, 0.85, 0.7)
MARKER = (1.0, 0.62, 0.03)
GO_LAMP = (0.08, 1.0, 0.2)
AMBER_LAMP = (1.0, 0.45, 0.02)
STOP_LAMP = (1.0, 0.03, 0.02)
SHADOW = from_hex("141827")
SKID = from_hex("18181c")
# A container's colour is indexed by what it is stocked with.
CHESTS = _table("3d8f63 c8453a 5d6b3c e0a232 2f6fa8 b08a5c")
TRACER = (2.0, 1.3, 0.3)
