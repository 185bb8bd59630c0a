"""The settings of a server."""

from dataclasses import dataclass

from wingmirror.engine.protocol.messages import MAX_GRACE_SECONDS
from wingmirror.engine.ranges import check_numbers
from wingmirror.errors import WingmirrorError

# This is enough for a household or a classroom, and is an eighth of a full server.
PUBLIC_PLAYERS_PER_ADDRESS = 16


@dataclass(frozen=True, slots=True)
class ServerSettings:
    max_players: int = 128
    # By default a private server has no such limit, and a public one none for its own machine.
    players_per_address: int | None = None
    # How long the character of a player whose connection has timed out waits for them: a tunnel,
    # or a router's restart.
    grace_seconds: float = 60.0
    # Shares of a tick's 1/60 s. Ambient life is shed above the one, and comes back below the other.
    shed_above: float = 0.85
    restore_below: float = 0.6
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
    # Likewise for their bytes, but after a burst of two seconds' worth.
    request_bytes_per_second: int = 32_768
    # A client that has not acknowledged this many events, or this many bytes of them, is not
    # keeping up, and is dismissed.
    most_unacknowledged_events: int = 4096
    most_unacknowledged_bytes: int = 4 << 20
    # Events that wait for a player who is away. For later ones there is the game's `resumed`.
    events_kept_away: int = 1024
    # Chunks of the level that are sent in a tick, to all clients together: 4 MB a second.
    level_pieces_per_tick: int = 64
    # The time that a client has to send its hello, and then to fetch and build the level.
    greeting_ticks: int = 600
    loading_ticks: int = 7200
    # The time that an admission hook has to answer.
    admit_seconds: float = 8.0

    def __post_init__(self) -> None:
        check_numbers(self, ("grace_seconds", "rescan_distance", "exact_bodies", "lapse_ticks"))
        if self.grace_seconds > MAX_GRACE_SECONDS:
            raise WingmirrorError(
                f"grace_seconds cannot be {self.grace_seconds}: give {MAX_GRACE_SECONDS} at most"
            )
        if self.restore_below >= self.shed_above:
            raise WingmirrorError(
                f"restore_below cannot be {self.restore_below}: give less than shed_above, "
                f"which is {self.shed_above}"
            )
