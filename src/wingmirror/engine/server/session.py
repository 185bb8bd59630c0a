"""The session: one client, as the server sees it. It goes through three phases:

    handshake --a good hello; the level is sent--> loading --the first input packet--> playing

In any of them, a goodbye or a hang-up ends it. If the connection only goes silent, a session that
is past its handshake is *away*: it waits out the grace time for a new connection.
"""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.protocol.inputs import Steps
from wingmirror.engine.protocol.messages import Goodbye, framed
from wingmirror.engine.protocol.reliable_messages import Backlog, ReliableMessages
from wingmirror.engine.protocol.versions import own_release
from wingmirror.engine.server.admission_hook import Application
from wingmirror.engine.server.command_executor import NOBODY
from wingmirror.engine.server.congestion_control import is_limiting, loss_of
from wingmirror.engine.server.connection_state import ConnectionState
from wingmirror.engine.server.level_transfer import LevelTransfer
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.lag_compensation import ViewTimes
from wingmirror.engine.sim.rpc_registry import MAX_REQUEST_BYTES, MAX_UNRELIABLE_BYTES
from wingmirror.engine.sim.time import DT
from wingmirror.token_bucket import TokenBucket


class Phase(Enum):
    HANDSHAKE = auto()
    LOADING = auto()
    PLAYING = auto()


class RequestLimit:
    """The limit on the rate of one client's requests, by their number and by their bytes."""

    def __init__(self, settings: ServerSettings, tick: int) -> None:
        # The buckets count time in ticks. The first starts empty, and fills from this tick on.
        count, size = settings.requests_per_second, settings.request_bytes_per_second
        self._count = TokenBucket(count * DT, count, 0.0, tick - 1)
        self._bytes = TokenBucket(size * DT, max(2 * size, MAX_UNRELIABLE_BYTES))

    def allow(self, tick: int, size: int, is_last: bool) -> bool:
        """Count a fragment of a request if it is within the limit, and return whether it is."""
        if self._count.left(tick) < 1 or not self._bytes.take(tick, size):
            return False
        return self._count.take(tick, is_last)


@dataclass(slots=True, eq=False)
class Session:
    channel: Channel
    # Its input for this tick, with each press as 0 or 1.
    steps: Steps
    first_tick: int
    # The tick by which its handshake, or its loading, must be over.
    deadline_tick: int
    request_limit: RequestLimit
    # Where its character is to start, if not where the game chooses.
    at: tuple[float, float] | None = None
    phase: Phase = Phase.HANDSHAKE
    # The tick at which its grace ends, while it is away.
    away_until: int | None = None
    # This is unique among the clients of one run of the server.
    number: int = 0
    name: str = ""
    # These three come from its hello. The id is the player's lasting one.
    player_id: str = ""
    token: bytes = field(default=b"", repr=False)
    process: bytes = b""
    # The addresses that it counts against: the one that it joined from, and its latest.
    addresses: tuple[str, ...] = ()
    # Its hello, while that waits for the admission hook.
    application: Application | None = None
    level_transfer: LevelTransfer | None = None
    character: int = NOBODY
    # Once it is past its handshake: its index in the kernels' arrays, and its record there.
    slot: int = -1
    connection: ConnectionState = field(init=False, repr=False)
    # For lag compensation: what the player saw at each aimed press, by the tick of the press.
    views: dict[int, ViewTimes] = field(default_factory=dict)
    reliable: ReliableMessages = field(default_factory=lambda: ReliableMessages(MAX_REQUEST_BYTES))
    backlog_was_logged: bool = False
    # Requests that have arrived for the next tick.
    requests: deque[bytes] = field(default_factory=deque)

    @property
    def is_away(self) -> bool:
        return self.away_until is not None

    def say_goodbye(self, reason: str, declaration: dict[str, str] | None = None) -> None:
        release = "" if declaration is None else own_release()
        self.channel.stream_out += framed(Goodbye(reason, declaration, release))
        self.channel.closing = True


@dataclass(frozen=True, slots=True)
class PlayerInfo:
    """What a server's operator is shown of one client."""

    # This is unique among the clients of one run of the server.
    number: int
    # The player's lasting id, which all of one person's clients share.
    id: str
    name: str
    address: str
    character: int | None
    state: Literal["loading", "playing", "away"]
    seconds: float
    rtt_ms: float
    loss_up: float
    loss_down: float
    late_inputs: int
    throttled: bool
    # The events that it has yet to acknowledge.
    backlog: Backlog


def describe(session: Session, tick: int) -> PlayerInfo:
    """Return what the operator is shown of a session at a tick."""
    loading, connection = session.phase is Phase.LOADING, session.connection
    return PlayerInfo(
        number=session.number,
        id=session.player_id,
        name=session.name,
        address=session.channel.address,
        character=None if session.character == NOBODY else session.character,
        state="away" if session.is_away else "loading" if loading else "playing",
        seconds=(tick - session.first_tick) * DT,
        rtt_ms=float(connection.send_rate.round_trip_ticks) * DT * 1000,
        loss_up=float(connection.uplink.loss),
        loss_down=float(loss_of(connection.send_rate)),
        late_inputs=int(connection.inputs.late),
        throttled=is_limiting(connection.send_rate),
        backlog=session.reliable.backlog(tick),
    )
