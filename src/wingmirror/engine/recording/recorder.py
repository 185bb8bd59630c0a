"""Records a server, a second at a time."""

import logging
from enum import IntEnum
from pathlib import Path
from typing import Self

import msgspec

from wingmirror.engine.protocol.large_values import LargeValue
from wingmirror.engine.protocol.rows import MOTION
from wingmirror.engine.recording import chunks
from wingmirror.engine.recording.appender import Appender
from wingmirror.engine.recording.build import this_build
from wingmirror.engine.recording.format import (
    KEY_SECONDS,
    MAX_EVENTS_PER_SECOND,
    MAX_SECOND_BYTES,
    MAX_SECONDS,
    FieldSchema,
    FormatError,
    KindSchema,
    RecordedValue,
    RecordingHeader,
    Second,
)
from wingmirror.engine.recording.snapshots import SnapshotEncoder
from wingmirror.engine.recording.tick_hash import TickHasher
from wingmirror.engine.server.commands import Command
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.entity import Kind
from wingmirror.engine.sim.fields import Field
from wingmirror.engine.sim.large_fields import RecordsField, TextField
from wingmirror.engine.sim.quantisation import POSITION_STEPS, ROTATION_STEPS
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.errors import WingmirrorError

log = logging.getLogger("wingmirror.recording")


class Recorder:
    """Records a server to a file. If the recording fails, it stops and the server goes on."""

    def __init__(self, server: Server, path: Path | str, *, mid_game: bool = False) -> None:
        """A `mid_game` recording can begin at any time, but cannot be verified."""
        if not isinstance(server, Server):
            raise WingmirrorError(
                f"cannot record a {type(server).__name__}: give host.server or match.server"
            )
        path = Path(path)
        if server.entity_table.capacity and not mid_game:
            raise WingmirrorError("a recording must begin before the server's first tick")
        self._is_mid_game = mid_game
        # Why the recording has stopped, if it has.
        self.problem: str | None = None
        self._server, self._world, self._path = server, server.world, path
        header = _header(server)
        if mid_game:
            header = msgspec.structs.replace(header, secret=b"", saved=(), mid_game=True)
        self._appender = Appender(path, _encoded(header))
        self._hasher = TickHasher(server.executor, server.entity_table)
        self._encoder = SnapshotEncoder(server.entity_table, header.width)
        self._profiles_version = -1
        # The large values that have changed since the last snapshot, by id and field.
        self._new_values: dict[tuple[int, int], LargeValue] = {}
        self._seconds = 0
        self._begin_second()
        self._recording = True
        server.executor.observers.append(self._observe)
        server.after_capture.append(self._end_tick)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def bytes_written(self) -> int:
        return self._appender.size

    def close(self) -> None:
        if self._recording and self._hashes:
            self._end_second()
        if self._recording:
            self._appender.add(chunks.END, b"")
        self._recording = False
        if self._end_tick in self._server.after_capture:
            self._server.after_capture.remove(self._end_tick)
            self._server.executor.observers.remove(self._observe)
        self._appender.close()
        if self._appender.problem and not self.problem:
            self._stop(self._appender.problem)

    def _begin_second(self) -> None:
        self._commands: list[msgspec.Raw] = []
        self._hashes: list[int] = []
        self._players: list[tuple[int, dict[int, str]]] = []
        self._teams: list[tuple[int, dict[int, str]]] = []
        self._values: list[RecordedValue] = []
        self._effects: list[tuple[int, str, int, float]] = []
        self._events: list[tuple[int, bytes]] = []

    def _observe(self, command: Command) -> None:
        if self._recording:
            self._hasher.observe(command)

    def _end_tick(self) -> None:
        if self._recording and self._appender.problem:
            self._stop(self._appender.problem)
        if not self._recording:
            return
        world, moment, tick = self._world, len(self._hashes), self._hasher.finish_tick()
        commands = [] if self._is_mid_game else tick.commands
        self._commands.append(msgspec.Raw(msgspec.msgpack.encode(commands)))
        self._hashes.append(tick.hash)
        for value in self._server.entity_table.values.changed:
            self._new_values[value.entity, value.field] = value
        if moment % SNAPSHOT_INTERVAL_TICKS == 0:
            is_key = not (moment or self._seconds % KEY_SECONDS)
            self._encoder.sample(world.tick, key=is_key)
            self._note_values(is_key)
        if not moment or self._profiles_version != world.entities.profiles.version:
            self._note_players(moment)
        for name, entity, strength in world.effects:
            self._effects.append((moment, name, entity, float(strength) if strength > 0 else 0.0))
        self._events += [(moment, event) for event in tick.events]
        if len(self._hashes) == TICK_RATE:
            self._end_second()

    def _note_values(self, is_key: bool) -> None:
        table = self._server.entity_table
        for value in table.values.values.values() if is_key else self._new_values.values():
            index = table.layout.large_fields[value.field - 1].column - MOTION
            self._values.append((value.entity, value.generation, index, value.revision, value.data))
        self._new_values.clear()

    def _note_players(self, moment: int) -> None:
        profiles = self._world.entities.profiles
        self._profiles_version = profiles.version
        present = {each.character.id: each for each in profiles if each.character is not None}
        names = {number: each.name for number, each in present.items()}
        teams = {number: each.team for number, each in present.items() if each.team is not None}
        if not moment or names != self._players[-1][1]:
            self._players.append((moment, names))
        if teams != (self._teams[-1][1] if self._teams else {}):
            self._teams.append((moment, teams))

    def _end_second(self) -> None:
        try:
            snapshots = self._encoder.take()
        except FormatError as excess:
            self._stop(str(excess))
            return
        effects, events = (
            self._effects[:MAX_EVENTS_PER_SECOND],
            self._events[:MAX_EVENTS_PER_SECOND],
        )
        body = msgspec.msgpack.encode(
            Second(
                len(self._commands),
                self._commands,
                self._hashes,
                snapshots,
                self._players,
                effects,
                events,
                self._teams,
                self._values,
            )
        )
        if len(body) > MAX_SECOND_BYTES:
            self._stop("more has happened in a second than the format holds")
        elif self._seconds == MAX_SECONDS:
            self._stop("it is as long as the format allows")
        else:
            self._appender.add(chunks.SECOND, body)
            self._seconds += 1
            self._begin_second()

    def _stop(self, problem: str) -> None:
        self.problem, self._recording = problem, False
        self._appender.finish()
        log.error("The recording %s has stopped: %s. What it holds is kept.", self._path, problem)


def _encoded(header: RecordingHeader) -> bytes:
    data = msgspec.msgpack.encode(header)
    try:
        # Check it now, and not when someone wants to watch the recording.
        msgspec.msgpack.decode(data, type=RecordingHeader)
    except msgspec.ValidationError as error:
        raise WingmirrorError(f"this game is past the limits of a recording: {error}") from None
    return data


def _header(server: Server) -> RecordingHeader:
    game = server.world.game
    return RecordingHeader(
        game=game.name,
        build=this_build(game),
        level=server.packed_level,
        seed=str(server.seed),
        secret=server.secret,
        start_tick=server.world.tick,
        tick_rate=TICK_RATE,
        snapshot_ticks=SNAPSHOT_INTERVAL_TICKS,
        position_step=1 / POSITION_STEPS,
        rotation_step=1 / ROTATION_STEPS,
        kinds=tuple(map(_kind_schema, game.all_kinds)),
        events=tuple(game.event_registry.shapes),
        saved=tuple(server.world.store.take_reads()),
    )


def _kind_schema(kind: Kind) -> KindSchema:
    columns = {name: _field_schema(name, field) for name, field in kind.replicated.items()}
    for name, field in kind.large_fields.items():
        if isinstance(field, RecordsField) and field.seen_by != "server":
            (column,) = field.columns(name)
            items = tuple(_field_schema(*each) for each in field.scalars.items())
            columns[column] = FieldSchema(column, 1.0, items=items)
    fields = tuple(columns.values())
    bounds = kind.solid.bounds
    (x, y, z), (a, b, c) = map(float, bounds.half), map(float, bounds.centre)
    red, green, blue = (min(max(float(share), 0.0), 1.0) for share in kind.colour)
    half = (x, y, z) if kind.has_body else None
    return KindSchema(kind.name, fields, half, (a, b, c), (red, green, blue))


def _field_schema(name: str, field: Field | TextField) -> FieldSchema:
    if isinstance(field, TextField):
        return FieldSchema(name, 1.0)
    default = field.default
    choices = {int(c): c.name for c in type(default)} if isinstance(default, IntEnum) else None
    return FieldSchema(name, float(field.step), choices)
