"""The hash of each tick, which a recording stores and verifying computes again."""

import struct
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import xxhash

from wingmirror.engine.server.capture import EntityTable
from wingmirror.engine.server.command_executor import CommandExecutor
from wingmirror.engine.server.commands import Command, StepWorld
from wingmirror.engine.sim.entity import Entity


class TickRecord(NamedTuple):
    commands: list[Command]
    # The events are encoded, and each is listed once however many players it was sent to.
    events: list[bytes]
    hash: int


class TickHasher:
    """Collects each tick's commands and events, and hashes all that the tick changed.

    Unlike `World.state_hash`, which walks the whole world, it costs only as much as has changed.
    """

    def __init__(self, executor: CommandExecutor, table: EntityTable) -> None:
        world = executor.world
        self._executor, self._world, self._table = executor, world, table
        self._commands: list[Command] = []
        self._events: list[bytes] = []
        self._hash = xxhash.xxh3_64()
        # How many entries of the world's outbox have been seen, and the last of them.
        self._outbox_seen: tuple[int, object] = (0, None)
        self._profiles_version = 0
        # A getter for each kind's server-only fields, which the table leaves out.
        self._server_only = {
            kind: itemgetter(*names)
            for kind in world.game.kinds
            if (names := [name for name in kind.fields if name not in kind.replicated])
        }

    def observe(self, command: Command) -> None:
        """Note a command and the events that it sent. Call this after each command."""
        self._commands.append(command)
        world, (seen, last) = self._world, self._outbox_seen
        if outbox := world.outbox:
            # The server may have emptied the outbox since the last command.
            fresh = (
                outbox[seen:] if 0 < seen <= len(outbox) and outbox[seen - 1] is last else outbox
            )
            self._events += [bytes(event) for _, event in fresh]
            self._outbox_seen = len(outbox), outbox[-1]
        if self._server_only and isinstance(command, StepWorld):
            changed = filter(None, map(world.get, sorted(self._executor.changed)))
            server_only = self._server_only
            entities = [e for e in (*world.awake(Entity), *changed) if e.spec in server_only]
            self._hash.update(repr([server_only[e.spec](vars(e)) for e in entities]).encode())
            for entity in entities:
                if entity.spec.large_fields:
                    self._hash.update(b"".join(entity.spec.large_data(entity)))

    def finish_tick(self) -> TickRecord:
        """Return the tick's record. Call this once the table has captured the tick."""
        table, world, digest = self._table, self._world, self._hash
        changed = np.flatnonzero(table.changed_at == world.tick)
        moved = np.flatnonzero(table.moved_at == world.tick)
        digest.update(changed.tobytes() + table.alive[changed].tobytes())
        digest.update(table.rows.take(changed, axis=0).data)
        digest.update(table.states.take(moved, axis=0).data)
        digest.update(struct.pack("<qq", world.tick, hash(world.random.getstate()[1])))
        digest.update(b"".join(self._events))
        digest.update(b"".join(value.data for value in table.values.changed))
        if self._profiles_version != (profiles := world.entities.profiles).version:
            self._profiles_version = profiles.version
            digest.update(profiles.teams_as_bytes())
        tick = TickRecord(
            self._commands, list(dict.fromkeys(self._events)), digest.intdigest() >> 32
        )
        self._commands, self._events = [], []
        digest.reset()
        return tick
