"""The roster of a server's sessions: how each begins, is held, resumes and ends.

It also logs those events, and counts them for the server's operator.
"""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from wingmirror.engine.kernel_records import fresh, zeroed
from wingmirror.engine.protocol import messages
from wingmirror.engine.protocol.channel import subscriber
from wingmirror.engine.protocol.inputs import InputCodec
from wingmirror.engine.protocol.names import distinct_name
from wingmirror.engine.server.admission import Admission, Refusal, orphaned_session, resumed_session
from wingmirror.engine.server.admission_hook import (
    Applicant,
    Application,
    reason_to_refuse,
    traceback_without,
)
from wingmirror.engine.server.command_executor import NOBODY, CommandExecutor
from wingmirror.engine.server.commands import Leave, Resume
from wingmirror.engine.server.connection_state import ConnectionState
from wingmirror.engine.server.input_buffer import InputBuffers
from wingmirror.engine.server.level_transfer import LevelTransfer
from wingmirror.engine.server.session import Phase, Session
from wingmirror.engine.server.settings import ServerSettings
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.errors import WingmirrorError
from wingmirror.token_bucket import TokenBucket

log = logging.getLogger("wingmirror.server")
_NEW_CONNECTION = fresh(ConnectionState)


@dataclass(slots=True)
class Totals:
    """Counts since the server started."""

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

    def add(self, connection: ConnectionState) -> None:
        """Add the counts of one client's packets."""
        self.inputs_read += int(connection.uplink.packets_read)
        self.inputs_lost += int(connection.uplink.packets_lost)
        self.late_inputs += int(connection.inputs.late)
        self.snapshots_sent += int(connection.sent_packets.sent)
        self.snapshots_acked += int(connection.sent_packets.acked)
        self.snapshots_lost += int(connection.sent_packets.lost)


class Roster:
    def __init__(
        self,
        executor: CommandExecutor,
        admission: Admission,
        codec: InputCodec,
        settings: ServerSettings,
    ) -> None:
        self.sessions: list[Session] = []
        # These two are by slot.
        self.connections = zeroed(ConnectionState, settings.max_players)
        self.input_buffers = InputBuffers.allocate(codec, settings)
        # A session's packets are added to these only when it ends.
        self.totals = Totals()
        # Each is called with a session that has ended, while its character is still in the world.
        self.before_leave: list[Callable[[Session], None]] = []
        # This is called before a slot's records are given to a new session.
        self.before_slot_is_taken: Callable[[], None] = lambda: None
        self._executor, self.world = executor, executor.world
        self._admission, self._settings = admission, settings
        self.level = self.world.game.levels.pack(self.world.level)
        if len(self.level) > messages.MAX_LEVEL_BYTES:
            raise WingmirrorError(
                f"the level packs to {len(self.level) >> 20} MiB, and a client takes "
                f"{messages.MAX_LEVEL_BYTES >> 20}: use a smaller one"
            )
        self._numbers = count(1)
        # Strangers can cause refusals and faults at will, and must not fill the disk with them.
        self._refusal_log_limit = TokenBucket(per_second=1, burst=20)
        self._fault_log_limit = TokenBucket(per_second=0.1, burst=10)

    @property
    def admitted(self) -> list[Session]:
        """The sessions that are past their handshake: loading, playing or away."""
        return [session for session in self.sessions if session.phase is not Phase.HANDSHAKE]

    def answer_hello(self, session: Session, hello: messages.Hello) -> None:
        """Admit a client, or hand its channel to the session that it had, or raise `Refusal`.

        If there is an admission hook, this first only starts it, and `await_hook` calls it again.
        """
        channel, tick = session.channel, self.world.tick
        declaration = self.world.game.declaration
        player_id, name = self._admission.check(hello, channel.address, declaration, self.admitted)
        session.player_id, session.name = player_id, name
        if hello.resuming:
            self._reconnect(resumed_session(hello, player_id, self.admitted), session)
            return
        orphan = orphaned_session(hello, player_id, name, self.admitted)
        others = [each for each in self.admitted if each is not orphan]
        self._admission.check_capacity(channel.address, others, self._settings)
        if self._admission.start_hook is not None and session.application is None:
            applicant = Applicant(name, player_id, channel.address, hello.admission_token)
            deadline_tick = tick + round(self._settings.admit_seconds * TICK_RATE)
            session.application = Application(
                hello, self._admission.start_hook(applicant), deadline_tick
            )
            session.deadline_tick = deadline_tick
            return
        session.application = None
        if orphan is None:
            session.name = distinct_name(name, (each.name for each in others))
        else:
            session.name = orphan.name
            session.character, orphan.character = orphan.character, NOBODY
            self._remove(orphan, "you joined again from another client, which has your character")
        taken = {each.slot for each in others}
        session.slot = next(slot for slot in count() if slot not in taken)
        self.before_slot_is_taken()
        self.connections[session.slot] = _NEW_CONNECTION
        session.connection = self.connections[session.slot]
        self.input_buffers.open(session.slot)
        session.number, session.token = next(self._numbers), hello.token
        session.process, session.addresses = hello.process, (subscriber(channel.address),)
        session.phase, session.deadline_tick = Phase.LOADING, tick + self._settings.loading_ticks
        session.level_transfer = LevelTransfer(self.level, tick)
        welcome = messages.Welcome(len(self.level), self._settings.grace_seconds)
        channel.stream_out += messages.framed(welcome)
        channel.trusted = True

    def await_hook(self, session: Session, application: Application, contain_faults: bool) -> None:
        """Act on the admission hook's answer, if it has one yet. A refusal raises `Refusal`."""
        if not application.answer.done():
            if self.world.tick >= application.deadline_tick:
                raise Refusal("unchecked", "the server took too long to check you: try again")
            return
        try:
            reason = reason_to_refuse(application.answer)
        except Exception as fault:
            if not contain_faults:
                raise
            self.totals.faults += 1
            if self._fault_log_limit.take(self.world.tick * DT):
                text = traceback_without(application.hello.admission_token, fault).rstrip()
                extra = log_fields(session, "fault")
                log.error("the admission hook failed for %s:\n%s", session.name, text, extra=extra)
            raise Refusal("unchecked", "the server could not check you: try again") from None
        if reason is not None:
            raise Refusal("hook", reason)
        # Meanwhile the server may have filled, or the player have been banned.
        self.answer_hello(session, application.hello)

    def _reconnect(self, session: Session, new: Session) -> None:
        """Move a session to a new one's channel. Both ends carry on as after a cut in the link."""
        self.sessions.remove(new)
        session.channel.abandoned = True
        session.channel, session.away_until = new.channel, None
        session.channel.trusted = True
        joined_from, *_ = session.addresses
        session.addresses = (joined_from, subscriber(session.channel.address))
        self.resumed(session)

    def joined(self, session: Session) -> None:
        """Count and log a new player."""
        self.totals.joins += 1
        log.info("%s joined", session.name, extra=log_fields(session, "joined"))

    def resumed(self, session: Session) -> None:
        """Count and log a player who has their character back, and tell the game."""
        self.totals.resumes += 1
        log.info("%s is back", session.name, extra=log_fields(session, "resumed"))
        if session.phase is Phase.PLAYING and session.character in self.world.players:
            self._executor.apply(Resume(session.character))
            self.drop_if_faulted(session)

    def hold(self, session: Session) -> None:
        """Keep the slot and the character of a player whose connection has gone silent."""
        session.away_until = self.world.tick + round(self._settings.grace_seconds * TICK_RATE)
        log.info("%s lost the link", session.name, extra=log_fields(session, "away"))

    def refuse(self, session: Session, refusal: Refusal) -> None:
        """Count and log a refusal, and end its session."""
        self.totals.refusals[refusal.cause] += 1
        if self._refusal_log_limit.take(self.world.tick * DT):
            who = session.name or session.channel.address or "a caller"
            extra = log_fields(session, "refused") | {"reason": refusal.cause}
            log.info("refused %s (%s)", who, refusal.cause, extra=extra)
        self.dismiss(session, str(refusal), refusal.declaration)

    def drop(self, session: Session, fault: Exception) -> None:
        """End the session of a client that the server or the game has raised an exception over."""
        self._log_fault(session, fault)
        self.dismiss(session, "the server failed while serving this client: join again")

    def drop_or_raise(self, session: Session, fault: Exception) -> None:
        """Drop a session over an exception, if this server contains faults, or else raise it."""
        if not self._executor.contains_faults:
            raise fault
        self.drop(session, fault)

    def drop_if_faulted(self, session: Session) -> None:
        """Drop a session if the last command, which was for it alone, had a fault."""
        for fault in self._executor.faults.values():
            self.drop(session, fault)

    def dismiss(
        self, session: Session, reason: str, declaration: dict[str, str] | None = None
    ) -> None:
        """End a session, unless it has ended, and tell its client why."""
        if session not in self.sessions:
            return
        self._remove(session, reason, declaration)
        if session.phase is Phase.PLAYING or session.character != NOBODY:
            self.totals.leaves += 1
            extra = log_fields(session, "left") | {"reason": reason}
            log.info("%s left", session.name, extra=extra)
        if session.character in self.world.players:
            for call in self.before_leave:
                call(session)
        if session.character in self.world.players:
            self._executor.apply(Leave(session.character))
            for fault in self._executor.faults.values():
                self._log_fault(session, fault)
        elif session.slot >= 0 and self.world.entities.profiles.without_character(session.name):
            self._executor.apply(Leave(NOBODY, session.name))

    def _remove(
        self, session: Session, reason: str, declaration: dict[str, str] | None = None
    ) -> None:
        session.say_goodbye(reason, declaration)
        self.sessions.remove(session)
        if session.application is not None:
            session.application.answer.cancel()
            session.application = None
        if session.slot >= 0:
            self.totals.add(session.connection)

    def _log_fault(self, session: Session, fault: Exception) -> None:
        self.totals.faults += 1
        if self._fault_log_limit.take(self.world.tick * DT):
            extra = log_fields(session, "fault")
            log.error("a fault while serving %s", session.name, exc_info=fault, extra=extra)


def log_fields(session: Session, event: str) -> dict[str, object]:
    return {
        "event": event,
        "player": session.player_id,
        "player_name": session.name,
        "address": session.channel.address,
    }
