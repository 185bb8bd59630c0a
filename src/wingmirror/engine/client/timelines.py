"""Timelines: which time each entity is drawn in.

The client knows the past, from snapshots, and guesses the present. There is one rule: whatever
the player could touch is drawn in the present, so that what is seen is what is hit, together with
all that is in touch with it (`contact_groups.py`). Everything else is drawn in the past, straight
from the interpolation buffer. A passenger can touch nothing, so for them all is in the past.

What is not simply in the past has a track, which blends its pose between the two times and carries
the offset that smooths corrections. Whatever happens to an entity with a track shows at once.

A mover's pose is known at any tick, so it is in the present however far off it is.

A predicted spawn has no past, and its provisional id may stand for another entity at the next
tick, so it never has a track: it is drawn in the present for as long as it exists.
"""

from dataclasses import dataclass, field
from math import dist, floor, hypot
from typing import NamedTuple

import numpy as np

from wingmirror.engine.client import smoothing
from wingmirror.engine.client.clock_sync import Clock
from wingmirror.engine.client.contact_groups import ContactGroups
from wingmirror.engine.client.joint_drawing import close_joints
from wingmirror.engine.client.prediction import Predictor
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.settings import ClientSettings, Remotes
from wingmirror.engine.protocol.rows import CARRIER, KIND
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.entity_states import Mode, SimState
from wingmirror.engine.sim.movers import motion_between, pose_on_path
from wingmirror.engine.sim.time import DT
from wingmirror.engine.sim.world import World
from wingmirror.vectors import Pose, advance, between, compose


class Focus(NamedTuple):
    """What belongs in the present, as of one snapshot."""

    # The player's character, what it controls, and what is joined to that. A passenger has none.
    own: set[int]
    # The remotes that the player could touch by the time that a blend is over.
    in_reach: set[int]
    # The dormant and the fixed among those, which need no track.
    obstacles: set[int]
    remotes: Remotes


@dataclass(slots=True)
class Track:
    """How one entity that is not simply in the past is being drawn."""

    # This runs from 0, in the past, to 1, in the present.
    weight: float
    # Seconds for which it stays in the present once it is no longer wanted there.
    linger: float = 0.0
    # On the way back to the past, the track of its group whose weight it follows.
    leader: "Track | None" = None
    offset: smoothing.VisualOffset = field(default_factory=smoothing.VisualOffset)
    # Its twin's velocity and spin when it was last drawn.
    motion: smoothing.Twist = smoothing.NOTHING


class _PastPose(NamedTuple):
    # The id of the carrier in whose axes the pose is, or -1 for the world's.
    carrier: int
    pose: Pose
    speed: float


class Timelines:
    def __init__(
        self, world: World, replica: Replica, predictor: Predictor, settings: ClientSettings
    ) -> None:
        self._world, self._replica, self._predictor = world, replica, predictor
        self._buffer = replica.interpolation
        self._groups = ContactGroups(world, replica)
        self._settings = settings
        self._has_path = np.array([kind.path is not None for kind in replica.layout.kinds])
        self.tracks: dict[int, Track] = {}
        self._wanted: set[int] = set()
        self._obstacles: set[int] = set()
        # Whether anything but the player's own may be in the present.
        self._shows_remotes = False
        self._spawned_kinds: set[Kind] = set()
        self.own: set[int] = set()
        # The two times being drawn, in ticks, and the pose of each entity that is not in the past.
        self.present = 0.0
        self.past = 0.0
        self.shown: dict[int, Pose] = {}

    @property
    def blend_seconds(self) -> float:
        """How long an entity takes to move from one timeline to the other."""
        return max(self.present - self.past, 1.0) * DT / self._settings.blend_pace

    def time_of(self, track: Track) -> float:
        """Return the time, in ticks, that a track is being drawn in."""
        return self.past + (self.present - self.past) * track.weight

    def reconciled(self, focus: Focus, gap_ticks: float) -> None:
        """Take in the result of a reconciliation, without letting anything drawn jump.

        `gap_ticks` is how much further on the snapshot is than the time that has passed explains.
        """
        self.own, self._shows_remotes = focus.own, bool(focus.own) and focus.remotes == "predicted"
        # A snapshot that has overtaken the prediction takes the present along.
        self.present = max(self.present, self._replica.tick - 1)
        self._wanted = focus.own | self._known_movers() if focus.own else set()
        if focus.remotes == "interpolated":
            self.tracks = {n: track for n, track in self.tracks.items() if n in self._wanted}
        if self._shows_remotes:
            self._wanted |= focus.in_reach | self._replacements() | self._settling(focus.obstacles)
        self._wanted = {number for number in self._wanted if number in self._replica}
        leaving = self._group_tracks() if focus.remotes == "predicted" else []

        drawn = dict(self.shown)
        due = self._wanted.union(*leaving)
        for number in self._show_news_at_once(due, focus, drawn):
            drawn.pop(number, None)
        old = set(self.tracks)
        self._add_tracks(due, drawn)
        self._start_together(self._wanted.intersection(self.tracks) - old)
        for group in leaving:
            members = map(self.tracks.__getitem__, group & old)
            leader = max(members, key=lambda t: (t.weight, t.linger))
            for track in map(self.tracks.__getitem__, group):
                # A newcomer that needs no blend goes straight to its group's time.
                track.weight = min(track.weight, leader.weight)
                track.leader = None if track is leader else leader
        self._show(drawn, gap_ticks)

    def _known_movers(self) -> set[int]:
        if not self._world.space.has_movers:
            return set()
        ids = self._replica.ids
        return set(ids[self._has_path[self._replica.rows[ids, KIND]]].tolist())

    def _replacements(self) -> set[int]:
        """Return the new entities that may be the server's versions of predicted spawns."""
        born = filter(None, map(self._world.get, self._replica.born))
        return {twin.id for twin in born if twin.spec in self._spawned_kinds}

    def _settling(self, obstacles: set[int]) -> set[int]:
        """Return the obstacles that have yet to come to rest in the past, and so need a blend."""
        waiting = self._buffer.waiting([*obstacles, *self._obstacles])
        return {
            number
            for number, past in self._past_poses(waiting).items()
            if self._has_shown_jumps(number) and not self._needs_no_blend(number, past)
        }

    def _has_shown_jumps(self, number: int) -> bool:
        return self._buffer.has_shown(number, self._replica.jumped_at[number])

    def _group_tracks(self) -> list[set[int]]:
        """Add to the wanted all that is in touch with them. Return the other tracks' groups."""
        others = sorted(n for n in self.tracks if n not in self._wanted and n in self._replica)
        leaving = [{number} for number in others if number not in self._replica.jumped]
        self._groups.grow([self._wanted, *leaving])
        return [group for group in leaving if group]

    def _show_news_at_once(self, due: set[int], focus: Focus, drawn: dict[int, Pose]) -> set[int]:
        """Show the births, deaths and teleports of what is in the present. Return those ids."""
        replica, world = self._replica, self._world
        jumped = {n for n in replica.jumped if n in self.tracks}
        jumped |= {n for n in due if n not in self.tracks and not self._has_shown_jumps(n)}
        if focus.own & jumped:
            # The camera cuts, so what the player has been put into needs no blend.
            jumped |= focus.own.difference(self.tracks)
        jumped |= {rider.id for n in jumped if n in world for rider in world[n].riders.values()}
        obstacles = focus.obstacles if self._shows_remotes else set()
        # Those of the last snapshot count too, since this one may have removed them.
        waiting = self._buffer.waiting(list((obstacles | self._obstacles) - due))
        self._obstacles = obstacles
        # Whoever has just got off one of those is still on it in the past, and must not go along.
        for number, past in self._past_poses(self._buffer.riders_of(jumped)).items():
            if number not in jumped:
                waiting.append(number)
                if number not in drawn and (pose := self._drawn_pose(past)) is not None:
                    drawn[number] = pose
        self._buffer.skip_ahead([*jumped, *waiting])
        for number in jumped.union(waiting):
            self.tracks.pop(number, None)
            # What has skipped ahead would hang until the past caught up, so it starts a blend back.
            if number in due or (self._shows_remotes and self._is_free(number)):
                self.tracks[number] = Track(1.0, self.blend_seconds)
        replica.jumped.clear()
        replica.born.clear()
        return jumped

    def _is_free(self, number: int) -> bool:
        """Return whether an entity can move by itself: it is not gone, fixed, dormant or riding."""
        twin = self._world.get(number)
        if twin is None or twin.spec.fixed or not twin.spec.has_body:
            return False
        return twin.carrier is None and twin.mode is not Mode.DORMANT

    def _add_tracks(self, ids: set[int], drawn: dict[int, Pose]) -> None:
        """Start a blend for each of these that is in the past, and note where it is `drawn`."""
        new = [number for number in ids if number not in self.tracks]
        for number, past in self._past_poses(new).items():
            self.tracks[number] = Track(float(self._needs_no_blend(number, past)))
            if (pose := self._drawn_pose(past)) is not None:
                drawn[number] = pose

    def _start_together(self, new: set[int]) -> None:
        """Have new tracks that touch no other remote all blend, if any of them needs to."""
        groups = [{number} for number in sorted(new) if self.tracks[number].weight < 1]
        if 0 < len(groups) < len(new):
            self._groups.grow([set(), *groups])
            for group in groups:
                if (remotes := group - self.own) <= new:
                    for number in remotes:
                        self.tracks[number].weight = 0.0

    def _drawn_pose(self, past: _PastPose) -> Pose | None:
        """Return where an entity that has no track is drawn, or None if its carrier is not."""
        if past.carrier < 0:
            return past.pose
        under = self._carrier_pose(past.carrier, self._past_poses([past.carrier]))
        return under and compose(under, past.pose)

    def _needs_no_blend(self, number: int, past: _PastPose) -> bool:
        """Return whether an entity is in the same place in both timelines, or has just set off."""
        if carrier := int(self._replica.rows[number, CARRIER]):
            under = self._past_poses([carrier - 1]).get(carrier - 1)
            return bool(under and under.carrier < 0 and self._needs_no_blend(carrier - 1, under))
        state, settings = self._replica.states[number].tolist(), self._settings
        if (speed := hypot(*state[7:10])) < settings.still_speed:
            return dist(state[:3], past.pose[:3]) < settings.still_distance
        # While the past catches up after an outage, it may have set off seconds ago.
        late_ticks = self._replica.tick - self.past - settings.interpolation_delay / DT
        is_recent = late_ticks <= 2 * settings.clock.least_gap_ticks
        return is_recent and past.carrier < 0 and past.speed < speed * settings.starting_share

    def advance(self, clock: Clock, seconds: float, woken: set[int]) -> None:
        """Move on to a new frame. What prediction has `woken` is in the present before it moves."""
        # A frame is drawn between the last two ticks, so it is a tick behind the clock.
        self.present, self.past = min(clock.present - 1, self._world.tick), clock.past
        self._buffer.advance(self.past)
        if self._shows_remotes and (
            woken := {n for n in woken - self._wanted if n in self._replica}
        ):
            self._wanted |= woken
            self._buffer.skip_ahead([n for n in woken if not self._has_shown_jumps(n)])
            self._add_tracks(woken, {})
        blend, settings = self.blend_seconds, self._settings
        # Followers go after the leaders whose weights they follow.
        for number, track in sorted(self.tracks.items(), key=lambda each: bool(each[1].leader)):
            # While a clock is catching up, less of the pace is left for hiding anything else.
            pace = clock.past_pace + (clock.present_pace - clock.past_pace) * track.weight
            spare = max(settings.clock.most_catch_up - abs(pace - 1), 0.0)
            step = seconds / blend * min(spare / settings.blend_pace, 1.0)
            if number in self._wanted:
                track.linger, track.leader, goal = blend, None, 1.0
            elif track.leader is not None:
                track.linger, goal = track.leader.linger, track.leader.weight
            else:
                goal = float(track.linger > 0)
                track.linger -= seconds
            track.weight += min(max(goal - track.weight, -step), step)
            if track.weight != goal:
                spare = max(spare - settings.blend_pace, 0.0)
            track.offset.advance(seconds, hypot(*track.motion[:3]), spare)
            if track.weight <= 0 and goal <= 0 and track.offset.is_gone:
                del self.tracks[number]
        self._show({}, 0.0)

    def _show(self, drawn: dict[int, Pose], gap_ticks: float) -> None:
        """Work out every track's pose. Each that was `drawn` gets the offset to keep it there."""
        world, tracks = self._world, self.tracks
        # A twin that prediction has despawned keeps its track, and so is not drawn in the past.
        twins = [*filter(None, map(world.get, tracks)), *self._spawns_to_show()]
        blending = [number for number, track in tracks.items() if track.weight < 1]
        carriers = [t.carrier.id for t in twins if t.carrier and t.carrier.id not in tracks]
        past = self._past_poses(blending + carriers)
        self.shown = {}
        # A rider's pose follows from the finished pose of its carrier.
        for group in ([t for t in twins if not t.carrier], [t for t in twins if t.carrier]):
            poses = {twin: pose for twin in group if (pose := self._blended_pose(twin, past))}
            if world.entities.joint_count:
                character = world.get(self._predictor.character) if self.own else None
                close_joints(poses, character and (character.carrier or character))
            for twin, pose in poses.items():
                if (track := tracks.get(twin.id)) is not None:
                    is_free = twin.carrier is None and twin.spec.path is None
                    motion = twin.state[7:] if is_free else smoothing.NOTHING
                    if (old := drawn.get(twin.id)) is not None:
                        self._hide_jump(track, smoothing.difference(old, pose), motion, gap_ticks)
                    track.motion, pose = motion, track.offset.applied_to(pose)
                self.shown[twin.id] = pose

    def _hide_jump(
        self, track: Track, offset: smoothing.Twist, motion: smoothing.Twist, gap_ticks: float
    ) -> None:
        clock = self._settings.clock
        if clock.least_gap_ticks < gap_ticks <= clock.longest_catch_up_ticks:
            track.offset.fall_behind(offset)
        else:
            changes = zip(track.motion, motion, strict=True)
            track.offset.correct(offset, tuple([(a - b) * track.weight for a, b in changes]))

    def _blended_pose(self, twin: Entity, past: dict[int, _PastPose]) -> Pose | None:
        """Return a twin's pose between the two times, or None if its carrier is not drawn."""
        if twin.sim_state is SimState.STRANDED:
            return None
        weight = self.tracks[twin.id].weight if twin.id in self.tracks else 1.0
        then = past.get(twin.id) if weight < 1 else None
        if twin.carrier is None:
            pose = self._present_pose(twin)
        elif (under := self._carrier_pose(twin.carrier.id, past)) is None:
            return None
        elif then is not None and then.carrier == twin.carrier.id:
            return compose(under, between(then.pose, twin.offset, weight))
        elif then is not None:
            pose = compose(self._present_pose(twin.carrier), twin.offset)
        else:
            return compose(under, twin.offset)
        if then is not None and then.carrier >= 0:
            # It has got out of something since the time that the past is showing.
            under_then = self._past_poses([then.carrier]).get(then.carrier)
            then = under_then and then._replace(pose=compose(under_then.pose, then.pose))
        return pose if then is None else between(then.pose, pose, weight)

    def _carrier_pose(self, number: int, past: dict[int, _PastPose]) -> Pose | None:
        return self.shown.get(number) or (past[number].pose if number in past else None)

    def _spawns_to_show(self) -> list[Entity]:
        """Return the predicted spawns that are drawn: the player's own, unless a passenger's."""
        spawns = list(self._world.entities.provisional.values())
        if not self._shows_remotes:
            spawns = [
                spawn
                for spawn in spawns
                if any(each.id in self.own for each in (spawn, *spawn.riders.values()))
            ]
        self._spawned_kinds = {spawn.spec for spawn in spawns}
        return spawns

    def _present_pose(self, twin: Entity) -> Pose:
        """Return a twin's pose between its last two ticks, or extrapolated if it is a proxy."""
        if twin.spec.path is not None:
            tick = floor(self.present)
            start, end = pose_on_path(twin, tick), pose_on_path(twin, tick + 1)
            return between(start, end, self.present - tick) if motion_between(start, end) else start
        if twin.mode is Mode.PROXY and twin.id in self._replica:
            ahead = self.present - int(self._replica.confirmed[twin.id])
            return advance(twin.state, min(ahead, self._settings.history_ticks) * DT)
        previous = self._predictor.previous.get(twin)
        if previous is None:
            return twin.state[:7]
        return between(
            previous, twin.state, min(max(self.present - self._world.tick + 1, 0.0), 1.0)
        )

    def _past_poses(self, ids: list[int]) -> dict[int, _PastPose]:
        """Return the poses in the past of those of some entities that exist there."""
        buffer = self._buffer
        if not (ids := [n for n in ids if n in buffer]):
            return {}
        rows, (poses, speeds) = buffer.rows, buffer.drawn(np.array(ids, np.int64))
        return {
            number: _PastPose(rows.item(number, CARRIER) - 1, tuple(pose), speed)
            for number, pose, speed in zip(ids, poses.tolist(), speeds.tolist(), strict=True)
        }
