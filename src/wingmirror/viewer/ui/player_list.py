"""The players' names, and the list of them that is shown while its key is held."""

import math
from collections.abc import Mapping

from wingmirror.engine import Client, Entity, World
from wingmirror.viewer.ui.menu import MenuColumn, MenuItem, Page

# The list has at most these rows and columns, which fit in the smallest window.
_ROWS, _COLUMNS = 9, 3


def names_of(world: World) -> Mapping[int, str]:
    """Return each player's name, by the id of their character, however far away that is."""
    return {each.character_key[0]: each.name for each in world.profiles if each.character_key}


def by_name(names: Mapping[int, str]) -> list[tuple[int, str]]:
    return sorted(names.items(), key=lambda pair: pair[1].casefold())


def players_page(client: Client) -> Page:
    players = sorted(
        client.world.profiles, key=lambda each: (each.team or "", each.name.casefold())
    )
    rows = [
        MenuItem(each.name, value=f"{each.team or ''}  {_where(client, each.character)}".strip())
        for each in players
    ]
    if len(rows) > (most := _ROWS * _COLUMNS):
        rows[most - 1 :] = [MenuItem(f"and {len(rows) - most + 1} more")]
    starts = range(0, len(rows), _ROWS)
    columns = tuple(MenuColumn(tuple(rows[start : start + _ROWS])) for start in starts)
    title = f"{len(players)} player{'s' * (len(players) != 1)}"
    return Page(title, columns, width=100 + 240 * len(columns), variant="table")


def _where(client: Client, other: Entity | None) -> str:
    if other is None or (own := client.world.get(client.character)) is None:
        return "far away"
    if other is own:
        return "you"
    return f"{round(math.dist(own.position, other.position) / 10) * 10} m"
