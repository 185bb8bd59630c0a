"""The players' names, and the list of them that is shown while its key is held."""

import math
from collections.abc import Mapping

from wingmirror.chat import ChatState
from wingmirror.engine import Client, World
from wingmirror.viewer.ui.menu import MenuColumn, MenuItem, Page

# The list has at most these rows and columns, which fit in the smallest window.
_ROWS, _COLUMNS = 9, 3


def names_of(world: World) -> Mapping[int, str]:
    """Return each player's name, by the id of their character."""
    return world.part(ChatState).names


def by_name(names: Mapping[int, str]) -> list[tuple[int, str]]:
    return sorted(names.items(), key=lambda pair: pair[1].casefold())


def players_page(client: Client) -> Page:
    names = names_of(client.world)
    rows = [MenuItem(name, value=_where(client, number)) for number, name in by_name(names)]
    if len(rows) > (most := _ROWS * _COLUMNS):
        rows[most - 1 :] = [MenuItem(f"and {len(rows) - most + 1} more")]
    starts = range(0, len(rows), _ROWS)
    columns = tuple(MenuColumn(tuple(rows[start : start + _ROWS])) for start in starts)
    title = f"{len(names)} player{'s' * (len(names) != 1)}"
    return Page(title, columns, width=100 + 240 * len(columns), variant="table")


def _where(client: Client, character: int) -> str:
    own, other = client.world.get(client.character), client.world.get(character)
    if character == client.character:
        return "you"
    if own is None or other is None:
        return "far away"
    return f"{round(math.dist(own.position, other.position) / 10) * 10} m"
