"""What a server tells its operator about its players and its work."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from wingmirror.server.session import Phase, Session
from wingmirror.server.stage import NOBODY
from wingmirror.world.time import DT


@dataclass(frozen=True, slots=True)
class PlayerInfo:
    # Unique among the clients of this run.
    number: int
    # Lasting. One person's clients share it.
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


@dataclass(slots=True)
class Tally:
    """Totals since the server started."""

    inputs_read: int = 0
    inputs_lost: int = 0
    late_inputs: int = 0
    snapshots_sent: int = 0
    snapshots_acked: int = 0
    snapshots_lost: int = 0
    joins: int = 0
    resumes: int = 0
    leaves: int = 0
    faults: int = 0
    refusals: Counter[str] = field(default_factory=Counter)


def describe(session: Session, tick: int) -> PlayerInfo:
    loading = session.phase is Phase.LOADING
    return PlayerInfo(
        number=session.number,
        id=session.player_id,
        name=session.name,
        address=session.channel.address,
        character=None if session.character == NOBODY else session.character,
        state="away" if session.is_away else "loading" if loading else "playing",
        seconds=(tick - session.first_tick) * DT,
        rtt_ms=session.throttle.round_trip_ticks * DT * 1000,
        loss_up=session.loss,
        loss_down=session.throttle.loss,
        late_inputs=session.inputs.late,
        throttled=session.throttle.is_limiting,
    )
