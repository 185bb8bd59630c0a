"""Admission: the checks on a hello, in the order that docs/protocol.md lists them."""

from dataclasses import dataclass, field
from hmac import compare_digest
from typing import Literal

from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.channel import REDIAL_AFTER, is_this_machine, subscriber
from wingmirror.engine.protocol.handshake import game_fingerprint, proven_id
from wingmirror.engine.protocol.messages import Hello
from wingmirror.engine.protocol.names import checked_name, was_made_from
from wingmirror.engine.protocol.versions import protocols_differ
from wingmirror.engine.server.admission_hook import StartHook
from wingmirror.engine.server.bans import Ban, Bans
from wingmirror.engine.server.session import Session
from wingmirror.engine.server.settings import PUBLIC_PLAYERS_PER_ADDRESS, ServerSettings
from wingmirror.errors import WingmirrorError

Cause = Literal[
    "version",
    "secret",
    "game",
    "name",
    "identity",
    "banned",
    "gone",
    "full",
    "address",
    "protocol",
    "hook",
    "unchecked",
]


class Refusal(WingmirrorError):
    """A client is turned away. The message is for its player, and the cause for the log."""

    def __init__(
        self, cause: Cause, reason: str, declaration: dict[str, str] | None = None
    ) -> None:
        super().__init__(reason)
        self.cause, self.declaration = cause, declaration


@dataclass(slots=True)
class Admission:
    """Decides which clients may join."""

    # The hash of the server's certificate, which a player's proof must name.
    fingerprint: str = ""
    # The secret that the invite carries, or None if the server is public.
    secret: str | None = field(default=None, repr=False)
    bans: Bans = field(default_factory=Bans)
    start_hook: StartHook | None = None

    def check(
        self, hello: Hello, address: str, declaration: dict[str, str], admitted: list[Session]
    ) -> tuple[str, str]:
        """Return the player's lasting id and the name that they ask for, or raise `Refusal`."""
        if hello.protocol != messages.PROTOCOL_VERSION:
            raise Refusal("version", protocols_differ(messages.PROTOCOL_VERSION, hello.protocol))
        if not self._is_invited(hello, admitted):
            how = "its secret is wrong" if hello.secret else "it has no secret at its end"
            raise Refusal(
                "secret",
                f"the server is private, and this invite will not do ({how}): "
                "ask the host for the whole of the current invite",
            )
        if hello.game != game_fingerprint(declaration):
            raise Refusal("game", "the server runs another game", declaration)
        try:
            name = checked_name(hello.name)
        except WingmirrorError as error:
            raise Refusal("name", str(error)) from None
        player_id = proven_id(hello, self.fingerprint)
        if player_id is None:
            raise Refusal("identity", "this client did not prove who its player is: join again")
        self.bans.refresh()
        if ban := self.bans.against(player_id, address):
            raise Refusal("banned", ban_message(ban))
        return player_id, name

    def _is_invited(self, hello: Hello, admitted: list[Session]) -> bool:
        if not self.secret or compare_digest(hello.secret.encode(), self.secret.encode()):
            return True
        # A client that was let in before the secret changed may still reconnect.
        return hello.resuming and any(compare_digest(each.token, hello.token) for each in admitted)

    def check_capacity(
        self, address: str, admitted: list[Session], settings: ServerSettings
    ) -> None:
        """Raise `Refusal` if the server is full, or has its limit of players from an address."""
        if len(admitted) >= settings.max_players:
            raise Refusal(
                "full", f"the server is full (it takes {settings.max_players}): try again later"
            )
        most = settings.players_per_address
        if most is None and self.secret is None and not is_this_machine(address):
            most = PUBLIC_PLAYERS_PER_ADDRESS
        network = subscriber(address)
        if most is not None and sum(network in each.addresses for each in admitted) >= most:
            raise Refusal(
                "address",
                f"the server takes {most} from one address, and has them from yours: "
                "close another client, or ask the host to raise players_per_address",
            )


def ban_message(ban: Ban) -> str:
    """Return what a banned player is told."""
    return f"you are banned from this server{f' ({ban.reason})' if ban.reason else ''}"


def resumed_session(hello: Hello, player_id: str, admitted: list[Session]) -> Session:
    """Return the session that a client on a new connection had, or raise `Refusal`."""
    for session in admitted:
        if session.player_id == player_id and compare_digest(session.token, hello.token):
            return session
    raise Refusal(
        "gone",
        "the server no longer holds your character, as it has restarted or you were away "
        "too long: join again",
    )


def orphaned_session(
    hello: Hello, player_id: str, name: str, admitted: list[Session]
) -> Session | None:
    """Return the session that this player's crashed client left behind, if there is one.

    A silent client in the new client's own process has not crashed: it is waiting for its turn.
    """
    own = [s for s in admitted if s.player_id == player_id and was_made_from(s.name, name)]
    for session in sorted(own, key=lambda each: each.name != name):
        silent = session.channel.silence >= REDIAL_AFTER and session.process != hello.process
        if session.is_away or silent:
            return session
    return None
