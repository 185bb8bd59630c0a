"""Each player's queue of events: how it is filled and sent, and what happens when it grows."""

from collections.abc import Iterable
from math import inf

from wingmirror.engine.server.congestion_control import is_limiting
from wingmirror.engine.server.roster import log, log_fields
from wingmirror.engine.server.session import Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.rpc_registry import UnreliableMessage

# A backlog is logged when its oldest event has waited for this many seconds.
BACKLOG_WARNING_SECONDS = 5.0
# On a narrow link, bundles may take this much beside each byte that snapshots are allowed.
_NARROW_SHARE = 0.5


def queue_events(
    player: Session, events: Iterable[bytes], tick: int, settings: ServerSettings
) -> None:
    """Add a tick's events to a player's queue, and end the session if that grows too long."""
    reliable, is_away = player.reliable, player.is_away
    count, size, _ = reliable.backlog(tick)
    for event in events:
        is_reliable = not isinstance(event, UnreliableMessage)
        if is_away and (
            not is_reliable
            or count >= settings.events_kept_away
            or size + len(event) > settings.most_unacknowledged_bytes / 2
        ):
            continue
        if (
            count >= settings.most_unacknowledged_events
            or size + len(event) > settings.most_unacknowledged_bytes
        ):
            # It is dismissed when it is next read, by which time the outbox is empty.
            player.channel.lost = "this client fell too far behind the game's events: join again"
            return
        reliable.send(event, tick)
        if is_reliable:
            count, size = count + 1, size + len(event)


def send_bundles(players: list[Session], tick: int) -> None:
    """Send the events that are too many to ride in snapshots, and the receipts for requests."""
    for player in [each for each in players if each.reliable.is_busy and not each.is_away]:
        rate = player.connection.send_rate
        most = float(rate.bytes_per_second) * _NARROW_SHARE if is_limiting(rate) else inf
        player.channel.datagrams_out += player.reliable.due(tick, tick, bytes_per_second=most)
        backlog = player.reliable.backlog(tick)
        if not backlog.messages:
            player.backlog_was_logged = False
        elif backlog.seconds > BACKLOG_WARNING_SECONDS and not (
            player.backlog_was_logged or player.channel.silence > 1
        ):
            player.backlog_was_logged = True
            log.warning(
                "%s is %d events (%d bytes) behind: their link cannot carry what the game sends",
                player.name,
                backlog.messages,
                backlog.bytes,
                extra=log_fields(player, "backlog"),
            )
