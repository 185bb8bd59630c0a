"""What mods are showing on a client, as plain values for a test to compare."""

from dataclasses import dataclass

from wingmirror.chat import ChatState
from wingmirror.city.rules.modding import screen
from wingmirror.city.rules.modding.inbox import Pick
from wingmirror.engine.client.client import Client
from wingmirror.errors import WingmirrorError


@dataclass(frozen=True, slots=True)
class ScreenContents:
    """What a player can read at one moment. `Player.screen` returns it."""

    # The chat log, oldest first, and the large texts.
    chat: list[str]
    texts: list[str]
    # The text of each objective and the rows of each table, by title.
    objectives: dict[str, str]
    tables: dict[str, list[tuple[str, ...]]]
    # The place of each marker, by label, and the points of the routes.
    markers: dict[str, tuple[float, float]]
    route: list[tuple[float, float]]
    # The title and the options of the open menu, and the commands in the game's menu, by label.
    menu: str | None
    options: list[str]
    shortcuts: dict[str, str]


def read_screen(client: Client) -> ScreenContents:
    shown, lines = client.world.part(screen.Screen), client.world.part(ChatState).lines
    return ScreenContents(
        chat=[f"{speaker}: {text}" if speaker else text for speaker, text in lines],
        texts=[each.text for each in shown.every(screen.ShowText)],
        objectives={each.title: each.text for each in shown.every(screen.ShowObjective)},
        tables={each.title: shown.rows(each) for each in shown.every(screen.ShowTable)},
        markers={each.label: each.at for each in shown.every(screen.ShowMarker)},
        route=[point for each in shown.every(screen.ShowRoute) for point in each.points],
        menu=shown.menu.title if shown.menu else None,
        options=shown.options(shown.menu) if shown.menu else [],
        shortcuts={each.label: each.command for each in shown.every(screen.ShowShortcut)},
    )


def choose(client: Client, start: str) -> None:
    """Take the first option of a client's open menu that starts with some text."""
    shown = client.world.part(screen.Screen)
    if (menu := shown.menu) is None:
        raise WingmirrorError("no menu is open: run the match until it has arrived")
    options = shown.options(menu)
    for index, option in enumerate(options):
        if option.startswith(start):
            client.request(Pick(menu.slot, index))
            return
    raise WingmirrorError(f"no option starts with {start!r}: choose from {', '.join(options)}")
