"""What the window of `play` and its own server say to each other, for the host's menu."""

from typing import Literal

from msgspec import Struct

Verb = Literal["look", "kick", "ban", "unban", "gather", "announce", "record", "damage"]


class HostRequest(Struct, frozen=True):
    """Something that the host asks of the server. "record" and "damage" switch on or off."""

    verb: Verb
    # The id of the host's own character.
    character: int
    # A player's number, a banned id, or the text to announce.
    argument: str = ""


class HostState(Struct, frozen=True, kw_only=True):
    """The answer to any request: what came of it, and how things now stand."""

    message: str = ""
    # What this game's host can ask for.
    verbs: tuple[Verb, ...] = ()
    # The number and the name of each player but the host, and the id and the name of each ban.
    guests: tuple[tuple[int, str], ...] = ()
    bans: tuple[tuple[str, str], ...] = ()
    is_recording: bool = False
    player_damage: bool = True
    keeps_save: bool = False
    # Each says why that is not being written, if it is not.
    save_trouble: str = ""
    recording_trouble: str = ""
    # The invite for others, which follows the router's address, and whether its port may close.
    invite: str = ""
    has_router_trouble: bool = False
