"""The search for a new connection to a server that has gone silent."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from wingmirror.net.call import Call, Lanes
from wingmirror.net.connection import Ending


@dataclass(frozen=True, slots=True)
class RedialSettings:
    # Seconds between attempts, at least; and the wait for an answer, after which QUIC's own
    # repeats are too far apart. Each attempt has a new socket, on whatever network there is now.
    pause: float = 0.5
    answer_timeout: float = 2.0
    # The server has stopped if its machine refuses this many attempts running, and has said
    # nothing else for this many seconds. A firewall that is reloading refuses for a moment too.
    refusals: int = 2
    refused_silence: float = 7.0


REDIAL = RedialSettings()


class Redial:
    def __init__(self, dial: Callable[[float], Call]) -> None:
        self.call: Call | None = None
        self.met_a_stranger = False
        self._dial = dial
        self._dialled_at = -inf
        self._refusals = 0

    def is_hopeless(self, silence: float) -> bool:
        return self._refusals >= REDIAL.refusals and silence >= REDIAL.refused_silence

    def flush(self, now: float, lanes: Lanes | None) -> None:
        if self.call is None and now - self._dialled_at >= REDIAL.pause:
            self._dialled_at = now
            try:
                self.call = self._dial(now)
            except OSError:
                self._refusals = 0
        if (call := self.call) is None:
            return
        call.flush(now, lanes)
        ending = call.connection.ending
        self.met_a_stranger |= ending is Ending.WRONG_CERTIFICATE
        is_unanswered = not call.connection.heard and now - call.started_at > REDIAL.answer_timeout
        if ending is not None or call.is_refused or is_unanswered:
            self._refusals = self._refusals + 1 if call.is_refused else 0
            call.abandon()
            self.call = None
