"""The page of help, which follows from a game's bindings and the player's own buttons."""

import re
from collections.abc import Iterator

from wingmirror.chat import Say
from wingmirror.engine import Game
from wingmirror.presentation import Action, Aim, Axis, Chase, FirstPerson, Move, Presentation
from wingmirror.presentation.bindings import STICKS, actions_in
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.ui.menu import Callback, MenuColumn, MenuItem, Page


def help_page(game: Game, presentation: Presentation, keys: KeyNames, close: Callback) -> Page:
    actions = presentation.actions_for(game)
    rows = list(_rows(game, presentation, keys))
    own = ("chat",) * (Say in game.requests) + ("players", "netcode")
    rows += [MenuItem(actions[name].label, keys=(key,)) for name in own if (key := keys.of(name))]
    rows.append(MenuItem("Menu", keys=(keys.either("Esc", "Start"),)))

    def button(match: re.Match[str]) -> str:
        return keys.of(match[1]) or actions[match[1]].label if match[1] in actions else match[0]

    half = (len(rows) + 1) // 2
    return Page(
        "How to play",
        (MenuColumn(tuple(rows[:half])), MenuColumn(tuple(rows[half:]))),
        re.sub(r"\{(\w+)\}", button, presentation.help),
        (MenuItem("Play", close),),
        width=640,
        variant="table",
    )


def _rows(game: Game, presentation: Presentation, keys: KeyNames) -> Iterator[MenuItem]:
    """Yield the rows for moving, then for looking, and then for each action that is left."""
    bindings = list(presentation.bindings_for(game).values())
    listed: set[Action] = set()
    for binding in bindings:
        ways = list(actions_in(binding))
        if isinstance(binding, Move):
            caps = tuple(filter(None, (keys.of(each.name) for each in ways)))
            yield MenuItem(binding.label, keys=("Left stick",) if keys.on_pad else caps)
            listed.update(ways)
        elif isinstance(binding, Axis) and binding.stick and keys.on_pad:
            label = binding.label or f"{binding.more.label}, {binding.less.label.lower()}"
            yield MenuItem(label, keys=STICKS[binding.stick])
    looks = isinstance(presentation.camera, Chase | FirstPerson)
    if looks or any(isinstance(each, Aim) for each in bindings):
        yield MenuItem("Look" if looks else "Aim", keys=(keys.either("Mouse", "Right stick"),))
    bound = (action for binding in bindings for action in actions_in(binding))
    for action in dict.fromkeys((*bound, *presentation.actions)):
        if action not in listed and (key := keys.of(action.name)):
            yield MenuItem(action.label, keys=(key,))
