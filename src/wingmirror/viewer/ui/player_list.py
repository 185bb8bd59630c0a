"""The players' names, and the list of them that is shown while its key is held."""

import math
from collections.abc import Mapping, Sequence

from wingmirror.engine import Client, Entity, Profile, World
from wingmirror.viewer.plugins import PlayerScores
from wingmirror.viewer.ui.menu import MenuColumn, MenuItem, Page

# The list has at most these rows and columns, which fit in the smallest window.
_ROWS, _COLUMNS = 8, 3


def names_of(world: World) -> Mapping[int, str]:
    """Return each player's name, by the id of their character, however far away that is."""
    return {each.character_key[0]: each.name for each in world.profiles if each.character_key}


def by_name(names: Mapping[int, str]) -> list[tuple[int, str]]:
    return sorted(names.items(), key=lambda pair: pair[1].casefold())


def players_page(client: Client, scores: PlayerScores | None = None) -> Page:
    headings, known = scores or ((), {})

    def numbers(player: Profile) -> Sequence[int]:
        return known.get(player.character_key[0], ()) if player.character_key else ()

    def rank(player: Profile) -> tuple[str, int, str]:
        return player.team or "", -sum(numbers(player)[:1]), player.name.casefold()

    players = shown = sorted(client.world.profiles, key=rank)
    if len(players) > (most := _ROWS * _COLUMNS):
        # The player's own row takes the last place, if it would be cut off.
        own = client.world.get(client.character)
        last = [each for each in players[most - 2 :] if own and each.character is own]
        shown = players[: most - 2] + (last or [players[most - 2]])
    rows = []
    for each in shown:
        parts = each.team, _where(client, each.character), " / ".join(map(str, numbers(each)))
        rows.append(MenuItem(each.name, value="   ".join(filter(None, parts))))
    if len(shown) < len(players):
        rows.append(MenuItem(f"and {len(players) - len(shown)} more"))
    starts, heading = range(0, len(rows), _ROWS), " / ".join(headings).capitalize()
    columns = tuple(MenuColumn(tuple(rows[start : start + _ROWS]), heading) for start in starts)
    title = f"{len(players)} player{'s' * (len(players) != 1)}"
    width = 100 + (340 if heading else 240) * len(columns)
    return Page(title, columns, width=width, variant="table")


def _where(client: Client, other: Entity | None) -> str:
    if other is None or (own := client.world.get(client.character)) is None:
        return "far away"
    if other is own:
        return "you"
    return f"{round(math.dist(own.position, other.position) / 10) * 10} m"
