"""Words for a client and a server that are of different versions, which say who must upgrade."""

import re
from functools import cache

# A server of any version says this much. Those before version 4 do not say who must upgrade.
_SPOKEN = re.compile(
    r"the server speaks protocol version (\d{1,9}) and this client version (\d{1,9})"
)
_RELEASE = re.compile(r"\d{1,9}(\.\d{1,9})*")


@cache
def own_release() -> str:
    """Return Wingmirror's version, or an empty string if it is run without being installed."""
    from importlib import metadata

    try:
        return metadata.version("wingmirror")
    except metadata.PackageNotFoundError:
        return ""


def protocols_differ(servers: int, clients: int) -> str:
    return (
        f"the server speaks protocol version {servers} and this client version {clients}: "
        + _advice(is_server_older=servers < clients)
    )


def with_advice(reason: str) -> str:
    """Return a server's reason for its goodbye. One about the protocol gets today's words."""
    spoken = _SPOKEN.match(reason)
    return reason if spoken is None else protocols_differ(int(spoken[1]), int(spoken[2]))


def advice_on_games(servers_release: str) -> str:
    """Return what to do when the two ends declare different games, as two releases' cities do."""
    theirs, ours = (_RELEASE.match(each) for each in (servers_release, own_release()))
    if theirs is None or ours is None or theirs[0] == ours[0]:
        return "run the same version of the game on both"
    is_server_older = [*map(int, theirs[0].split("."))] < [*map(int, ours[0].split("."))]
    return f"it has Wingmirror {theirs[0]} and you have {ours[0]}, so {_advice(is_server_older)}"


def _advice(is_server_older: bool) -> str:
    return f"{'the host' if is_server_older else 'you'} must upgrade Wingmirror"
