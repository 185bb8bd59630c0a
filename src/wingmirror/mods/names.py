"""The names by which mods, and players' commands, refer to models, paints and items."""

from collections.abc import Iterable
from typing import get_args

from wingmirror.city.rules.items.bags import Item
from wingmirror.level.format import VehicleKind
from wingmirror.mods.callbacks import RefusalError

MODELS: tuple[str, ...] = get_args(VehicleKind)
# These name the city's paints, in the order of their numbers.
PAINTS = (
    *("red", "blue", "white", "black", "yellow", "green", "silver", "orange"),
    *("navy", "maroon", "teal", "grey", "beige", "purple", "lime", "sky"),
)
ITEMS = {item.name.lower(): item for item in Item if item}


def one_of(name: object, names: Iterable[str], what: str) -> str:
    """Return a name as it is listed. A player may have typed it, so a wrong one is a refusal."""
    listed = str(name).lower().replace(" ", "_")
    if listed not in names:
        raise RefusalError(f"There is no {what} '{name!s:.30}'. Choose: {', '.join(names)}.")
    return listed
