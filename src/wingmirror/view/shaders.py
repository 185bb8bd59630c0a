"""Builds the GLSL programs in `glsl/`, with the constants that they share with Python."""

import math
from importlib.resources import files

from panda3d.core import Shader

from wingmirror.view import palette
from wingmirror.view.models.model import SWIVEL, Finish

# Nothing is seen beyond SIGHT. Vehicles have seats and see-through glass within DETAIL_RANGE.
SIGHT = 600.0
DETAIL_RANGE = 55.0
# The side of the square, facing the sun, that the shadow map covers.
SHADOW_SPAN = 170.0

_SUN_HEADING, _SUN_ELEVATION = math.radians(222), math.radians(40)
TO_SUN = (
    math.cos(_SUN_HEADING) * math.cos(_SUN_ELEVATION),
    math.sin(_SUN_HEADING) * math.cos(_SUN_ELEVATION),
    math.sin(_SUN_ELEVATION),
)

_CONSTANTS = {
    "SIGHT": SIGHT,
    "DETAIL_RANGE": DETAIL_RANGE,
    "SHADOW_SPAN": SHADOW_SPAN,
    "SWIVEL": SWIVEL,
    "GLOSS": Finish.GLOSS.value,
    "LAMP": Finish.LAMP.value,
    "TO_SUN": f"vec3{TO_SUN}",
    "HORIZON": f"vec3{palette.HORIZON}",
    "ZENITH": f"vec3{palette.ZENITH}",
    "SUNLIGHT": f"vec3{palette.SUNLIGHT}",
    "SKYLIGHT": f"vec3{palette.SKYLIGHT}",
    "BOUNCE": f"vec3{palette.BOUNCE}",
    "GLASS": f"vec3{palette.GLASS}",
}


def program(vertex: str, fragment: str) -> Shader:
    header = "#version 150\n" + "".join(f"#define {k} {v}\n" for k, v in _CONSTANTS.items())
    return Shader.make(
        Shader.SL_GLSL,
        header + _source(f"{vertex}.vert"),
        header + _source("light.glsl") + _source(f"{fragment}.frag"),
    )


def _source(name: str) -> str:
    return (files("wingmirror.view") / "glsl" / name).read_text(encoding="utf-8")
