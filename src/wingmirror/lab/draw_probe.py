"""Measures what a player sees, by comparing their frames with the server's truth.

A frame shows each entity at some time between the client's past and its present. The present is
ahead of the server, so a frame waits until the server has got there, and is judged then.

A forgiving probe leaves out what no client could have helped. Its measure of that is an entity's
*error*: how far it is drawn from where it truly was at the time that it is drawn in. A wrong guess
makes an error, and may be eased away. A clock that jumps, or two bodies that are drawn in different
times, make none, so nothing excuses those.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, exp, floor, hypot
from typing import Literal, NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.engine.client.frame import Frame
from wingmirror.engine.client.smoothing import SMOOTHING
from wingmirror.engine.protocol.rows import TELEPORTS
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.lab.history import TOUCHING_LINKED, Flags, History, TruePair
from wingmirror.lab.match import Match, Player
from wingmirror.lab.probe import Observer, ids_of
from wingmirror.vectors import NO_TURN, ZERO

Fault = Literal["pop", "backward_step", "hang", "overlap", "gap"]

# Metres. Anything less is lost in the rounding of snapshots, and counts as zero.
LEAST = 0.01
# A picture that is catching up may run so many times as fast as the truth.
FASTEST_PACE = 2
# A client that is this far behind its snapshots may cut to them.
CUT_TICKS = 3 * TICK_RATE
# Snapshots that are this many ticks further apart than their frames have had a gap between them.
GAP_TICKS = 12
# Metres. What snapshots have left out has caught up once its error is under this.
STARVED_ERROR = 0.1
# The share of an error that easing may make up in a tick, and the ticks that it may go on for.
EASING_SHARE, EASING_TICKS = 0.25, 12
# A clock that is faster or slower by more than this share leaves no pace for blends.
STEADY_PACE = 0.25


class Offence(NamedTuple):
    """One fault in one frame."""

    fault: Fault
    metres: float
    # The server's tick when the frame was drawn.
    tick: int
    # The entity or the pair.
    ids: tuple[int, ...]
    kinds: tuple[str, ...]

    def __str__(self) -> str:
        who = " and ".join(f"{kind} {n}" for kind, n in zip(self.kinds, self.ids, strict=True))
        return f"{self.metres:.2f} m of {self.fault.replace('_', ' ')} at tick {self.tick}: {who}"


@dataclass(slots=True)
class _Sighting:
    """One frame, and what its client believed. The arrays are in the order of the frame's ids."""

    frame: Frame
    # The match's step, the server's tick, and the client's two times.
    step: int
    tick: int
    past: float
    present: float
    # The newest snapshot, and the last one before the past: the first that the frame rests on.
    newest_tick: int
    first_tick: int
    blend_ticks: float
    own: set[int]
    # The time that each entity is drawn in, and the move that the client guessed for its last tick.
    times: Floats
    guessed_moves: Floats
    # The metres of correction that are still to be eased away.
    easing: Floats
    # The tick at which prediction last teleported it. A rollback may make that another teleport.
    placed_at: Ints
    # False for a predicted spawn, whose id stands for nothing on the server.
    is_real: Flags
    # The tick of the client's newest sample of it, or of its carrier.
    sampled_at: Ints


class _Judged(NamedTuple):
    """What the judging of one frame leaves for that of the next, for each of its entities."""

    sighting: _Sighting
    # Its error, or what may be left of an earlier one that is still being eased away.
    recent_errors: Floats
    # The ticks for which it has been drawn standing still.
    still_ticks: Floats
    # Whether it is in the past, and behind because snapshots have had no room for it.
    is_starved: Flags
    # The present since which it has been drawn, on steady clocks and without a jump.
    steady_since: Floats
    # The tick of its latest sample that ended a gap of over `CUT_TICKS`, or 0.
    cut_at: Ints


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return lengths


def _angles(poses: Floats, others: Floats) -> Floats:
    """Return the radians by which poses are turned from others."""
    cosines = abs(np.einsum("...i,...i", poses[..., 3:], others[..., 3:]))
    angles: Floats = 2 * np.arccos(np.minimum(cosines, 1))
    return angles


class DrawProbe(Observer):
    """Finds the faults in one player's frames: those of some entities, or else of all.

    Step the match with `run`, or call `observe` after each step.
    """

    def __init__(
        self,
        match: Match,
        player: Player,
        ids: Iterable[Entity | int] | None = None,
        *,
        forgiving: bool = False,
    ) -> None:
        super().__init__(match, player)
        self._ids = None if ids is None else ids_of(ids)
        self._is_forgiving = forgiving
        self._has_blends = player.client.remotes == "predicted"
        self._history = History.of(match.server)
        self._kinds = match.world.game.kinds
        self._radii = np.array([kind.solid.radius for kind in self._kinds])
        self._clearances = np.array([kind.clearance for kind in self._kinds])
        self._snapshot_ticks: deque[int] = deque()
        self._waiting: deque[_Sighting] = deque()
        self._last: _Judged | None = None
        # The number of frames judged, and the worst offence of each sort that they had.
        self.frames = 0
        self.worst: dict[Fault, Offence] = {}

    @property
    def pop(self) -> float:
        """The most by which a step between two frames was longer than twice the true one."""
        return self._metres("pop")

    @property
    def backward_step(self) -> float:
        """The longest step against an entity's true motion."""
        return self._metres("backward_step")

    @property
    def hang(self) -> float:
        """The furthest that an entity truly moved while it was drawn still, and time went on."""
        return self._metres("hang")

    @property
    def overlap(self) -> float:
        """The deepest that two bodies were drawn in each other, beyond the server's own overlap."""
        return self._metres("overlap")

    @property
    def gap(self) -> float:
        """The furthest that a body was drawn from its place on one that it touches or rides in."""
        return self._metres("gap")

    def _metres(self, fault: Fault) -> float:
        return self.worst[fault].metres if fault in self.worst else 0.0

    def observe(self, frame: Frame | None = None) -> None:
        """Take in the player's latest frame, which you may give if you have already made it."""
        if not self._player.paused:
            self._waiting.append(
                self._sight(self._player.client.frame() if frame is None else frame)
            )
        while self._waiting and self._waiting[0].present + 1 <= self._match.world.tick:
            sighting = self._waiting.popleft()
            is_covered = sighting.first_tick >= self._history.oldest_tick
            self._last = self._judge(sighting) if is_covered and len(sighting.frame) else None

    def _sight(self, frame: Frame) -> _Sighting:
        reconciler = self._player.client._playing
        world, replica, timelines = reconciler.world, reconciler.replica, reconciler.timelines
        bodies = np.where(frame.carriers < 0, frame.ids, frame.carriers)
        ticks = self._snapshot_ticks
        if not ticks or replica.tick > ticks[-1]:
            ticks.append(replica.tick)
        while len(ticks) > 1 and ticks[1] <= timelines.past:
            ticks.popleft()

        times, moves = np.full(len(frame), timelines.past), np.zeros((len(frame), 3))
        is_real, easing = np.ones(len(frame), bool), np.zeros(len(frame))
        placed_at = np.zeros(len(frame), np.int64)
        for index in np.flatnonzero(frame._timelines).tolist():
            number, body = int(frame.ids[index]), world[int(bodies[index])]
            is_real[index] = world.entities.provisional.keys().isdisjoint((number, body.id))
            placed_at[index] = body._placed_at
            if (track := timelines.tracks.get(body.id)) is not None:
                times[index] = timelines.time_of(track)
            for track in filter(None, map(timelines.tracks.get, {number, body.id})):
                easing[index] += hypot(*track.offset.applied_to(ZERO + NO_TURN)[:3])
            if (before := reconciler.predictor.previous.get(body)) is None:
                moves[index] = np.multiply(body.velocity, DT)
            else:
                moves[index] = np.subtract(body.position, before[:3])
        return _Sighting(
            frame=frame,
            step=self._match._steps,
            tick=self._match.world.tick,
            past=timelines.past,
            present=max(timelines.present, replica.tick),
            newest_tick=replica.tick,
            # Until the past has reached the first snapshot seen, the frame cannot be judged.
            first_tick=ticks[0] - SNAPSHOT_INTERVAL_TICKS if ticks[0] <= timelines.past else -1,
            blend_ticks=timelines.blend_seconds * TICK_RATE,
            own=set(timelines.own),
            times=times,
            guessed_moves=moves,
            easing=easing,
            placed_at=placed_at,
            is_real=is_real,
            sampled_at=replica.confirmed.take(bodies, mode="clip"),
        )

    def _judge(self, now: _Sighting) -> _Judged:
        self.frames += 1
        frame = now.frame
        # A predicted spawn's id may be beyond all of the server's.
        ids, ticks = np.where(now.is_real, frame.ids, 0), np.floor(now.times).astype(np.int64)
        truth = self._history.at(np.array([ticks, ticks + 1]), ids)
        poses = truth.poses[0].copy()
        poses[:, :3] += (truth.poses[1] - poses)[:, :3] * (now.times - ticks)[:, None]
        exists = now.is_real & (truth.generations == frame.generations).all(axis=0)
        errors = np.where(exists, _lengths(frame.poses[:, :3] - poses[:, :3]), SMOOTHING.longest)

        judged = _Judged(
            now,
            recent_errors=np.maximum(errors, now.easing),
            still_ticks=np.zeros(len(frame)),
            is_starved=now.sampled_at <= min(now.past, now.newest_tick - 1),
            steady_since=np.full(len(frame), now.present),
            cut_at=np.zeros(len(frame), np.int64),
        )
        if (last := self._last) is not None and now.newest_tick - last.sighting.past <= CUT_TICKS:
            self._judge_steps(last, judged)
        errors += _angles(frame.poses, poses) * self._radii[frame.kinds]
        self._judge_pairs(judged, poses, errors, exists & ~truth.jumped[1])
        return judged

    def _is_watched(self, ids: Ints) -> Flags:
        return np.ones(len(ids), bool) if self._ids is None else np.isin(ids, self._ids)

    def _note(self, fault: Fault, metres: float, sighting: _Sighting, *indices: int) -> None:
        if metres > max(self._metres(fault), LEAST):
            frame, at = sighting.frame, list(indices)
            kinds = tuple(self._kinds[kind].name for kind in frame.kinds[at])
            ids = tuple(frame.ids[at].tolist())
            self.worst[fault] = Offence(fault, float(metres), sighting.tick, ids, kinds)

    # Each entity from one frame to the next

    def _judge_steps(self, last: _Judged, judged: _Judged) -> None:
        before, now = last.sighting, judged.sighting
        was, at = _continuing(before, now)
        ticks = (now.step - before.step) * self._player.clock_rate
        errors = np.maximum(judged.recent_errors[at], last.recent_errors[was])
        eased = last.recent_errors[was] * exp(-ticks / EASING_TICKS)
        judged.recent_errors[at] = np.maximum(judged.recent_errors[at], eased)
        judged.is_starved[at] |= last.is_starved[was] & (errors > STARVED_ERROR)
        judged.is_starved[now.times > now.past] = False
        clock_moves = now.past - before.past, now.present - before.present
        if all(abs(move - ticks) <= STEADY_PACE * ticks for move in clock_moves):
            judged.steady_since[at] = last.steady_since[was]

        # What stands still both in the frames and in truth, as most things do, has no faults.
        steps = now.frame.poses[at, :3] - before.frame.poses[was, :3]
        matters = (steps.any(axis=1) | (errors > LEAST)) & self._is_watched(now.frame.ids[at])
        # An entity that snapshots have left out for over `CUT_TICKS` may cut to its next sample.
        ends_a_gap = now.sampled_at[at] - before.sampled_at[was] > CUT_TICKS
        judged.cut_at[at] = np.where(ends_a_gap, now.sampled_at[at], last.cut_at[was])
        matters &= judged.cut_at[at] <= before.past
        if not matters.any():
            return
        was, at, steps, errors = was[matters], at[matters], steps[matters], errors[matters]
        first_tick = max(before.first_tick, self._history.oldest_tick)
        truth = self._history.between(first_tick, ceil(now.present), now.frame.ids[at])
        exists = truth.generations == now.frame.generations[at]
        exists = exists[1:] & exists[:-1]
        # These are the true moves in every tick that the two frames may show.
        moves = np.diff(truth.poses[..., :3], axis=0) * (exists & ~truth.jumped[1:])[..., None]

        slowest = np.where(exists, _lengths(moves), np.inf).min(axis=0)
        is_hanging = ~steps.any(axis=1) & exists[max(floor(now.past) - first_tick, 0) :].any(axis=0)
        # This is the direction in which each truly goes, or nothing if it goes nowhere.
        ways = moves.sum(axis=0)
        ways *= ((_lengths(ways) > LEAST) / np.maximum(_lengths(ways), LEAST))[:, None]
        excused = np.zeros(len(at))
        if self._is_forgiving:
            moves = np.concatenate((moves, [before.guessed_moves[was], now.guessed_moves[at]]))
            longest_corrections = _lengths(steps) + _lengths(moves).max(axis=0) * ticks
            excused = errors * _share_made_up(longest_corrections, before, now, ticks)
            # A teleport in the present is drawn as soon as a snapshot tells of it.
            after, upto = (max(each.newest_tick + 1 - first_tick, 0) for each in (before, now))
            was_ahead = before.times[was] > before.past
            excused[was_ahead & truth.jumped[after:upto].any(axis=0)] = np.inf
            if not self._has_blends:
                excused[was_ahead != (now.times[at] > now.past)] = np.inf
            is_hanging &= (now.sampled_at[at] > now.past) & (now.times[at] == now.past)
            is_hanging &= ~judged.is_starved[at]
        judged.still_ticks[at] = (last.still_ticks[was] + now.past - before.past) * is_hanging
        # What is about to vanish may wait for a tick after its last sample.
        hung_ticks = np.maximum(judged.still_ticks[at] - self._is_forgiving, 0)

        most_ticks = FASTEST_PACE * ticks
        true_retreats = np.maximum(-np.einsum("tni,ni->tn", moves, ways).min(axis=0), 0)
        faults: dict[Fault, Floats] = {
            "pop": _lengths(steps) - _lengths(moves).max(axis=0) * most_ticks - excused,
            "backward_step": -(steps * ways).sum(axis=1) - true_retreats * most_ticks - excused,
            "hang": np.where(is_hanging, slowest, 0) * hung_ticks,
        }
        for fault, metres in faults.items():
            self._note(fault, metres.max(), now, at[metres.argmax()])

    # Each pair of entities in one frame

    def _judge_pairs(self, judged: _Judged, poses: Floats, errors: Floats, exists: Flags) -> None:
        """Judge the pairs that may be misdrawn, given each entity's true pose in its own time."""
        now, frame = judged.sighting, judged.sighting.frame
        # Two bodies that are drawn in one time are misdrawn by no more than their errors.
        suspects = now.times > now.past
        if not self._is_forgiving:
            suspects |= errors > LEAST
        ours, theirs = np.flatnonzero(suspects & exists), np.flatnonzero(exists)
        if not len(ours):
            return
        radii, ids = self._radii[frame.kinds], frame.ids
        reach = radii + self._clearances[frame.kinds] + TOUCHING_LINKED / 2
        latest = self._history.at(np.array(floor(now.present)), ids[theirs]).poses
        # In a time between the two, a body is no further from its drawn place than this.
        reach[theirs] += errors[theirs] + _lengths(latest[:, :3] - poses[theirs, :3])
        apart = _lengths(frame.poses[ours, None, :3] - frame.poses[theirs, :3])
        rows, columns = np.nonzero(apart < reach[ours, None] + reach[theirs])
        a, b = ours[rows], theirs[columns]
        is_watched = self._is_watched(ids)
        keep = (is_watched[a] | is_watched[b]) & ((a < b) | ~suspects[b])
        a, b = a[keep], b[keep]

        # Both are compared with the truth at the later of their times.
        times = np.maximum(now.times[a], now.times[b])
        ticks = np.floor(times).astype(np.int64)
        true_a, true_b = (self._history.at(np.array([ticks, ticks + 1]), ids[n]) for n in (a, b))
        start, end = (true_b.poses - true_a.poses)[..., :3]
        true_offsets = start + (end - start) * (times - ticks)[:, None]
        slips = _lengths((frame.poses[b] - frame.poses[a])[:, :3] - true_offsets)
        turns = _angles(frame.poses[a], true_a.poses[0]) * radii[a]
        turns += _angles(frame.poses[b], true_b.poses[0]) * radii[b]
        excused = (errors[a] + errors[b]) * self._is_forgiving
        # Shapes are slow to compare, so only the pairs that could set a record get that far.
        near = radii + self._clearances[frame.kinds]
        may_touch = _lengths(true_offsets) < near[a] + near[b] + TOUCHING_LINKED
        may_overlap = apart[rows, columns][keep] < radii[a] + radii[b]
        may_touch &= slips - excused > max(self.gap, LEAST)
        may_overlap &= slips + turns - excused > max(self.overlap, LEAST)
        for i in np.flatnonzero(may_touch | may_overlap).tolist():
            pair = [int(a[i]), int(b[i])]
            if (contact := self._true_pair(judged, pair, int(ticks[i]))) is None:
                continue
            if may_touch[i] and contact.touches():
                self._note("gap", slips[i] - excused[i], now, *pair)
            if may_overlap[i] and self._must_keep_apart(now, pair, contact):
                self._note("overlap", contact.overlap(frame.poses[pair]) - excused[i], now, *pair)

    def _true_pair(self, judged: _Judged, pair: list[int], tick: int) -> TruePair | None:
        """Return the truth about a pair up to a tick, or None if it is not to be judged."""
        now, first_tick = judged.sighting, tick
        ids, generations = now.frame.ids[pair], now.frame.generations[pair]
        if self._is_forgiving:
            # The client needs time to learn of a contact, and then to blend one of the two.
            first_tick = floor(now.first_tick - now.blend_ticks)
            if judged.steady_since[pair].max() > first_tick or not self._has_blends:
                return None
        first, second = (self._match.world.get(number) for number in ids.tolist())
        if first is None or second is None or first_tick < self._history.oldest_tick:
            return None
        truth = self._history.between(first_tick, tick + 1, ids)
        if truth.jumped.any() or (generations != (first.generation, second.generation)).any():
            return None
        return TruePair(first, second, truth)

    def _must_keep_apart(self, now: _Sighting, pair: list[int], contact: TruePair) -> bool:
        """Return whether a pair's overlap counts.

        Where the present meets the past, strangers may be drawn through each other. A forgiving
        probe minds that only if one is the player's own, or if the two are in touch.
        """
        if (now.frame.carriers[pair] >= 0).any() or not contact.collides():
            return False
        is_own = not now.own.isdisjoint(now.frame.ids[pair].tolist())
        return not self._is_forgiving or is_own or contact.touches()


def _continuing(before: _Sighting, now: _Sighting) -> tuple[Ints, Ints]:
    """Return the indices, in two frames, of the entities that are in both and have not jumped."""
    old, new = before.frame, now.frame
    _, was, at = np.intersect1d(old.ids, new.ids, assume_unique=True, return_indices=True)
    same = before.is_real[was] & now.is_real[at] & (old.generations[was] == new.generations[at])
    same &= old._rows[was, TELEPORTS] == new._rows[at, TELEPORTS]
    same &= now.placed_at[at] <= np.maximum(before.placed_at[was], now.newest_tick)
    # A rider jumps with its carrier.
    carriers = new.carriers[at]
    if not same.all():
        same &= ~np.isin(carriers, new.ids[at[~same]])
    return was[same], at[same]


def _share_made_up(corrections: Floats, before: _Sighting, now: _Sighting, ticks: float) -> Floats:
    """Return how much of its error each entity may make up between two frames.

    A whole jump, from one side of the truth to the other, is twice the error. The client jumps for
    a correction that is too long to ease, unless that ends a gap in the snapshots.
    """
    ends_a_gap = now.newest_tick - before.newest_tick >= ticks + GAP_TICKS
    may_jump = (corrections > SMOOTHING.longest) & (not ends_a_gap)
    return np.where(may_jump, 2, min(EASING_SHARE * ticks, 2))
