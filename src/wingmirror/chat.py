"""Chat for any game, with a roll of the players who take part. `with_chat` adds it to a `Game`.

The server holds the names and enforces the rate limits. A client stores what it receives in
`ChatState`.
"""

import unicodedata
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wingmirror.engine import DT, Entity, Game, World
from wingmirror.token_bucket import TokenBucket

__all__ = ["ChatState", "Say", "with_chat"]


@dataclass(frozen=True, slots=True)
class ChatSettings:
    # A message fills at most two lines on the screen, and its UTF-8 bytes fit into one event.
    most_characters: int = 120
    most_bytes: int = 340
    # A player may send `burst` messages at once, and then one every `pause` seconds.
    burst: int = 4
    pause: float = 2.0
    # The whole server allows `server_burst` bytes of chat at once, and then `server_rate` a second.
    # On a poor link more chat would delay the game's own events.
    server_burst: int = 3000
    server_rate: int = 600
    # A client keeps this many lines of chat.
    lines_kept: int = 50


CHAT = ChatSettings()


@dataclass(frozen=True, slots=True)
class Say:
    """A request to send a chat message to everyone."""

    text: str


@dataclass(frozen=True, slots=True)
class RollCall:
    """An event that replaces a client's player list, with the names by their characters' ids."""

    names: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Present:
    """An event that adds a player to the list, as they join or are given a new character."""

    character: int
    name: str


@dataclass(frozen=True, slots=True)
class Absent:
    """An event that removes a player from the list.

    If `left` is false, the player is still connected and is being given a new character.
    """

    character: int
    left: bool


@dataclass(frozen=True, slots=True)
class Said:
    """An event with a player's chat message."""

    character: int
    text: str


@dataclass(frozen=True, slots=True)
class Declined:
    """An event that tells a player why a request of theirs was refused."""

    why: str


def printable(text: str) -> str:
    """Return text as one line, without characters that a terminal or a renderer would act on."""
    kept, marks = [], 0
    for character in text:
        category = unicodedata.category(character)
        # No script stacks more than four marks on a letter. More would tower over other lines.
        marks = marks + 1 if category in ("Mn", "Me") else 0
        if category in ("Cc", "Zl", "Zp"):
            kept.append(" ")
        # Joiners are invisible, but Persian and Indic words need them.
        elif marks <= 4 and (category not in ("Cf", "Cs") or character in "\u200c\u200d"):
            kept.append(character)
    return "".join(kept)


def fits_in_chat(text: str) -> bool:
    """Return whether a text is short enough for one chat message."""
    return len(text) <= CHAT.most_characters and len(text.encode()) <= CHAT.most_bytes


@dataclass(slots=True)
class _Member:
    name: str
    messages: TokenBucket


class _Roster:
    """The server's `World.part` with each player's name and rate limits."""

    def __init__(self, world: World) -> None:
        self.members: dict[Entity, _Member] = {}
        self.chat = TokenBucket(CHAT.server_rate, CHAT.server_burst)


def joined(world: World, character: Entity, name: str) -> None:
    """Announce a new player to the others, and send them the player list."""
    members = world.part(_Roster).members
    for lost in [each for each in members if world.players.get(each.id) is not each]:
        del members[lost]
        world.send(Absent(lost.id, left=False))
    world.send(Present(character.id, name), to=list(members))
    members[character] = _Member(name, TokenBucket(1 / CHAT.pause, CHAT.burst))
    resumed(world, character)


def resumed(world: World, character: Entity) -> None:
    """Send the whole player list to one player."""
    names = {each.id: member.name for each, member in world.part(_Roster).members.items()}
    world.send(RollCall(names), to=character)


def leave(world: World, character: Entity) -> None:
    world.part(_Roster).members.pop(character, None)
    world.send(Absent(character.id, left=True))


def say(world: World, character: Entity, request: Say) -> None:
    """Pass a player's message on to everyone, or tell the player why not."""
    roster, text = world.part(_Roster), " ".join(printable(request.text).split())
    if not text:
        return
    if not fits_in_chat(text):
        why = f"That is too long: say it in {CHAT.most_characters} characters."
    elif not roster.members[character].messages.take(world.tick * DT):
        why = "You are chatting too fast: wait a moment."
    elif not roster.chat.take(world.tick * DT, len(text.encode()) + 20):
        why = "The chat is too busy: try again in a moment."
    else:
        world.send(Said(character.id, text))
        return
    world.send(Declined(why), to=character)


class ChatLine(NamedTuple):
    """One line of chat. `speaker` is empty when the game itself speaks."""

    speaker: str
    text: str


class ChatState:
    """A client's `World.part` with the players' names, by character id, and the chat log."""

    def __init__(self, world: World) -> None:
        self.names: dict[int, str] = {}
        self.lines: deque[ChatLine] = deque(maxlen=CHAT.lines_kept)
        # The total number of lines ever added, including those no longer kept.
        self.count = 0
        # These names outlast a change of character, so that it is not announced as a new arrival.
        self._seen_names: set[str] = set()

    def add(self, speaker: str, text: str) -> None:
        self.lines.append(ChatLine(speaker, printable(text)))
        self.count += 1

    def handle_event(self, event: object) -> None:
        match event:
            case RollCall(names):
                self.names = {character: printable(name) for character, name in names.items()}
                self._seen_names.update(self.names.values())
            case Present(character, name):
                name = self.names[character] = printable(name)
                if name not in self._seen_names:
                    self.add("", f"{name} joined")
                self._seen_names.add(name)
            case Absent(character, left):
                if (name := self.names.pop(character, "")) and left:
                    self._seen_names.discard(name)
                    self.add("", f"{name} left")
            case Said(character, text):
                self.add(self.names.get(character, "?"), text)
            case Declined(why):
                self.add("", why)


def told(world: World, event: object) -> None:
    """Update a client's player list and chat log from an event."""
    world.part(ChatState).handle_event(event)


REQUESTS: dict[type, Callable[[World, Any, Any], None]] = {Say: say}
EVENTS = (RollCall, Present, Absent, Said, Declined)


def with_chat(game: Game) -> Game:
    """Return the game with chat added. Its clients then get the chat's events among their own."""
    if Say in game.requests:
        return game

    def both(first: Callable[..., None], second: Callable[..., None]) -> Callable[..., None]:
        def hook(*arguments: object) -> None:
            first(*arguments)
            second(*arguments)

        return hook

    return replace(
        game,
        joined=both(joined, game.joined),
        resumed=both(resumed, game.resumed),
        leave=both(game.leave, leave),
        told=both(told, game.told),
        requests={**game.requests, **REQUESTS},
        events=(*game.events, *EVENTS),
    )
