"""Kicking and banning, by whichever of a player's number, id and name an operator gives."""

import re
from datetime import UTC, datetime

from wingmirror.errors import WingmirrorError
from wingmirror.server.bans import Ban
from wingmirror.server.door import banned
from wingmirror.server.figures import PlayerInfo, describe
from wingmirror.server.roster import log
from wingmirror.server.server import Server
from wingmirror.server.session import Session
from wingmirror.wire.addresses import subscriber
from wingmirror.wire.messages import inert

_ID = re.compile("[0-9a-f]{16}")
_NUMBER = re.compile("[0-9]+")


def _find(server: Server, who: str) -> list[Session]:
    # What looks like a number or an id is never taken for a name, which anyone can choose.
    inside = server.roster.inside
    if _ID.fullmatch(who):
        return [each for each in inside if each.player_id == who]
    if _NUMBER.fullmatch(who):
        return [each for each in inside if str(each.number) == who]
    named = [each for each in inside if each.name == who]
    if len(named) > 1:
        numbers = ", ".join(str(each.number) for each in named)
        raise WingmirrorError(f"{len(named)} players are called {who!r}: give one of {numbers}")
    return named


def _nobody(who: str) -> WingmirrorError:
    return WingmirrorError(
        f"no player here is {who!r}: give a number, an id or a name from the list"
    )


def kick(server: Server, who: str, reason: str) -> list[PlayerInfo]:
    sessions = _find(server, who)
    if not sessions:
        raise _nobody(who)
    kicked = [describe(session, server.world.tick) for session in sessions]
    for session in sessions:
        server.dismiss(session, f"the host removed you{f' ({inert(reason)})' if reason else ''}")
    return kicked


def ban(server: Server, who: str, reason: str, *, address: bool) -> Ban:
    found, bans = next(iter(_find(server, who)), None), server.door.bans
    if found is None and (address or not _ID.fullmatch(who)):
        raise _nobody(who)
    new = Ban(
        found.player_id if found else who,
        found.name if found else "",
        inert(reason),
        subscriber(found.channel.address) if found and address else None,
        datetime.now(UTC).isoformat(timespec="seconds"),
    )
    bans.add(new)
    extra = {"event": "banned", "player": new.id, "player_name": new.name, "reason": new.reason}
    log.info("%s was banned", new.name or new.id, extra=extra)
    for session in server.roster.inside:
        if against := bans.against(session.player_id, session.channel.address):
            server.dismiss(session, banned(against))
    return new


def unban(server: Server, who: str) -> Ban:
    bans = server.door.bans
    found = [each for each in bans.all() if who == (each.id if _ID.fullmatch(who) else each.name)]
    if len(found) != 1:
        how = f"{len(found)} bans are" if found else "no ban is"
        raise WingmirrorError(f"{how} on {who!r}: give an id from the list of bans")
    bans.remove(found[0].id)
    extra = {"event": "unbanned", "player": found[0].id, "player_name": found[0].name}
    log.info("%s may come back", found[0].name or found[0].id, extra=extra)
    return found[0]
