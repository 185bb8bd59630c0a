"""What a node's name says about it, by the conventions of Godot's and Unreal's importers."""

import re
from typing import Literal, NamedTuple

_GODOT = re.compile(r"[-_$](colonly|convcolonly|convcol|col|nocol|noimp)$", re.IGNORECASE)
_UNREAL = re.compile(r"(?:UCX|UBX|USP|UCP)_(.+?)(?:_\d\d)?", re.DOTALL)


class Role(NamedTuple):
    is_drawn: bool = True
    collider: Literal["mesh", "hull"] | None = "mesh"
    # For a node that only collides, the name of the drawn one whose place it takes in collisions.
    replaces: str | None = None


IGNORED = Role(False, None)
SCENERY = Role(True, None)


def role_of(name: str, parent: Role) -> Role:
    """Return a node's role. Children of what is ignored or scenery are too, unless marked."""
    if parent == IGNORED:
        return IGNORED
    stem, number = split_number(name.strip())
    if unreal := _UNREAL.fullmatch(stem):
        return Role(False, "hull", unreal[1] + number)
    godot = _GODOT.search(stem)
    if godot is None:
        return SCENERY if parent == SCENERY else Role()
    plain = stem[: godot.start()] + number
    roles = {
        "col": Role(),
        "convcol": Role(True, "hull"),
        "colonly": Role(False, "mesh", plain),
        "convcolonly": Role(False, "hull", plain),
        "nocol": SCENERY,
        "noimp": IGNORED,
    }
    return roles[godot[1].lower()]


def split_number(name: str) -> tuple[str, str]:
    """Return a name without the number that Blender gives to a copy, and that ending."""
    stem, dot, number = name.rpartition(".")
    return (stem, dot + number) if dot and number.isdecimal() else (name, "")
