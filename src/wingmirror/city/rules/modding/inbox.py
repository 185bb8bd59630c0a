"""The inbox in which players' chat commands and menu choices wait for the mods."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wingmirror import chat
from wingmirror.engine import Entity, World

# Nobody empties the inbox while a recording is verified, so it forgets all but this many.
_MOST_WAITING = 4096


@dataclass(frozen=True, slots=True)
class Pick:
    """A request to take an option of the menu in a slot, or with None to close that menu."""

    slot: int
    option: int | None = None


class Inbox:
    """The server's `World.fixture` of what players have asked of the mods. No rule reads it."""

    def __init__(self, world: World) -> None:
        # On a server that runs no mods it stays shut, and a line that starts with "/" is chat.
        self.is_open = False
        self.waiting: deque[tuple[Entity, str | Pick]] = deque(maxlen=_MOST_WAITING)


def _say_or_command(world: World, character: Entity, request: chat.Say) -> None:
    inbox = world.fixture(Inbox)
    if inbox.is_open and (line := request.text.lstrip()).startswith("/"):
        inbox.waiting.append((character, line))
    else:
        chat.say(world, character, request)


def _pick(world: World, character: Entity, request: Pick) -> None:
    if (inbox := world.fixture(Inbox)).is_open:
        inbox.waiting.append((character, request))


REQUESTS: dict[type, Callable[[World, Any, Any], None]] = {chat.Say: _say_or_command, Pick: _pick}
