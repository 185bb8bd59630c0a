"""What a server can be tuned by."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ServerSettings:
    max_players: int = 128
    # Metres. An entity becomes known within the first and is forgotten past the second, so that
    # one at the edge is not sent whole again and again.
    interest_radius: float = 200.0
    forget_radius: float = 220.0
    # What stands still is looked at again each time that the viewer has moved this many metres.
    rescan_distance: float = 4.0
    # Bodies in reach that are sent at full precision, beside the player's own. 52 bytes each.
    exact_bodies: int = 8
    # A silent client's last input is held this long, which outlasts any usual run of losses.
    lapse_ticks: int = 15
    # Inputs for further ahead than this are dropped, which bounds a session's memory.
    buffer_ticks: int = 128
    # Packets read from one client in a tick. After a stall only the newest matter.
    packets_per_tick: int = 16
    # Requests taken from one client: this many a second, after a burst of as many. The rest wait.
    requests_per_second: int = 60
    # A client that has not acknowledged this many events is not keeping up, and is dismissed.
    most_unacknowledged_events: int = 4096
    # Time to say hello, and then to fetch and build the level.
    greeting_ticks: int = 600
    loading_ticks: int = 7200
