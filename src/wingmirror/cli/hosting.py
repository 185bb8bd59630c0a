"""Sets up a server for the city, from what was asked for on the command line."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wingmirror.cli.options import DEFAULT_HOST, DEFAULT_MAX_PLAYERS
from wingmirror.errors import WingmirrorError
from wingmirror.game.city import CITY
from wingmirror.level import Level
from wingmirror.live.host import Host
from wingmirror.net.identity import identity_path, keep_identity, make_identity
from wingmirror.net.invite import Invite, parse_host
from wingmirror.net.listener import Listener
from wingmirror.net.own_address import LOOPBACK, own_address
from wingmirror.server.server import Server
from wingmirror.server.settings import ServerSettings


@dataclass(frozen=True, slots=True)
class Hosting:
    level: Path | None = None
    host: str = DEFAULT_HOST
    port: int = 0
    advertise: str | None = None
    max_players: int = DEFAULT_MAX_PLAYERS
    # Nobody keeps an invite to a private server, so it needs no lasting identity, nor a log.
    private: bool = False


class Invites(NamedTuple):
    for_others: Invite
    for_this_machine: Invite


def open_host(hosting: Hosting) -> tuple[Host, Invites]:
    """The quick checks come first, so that a mistake does not wait for the city to be built."""
    host = _checked_host(hosting.host, "--host")
    advertised = None
    if hosting.advertise is not None:
        advertised = _checked_host(hosting.advertise, "--advertise")
    identity = make_identity() if hosting.private else keep_identity(identity_path())
    listener = Listener(host, hosting.port, identity)
    level = Level.city() if hosting.level is None else Level.load(hosting.level)
    server = Server(CITY, level, settings=ServerSettings(max_players=hosting.max_players))

    address, port = listener.socket.address[:2]
    if ipaddress.ip_address(address).is_unspecified:
        host, address = own_address(), "::1" if ":" in address else LOOPBACK
    return Host(server, listener), Invites(
        for_others=Invite(advertised or host, port, identity.fingerprint),
        for_this_machine=Invite(address, port, identity.fingerprint),
    )


def _checked_host(text: str, option: str) -> str:
    host = parse_host(text)
    if host is None:
        raise WingmirrorError(f"{option} needs an IP address or a DNS name, with no port: {text}")
    return host
