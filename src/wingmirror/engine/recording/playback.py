"""Plays a recording back by interpolating its snapshots. No physics and no game rules are run."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from wingmirror.columns import Floats, Ints, grown
from wingmirror.engine.client.frame import Frame
from wingmirror.engine.protocol.rows import LargeColumn
from wingmirror.engine.recording import snapshots
from wingmirror.engine.recording.format import (
    CARRIER,
    KEY_SECONDS,
    POSITION,
    ROTATION,
    SEAT,
    FormatError,
)
from wingmirror.engine.recording.reader import Recording, format_time
from wingmirror.engine.recording.snapshots import Cells
from wingmirror.engine.recording.translation import Translation
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.world import Effect
from wingmirror.vectors import compose

# Entities within this many metres of the viewer are put in a frame, as they are for a client.
_RANGE = 200.0
# Velocities are measured across this many intervals either side of the present one, which evens
# out the rounding of positions.
_SPREAD = 1
# This many recently used seconds stay decoded.
_CACHED_SECONDS = 4
_CACHED_VALUES = 1024


class Playback:
    """Gives what a recording shows at any time.

    Times are in seconds from the first recorded tick, and are clamped to the recording.
    """

    def __init__(self, recording: Recording, game: Game) -> None:
        header = recording.header
        self._recording, self._header = recording, header
        self._translation = Translation(header, game)
        # Draw with this game, which has placeholders for kinds that the given one no longer has.
        self.game = self._translation.game
        self._rate = header.tick_rate // header.snapshot_ticks
        self._last = (recording.ticks - 1) // header.snapshot_ticks
        self.duration = self._last / self._rate
        self._second = lru_cache(_CACHED_SECONDS)(recording.second)
        self._snapshot = lru_cache(2 * _SPREAD + 2)(self._decode_snapshot)
        self._values = lru_cache(_CACHED_SECONDS)(self._gather_values)
        self._translated = lru_cache(_CACHED_VALUES)(self._translation.value)
        self._decoded_seconds: dict[int, snapshots.DecodedSecond] = {}

    def frame(self, seconds: float, around: Sequence[float]) -> Frame:
        """Return a frame of the entities near the point `around`, as a client would draw it."""
        index, share = self._locate(seconds)
        table = self._snapshot(index)
        drawn = self._translation.is_drawn(table)
        ids = np.flatnonzero(drawn)
        anchors = _carriers_or_selves(table, ids)
        offsets = table[anchors, POSITION][:, :2] * self._header.position_step - around[:2]
        shown = (np.hypot(*offsets.T) < _RANGE) & drawn[anchors] & (table[anchors, CARRIER] == 0)
        ids, anchors = ids[shown], anchors[shown]

        poses = self._poses(index, share, ids)
        under = np.searchsorted(ids, anchors)
        if len(riders := np.flatnonzero(anchors != ids)):
            poses[riders] = list(
                map(compose, poses[under[riders]].tolist(), poses[riders].tolist())
            )
        speeds = np.linalg.norm(self._velocities(index, ids), axis=1)
        rows = self._translation.rows(table[ids])
        find = partial(self._find_value, index // self._rate)
        return Frame(self._translation.layout, ids, poses, speeds, np.zeros_like(ids), rows, find)

    def tick_at(self, seconds: float) -> int:
        """Return the tick that the server's world had reached at a time."""
        return self._header.start_tick + self._tick(seconds)

    def motion(self, seconds: float, entity: int) -> tuple[int, Floats, Floats] | None:
        """Return the id, position and velocity of an entity's carrier, or else of itself."""
        index, share = self._locate(seconds)
        if entity >= len(table := self._snapshot(index)):
            return None
        ids = _carriers_or_selves(table, np.array([entity]))
        position = self._poses(index, share, ids)[0, :3]
        return int(ids[0]), position, self._velocities(index, ids)[0]

    def players(self, seconds: float) -> dict[int, str]:
        """Return the players' names, by the ids of their characters."""
        second, moment = divmod(self._tick(seconds), self._header.tick_rate)
        changes = self._second(second).players
        return next((names for since, names in reversed(changes) if since <= moment), {})

    def teams(self, seconds: float) -> dict[int, str]:
        """Return the teams of the players who have one, by the ids of their characters."""
        second, moment = divmod(self._tick(seconds), self._header.tick_rate)
        changes = self._second(second).teams
        return next((teams for since, teams in reversed(changes) if since <= moment), {})

    def effects_and_events(self, start: float, end: float) -> tuple[list[Effect], list[object]]:
        """Return the effects and the events after the time `start`, up to and including `end`."""
        first, last, rate = self._tick(start) + 1, self._tick(end), self._header.tick_rate
        effects, events = [], []
        for index in range(first // rate, last // rate + 1) if first <= last else ():
            second, moments = (
                self._second(index),
                range(first - index * rate, last - index * rate + 1),
            )
            effects += [
                Effect(name, entity, strength)
                for at, name, entity, strength in second.effects
                if at in moments
            ]
            events += [self._translation.event(data) for at, data in second.events if at in moments]
        return effects, [event for event in events if event is not None]

    def _find_value(
        self, second: int, number: int, generation: int, large: LargeColumn, revision: int
    ) -> Any:
        if revision and (recorded := self._translation.recorded.get((large.kind, large.column))):
            revisions = self._values(second).get((number, recorded[0]), {})
            if (data := revisions.get((generation, revision))) is not None:
                return self._translated(large, data)
        return large.field.default

    def _gather_values(self, second: int) -> dict[tuple[int, int], dict[tuple[int, int], bytes]]:
        """Return the large values that a second names, by id and field, generation and revision."""
        before = self._values(second - 1) if second % KEY_SECONDS else {}
        values = {key: dict([*revisions.items()][-1:]) for key, revisions in before.items()}
        for number, generation, index, revision, data in self._second(second).values:
            values.setdefault((number, index), {})[generation, revision] = data
        return values

    def _locate(self, seconds: float) -> tuple[int, float]:
        """Return the last snapshot at or before a time, and the share of the way to the next."""
        exact = min(max(seconds * self._rate, 0), self._last)
        index = math.floor(exact + 1e-6)
        return index, exact - index

    def _tick(self, seconds: float) -> int:
        return self._locate(seconds)[0] * self._header.snapshot_ticks

    def _neighbours(self, index: int, steps: int, ids: Ints) -> tuple[Cells, Ints]:
        """Return entities' rows `steps` snapshots later or earlier, and the steps each reached.

        An entity stops short where it was respawned or teleported, or changed its carrier.
        """
        rows, reached = self._snapshot(index)[ids], np.zeros(len(ids), np.int64)
        step = 1 if steps > 0 else -1
        for gone in range(0, steps, step):
            if 0 <= (other := index + gone + step) <= self._last:
                table = self._snapshot(other)
                if len(table) <= ids.max(initial=0):
                    table = grown(table, int(ids.max(initial=0)) + 1)
                further = table[ids]
                # Compare the kind, the generation, the count of teleports and the carrier.
                same = (further[:, :SEAT] == rows[:, :SEAT]).all(axis=1) & (reached == gone)
                rows[same] = further[same]
                reached += step * same
        return rows, reached

    def _poses(self, index: int, share: float, ids: Ints) -> Floats:
        a = self._decode_poses(self._snapshot(index)[ids])
        b = self._decode_poses(self._neighbours(index, 1, ids)[0])
        # q and -q are one rotation: take the one that is the short way round.
        b[:, 3:] *= np.where((a[:, 3:] * b[:, 3:]).sum(axis=1) < 0, -1, 1)[:, None]
        poses = a + (b - a) * share
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        return poses

    def _decode_poses(self, rows: Cells) -> Floats:
        turn = rows[:, ROTATION] * self._header.rotation_step
        size = (turn * turn).sum(axis=1, keepdims=True)
        position = rows[:, POSITION] * self._header.position_step
        return np.hstack((position, 2 * turn / (1 + size), (1 - size) / (1 + size)))

    def _velocities(self, index: int, ids: Ints) -> Floats:
        (a, start), (b, end) = (
            self._neighbours(index, -_SPREAD, ids),
            self._neighbours(index, _SPREAD + 1, ids),
        )
        travel = (b[:, POSITION].astype(float) - a[:, POSITION]) * self._header.position_step
        velocities: Floats = travel * (self._rate / np.maximum(end - start, 1))[:, None]
        return velocities

    def _decode_snapshot(self, index: int) -> Cells:
        second, within = divmod(index, self._rate)
        first = second
        while first not in self._decoded_seconds and first % KEY_SECONDS:
            first -= 1
        for each in range(first, second + 1):
            decoded = self._decoded_seconds.pop(each, None) or self._decode_second(each)
            self._decoded_seconds[each] = decoded
            if len(self._decoded_seconds) > _CACHED_SECONDS:
                del self._decoded_seconds[next(iter(self._decoded_seconds))]
        return self._decoded_seconds[second][within]

    def _decode_second(self, index: int) -> snapshots.DecodedSecond:
        second = self._second(index)
        count = math.ceil(second.ticks / self._header.snapshot_ticks)
        with self._recording.reporting_errors(f"at {format_time(index)}"):
            if second.snapshots.key is None and index % KEY_SECONDS == 0:
                raise FormatError("a key snapshot is missing")
            before = self._decoded_seconds.get(index - 1)
            return snapshots.decode(second.snapshots, count, self._header.width, before)


def _carriers_or_selves(table: Cells, ids: Ints) -> Ints:
    """Return for each entity the body that says where it is: its carrier, or itself."""
    carriers = table[ids, CARRIER].astype(np.int64)
    return np.where((carriers > 0) & (carriers <= len(table)), carriers - 1, ids)
