"""Lag compensation: judging a shot by where its targets were on the shooter's screen.

A client draws most remotes in the past and the nearest in the present, so by the time that its
shot reaches the server, the targets have moved on. With each aimed press the client says which
times it drew (`ViewTimes`, from `client/aim.py`). The server keeps a history of every moving
body's poses, rewinds each target to the time at which it was drawn, and tests the ray against its
shape there. No body is really moved.

What a client draws in the present is a guess, which is wrong when the target has just dodged. So
it says where it drew those too. The server takes its word only as far as a guess could be out,
given how fast that target has really been moving.

It is part of every world, since predicted code may call it too. A client keeps no history, and
so uses present poses.
"""

from collections import deque
from collections.abc import Mapping
from math import floor, hypot, remainder
from typing import Annotated, NamedTuple
from weakref import WeakKeyDictionary

from msgspec import Meta, Struct

from wingmirror.engine.physics import rays
from wingmirror.engine.physics.shapes import STATIC
from wingmirror.engine.physics.space import Hit
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.engine.sim.time import DT
from wingmirror.vectors import Pose, State, Vec, between, compose

# 0.6 s: what a 300 ms link with heavy loss needs. Whoever lags more must lead their targets, so
# that nobody is hit long after reaching cover.
MAX_REWIND_TICKS = 36
# A time is sent in these fractions of a tick, and a blend's weight in these fractions of 1.
TICK_STEPS = 16
WEIGHT_STEPS = 127
# The most remotes for which a client says that it did not draw them in the past.
MAX_PRESENT = 24
# A place is sent as a byte for each axis, in steps of 1/32 m, and so repeats every 8 m.
PLACE_STEPS = 32
# Metres that a body may be from where it was at a tick near the one wanted.
_SLACK = 2.0

_Lag = Annotated[int, Meta(ge=0, le=MAX_REWIND_TICKS * TICK_STEPS)]
_Id = Annotated[int, Meta(ge=0, lt=MAX_ENTITIES)]
_Weight = Annotated[int, Meta(ge=0, le=WEIGHT_STEPS)]


class ViewTimes(Struct, array_like=True, frozen=True, forbid_unknown_fields=True):
    """How far a player's two timelines were behind the tick of their input, in `TICK_STEPS`."""

    past: _Lag = 0
    present: _Lag = 0
    # The remotes that were not in the past, each with how far it had blended to the present.
    weights: Annotated[tuple[tuple[_Id, _Weight], ...], Meta(max_length=MAX_PRESENT)] = ()
    # Where each of those was drawn, as `pack_place` gives it.
    places: Annotated[bytes, Meta(max_length=3 * MAX_PRESENT)] = b""


def pack_place(position: Pose) -> bytes:
    """Return a drawn position as three bytes, in `PLACE_STEPS` to the metre and modulo 256."""
    return bytes(round(axis * PLACE_STEPS) % 256 for axis in position[:3])


def _shift_to_place(place: bytes, position: Pose) -> list[float]:
    """Return the shift from a position to the nearest one that packs as a place."""
    pairs = zip(place, position, strict=False)
    return [remainder(steps - axis * PLACE_STEPS, 256) / PLACE_STEPS for steps, axis in pairs]


class DrawnTimes(NamedTuple):
    """What a client was drawing at an aimed press, as `ViewTimes` has it but in absolute ticks."""

    past: float
    present: float
    weights: tuple[tuple[int, int], ...]
    places: bytes

    def relative_to(self, tick: int) -> ViewTimes:
        """Return these times as they are sent with the input of a tick."""
        past, present = (
            round(min(max(tick - time, 0), MAX_REWIND_TICKS) * TICK_STEPS)
            for time in (self.past, self.present)
        )
        return ViewTimes(past, present, self.weights, self.places)


class Ray(NamedTuple):
    origin: Vec
    direction: Vec
    limit: float


class _PosesAtTick:
    """The poses of all that could move, at the end of one tick."""

    def __init__(self, entities: EntityStore) -> None:
        guided = entities.guided
        # The awake and the guided, each as ids in order and their states.
        self._groups = entities.awake_columns(), (guided.ids, guided.states.take(guided.ids, 0))

    def state(self, number: int) -> State | None:
        for ids, states in self._groups:
            index = int(ids.searchsorted(number))
            if index < len(ids) and ids[index] == number:
                return tuple(states[index].tolist())
        return None

    def near(self, ray: Ray, distance: float) -> list[int]:
        """Return the ids of the bodies that were within a distance of a ray."""
        found: list[int] = []
        for ids, states in self._groups:
            found += ids[rays.passes_near(states[:, :3], *ray, distance)].tolist()
        return found


class LagCompensation:
    """The part of a world that remembers recent poses, and rewinds bodies to them."""

    def __init__(self, entities: EntityStore, tick: int, largest_radius: float) -> None:
        self._entities = entities
        self._history: deque[_PosesAtTick] = deque(maxlen=MAX_REWIND_TICKS + 1)
        self._newest_tick = tick
        self._search_radius = largest_radius + _SLACK
        # By character, the times that its player was drawing at their last aimed press.
        self._views: WeakKeyDictionary[Entity, ViewTimes] = WeakKeyDictionary()
        # The characters whose press is in this tick. Places, unlike lags, hold only for that one.
        self._pressing: set[Entity] = set()

    def start_tick(self, views: Mapping[int, ViewTimes]) -> None:
        """Take in the view times that have come with this tick's inputs, by character."""
        self._pressing.clear()
        for number, view in views.items():
            self._views[self._entities.by_id[number]] = view
            self._pressing.add(self._entities.by_id[number])

    def record(self, tick: int) -> None:
        """Add the present poses to the history. The server calls it at the end of each tick."""
        self._history.append(_PosesAtTick(self._entities))
        self._newest_tick = tick

    def pose(self, viewer: Entity, entity: Entity, tick: int) -> Pose:
        """Return where an entity was drawn for a player whose input is for this tick."""
        view = self._views.get(viewer) or ViewTimes()
        if entity.carrier is not None:
            return compose(self.pose(viewer, entity.carrier, tick), entity.offset)
        # The player's own and all movers are in the present, but a passenger sees only the past.
        controlled = viewer.world.game.controlled(viewer)
        is_passenger = controlled is None and viewer.carrier is not None
        is_present = entity in (viewer, controlled) or bool(entity.spec.path and not is_passenger)
        weight = dict(view.weights).get(entity.id, WEIGHT_STEPS * is_present) / WEIGHT_STEPS
        past = self._rewind(entity, tick - view.past / TICK_STEPS)
        present = self._rewind(entity, tick - view.present / TICK_STEPS)
        pose = between(past, present, weight)
        # A player cannot move the place that they fire from.
        if viewer in self._pressing and entity is not viewer and entity is not viewer.carrier:
            return self._as_guessed(entity, pose, view, tick)
        return pose

    def _as_guessed(self, entity: Entity, pose: Pose, view: ViewTimes, tick: int) -> Pose:
        """Return a rewound pose moved toward where the client says that it drew the entity."""
        ids = [number for number, _ in view.weights]
        place = view.places[3 * ids.index(entity.id) :][:3] if entity.id in ids else b""
        lag_ticks = view.past / TICK_STEPS
        if len(place) < 3 or entity._placed_at >= tick - lag_ticks:
            return pose
        states = (each.state(entity.id) for each in self._since(floor(tick - lag_ticks)))
        speed = max((hypot(*state[7:10]) for state in states if state), default=0.0)
        # At worst, the guess went on at that speed for the whole lag while the body turned back.
        shift = _shift_to_place(place, pose)
        share = min(2 * speed * lag_ticks * DT / max(hypot(*shift), 1e-9), 1.0)
        return (*(axis + by * share for axis, by in zip(pose, shift, strict=False)), *pose[3:])

    def ray(self, viewer: Entity, ray: Ray, layers: int, tick: int) -> Hit | None:
        """Cast a ray through the world as it was drawn for a player, and return the first hit."""
        space, by_id = self._entities.space, self._entities.by_id
        moved = self._movers_near(ray, self._views.get(viewer) or ViewTimes(), tick) | {viewer.id}
        # What has not moved is still where it was drawn, so Rapier can be asked about it.
        static = space.ray(*ray, layers & STATIC)
        held = space.ray_on_bodies(*ray, layers, lambda n: n not in moved and by_id[n].body.held)
        hits = [hit for hit in (static, held) if hit is not None]
        for entity in filter(None, map(by_id.get, sorted(moved))):
            if entity is not viewer and entity.carrier is None and entity.body.solid.layer & layers:
                pose = self.pose(viewer, entity, tick)
                found = rays.cross(entity.body.solid, pose, *ray)
                if found is not None:
                    hits.append(Hit(*found, entity.id))
        return min(hits, key=lambda hit: hit.distance, default=None)

    def _movers_near(self, ray: Ray, view: ViewTimes, tick: int) -> set[int]:
        """Return the ids of the moving bodies that may have been drawn in a ray's way."""
        ids = {number for number, _ in view.weights}
        history = self._since(floor(tick - view.past / TICK_STEPS))
        samples = history[:: MAX_REWIND_TICKS // 3]
        if self._entities.space.has_movers:
            samples += self._since(floor(tick - view.present / TICK_STEPS))[:1]
        # The later samples find what only began to move after the time that was drawn.
        for poses in (*samples, _PosesAtTick(self._entities)):
            ids.update(poses.near(ray, self._search_radius))
        return ids

    def _rewind(self, entity: Entity, time: float) -> Pose:
        """Return an entity's pose at a time in ticks, but not before it spawned or teleported."""
        time = max(time, entity._placed_at + 1)
        tick = floor(time)
        before, after = (self._pose_at_tick(entity, each) for each in (tick, tick + 1))
        return between(before, after, time - tick)

    def _pose_at_tick(self, entity: Entity, tick: int) -> Pose:
        # A body that was held at that tick is not in its record. It was where it next moved from.
        poses = (each.state(entity.id) for each in self._since(tick))
        return next(filter(None, poses), entity.state)[:7]

    def _since(self, tick: int) -> list[_PosesAtTick]:
        """Return the history from a tick on, or all of it if it does not go back so far."""
        return list(self._history)[max(len(self._history) - 1 - (self._newest_tick - tick), 0) :]
