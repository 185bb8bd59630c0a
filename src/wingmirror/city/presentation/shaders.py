"""The city's own fragment shaders, and the constants that they share with Python."""

from enum import IntEnum
from functools import cache
from importlib.resources import files

from panda3d.core import Shader

from wingmirror.city.presentation import palette
from wingmirror.viewer.render.shaders import custom_program

# The rough size of a window bay and a storey, in metres. A facade fits a whole number of each.
WINDOW_BAY, STOREY = 3.0, 3.3
# A street front repeats after this many bays: a door, and then a shop.
SHOP_BAYS = 4


class BuildingStyle(IntEnum):
    """The style in which `facade.frag` paints a building."""

    HOUSE = 0
    FLATS = 1
    OFFICE = 2
    TOWER = 3
    SHED = 4
    STORE = 5
    CHURCH = 6
    STATION = 7
    CIVIC = 8
    # It has no windows: a canopy, a post or a plinth.
    PLAIN = 9


class WallMaterial(IntEnum):
    """The texture that `facade.frag` gives to a wall."""

    PLASTER = 0
    BRICK = 1
    STONE = 2
    CONCRETE = 3
    WOOD = 4
    METAL = 5


class WallFront(IntEnum):
    """What one wall of a building has at ground level."""

    WINDOWS = 0
    DOORS = 1
    # The building has real doors, so it gets no painted ones that could be mistaken for them.
    BLANK = 2
    # In a level with signs, only a wall with one has shop windows, and no name is made up.
    SIGNED = 3
    ENTRANCES = 4


_CONSTANTS = {
    "CELL": f"vec2({WINDOW_BAY}, {STOREY})",
    "SHOP_BAYS": float(SHOP_BAYS),
    "ACCENT_COUNT": len(palette.ACCENTS),
    "ACCENTS": f"vec3[]({', '.join(f'vec3{tuple(c)}' for c in palette.ACCENTS.tolist())})",
    **{name: f"vec3{getattr(palette, name)}" for name in ("GLASS", "STUCCO", "DADO")},
    **{each.name: each.value for each in (*BuildingStyle, *WallFront, *WallMaterial)},
}


@cache
def scenery_program(fragment: str) -> Shader:
    """Return the program that draws static meshes with the fragment shader of this name."""
    return custom_program("static", fragment_source(fragment), _CONSTANTS)


def fragment_source(name: str) -> str:
    return (files("wingmirror.city.presentation") / "glsl" / f"{name}.frag").read_text("utf-8")
