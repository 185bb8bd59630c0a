"""Dormancy: bodies that cost nothing, in a tick or on the wire, until something disturbs them.

    simulated --undisturbed for long enough (server only)--> dormant
    dormant   --a mover comes near, or the game wakes it--> simulated
    dormant   --what it rests on or hangs from moves, wakes or goes--> simulated

This takes the place of a physics engine's sleep, which no snapshot carries and no rollback
restores. Any entity spawned with `dozes` takes part. A game adds its own reasons to stay awake in
`Entity.stays_awake`, and calls `World.wake` before it does anything to a body that may be dormant.
"""

from dataclasses import dataclass
from math import dist, hypot
from typing import NamedTuple

import numpy as np

from wingmirror.engine.physics.shapes import BODIES
from wingmirror.engine.physics.space import GRAVITY
from wingmirror.engine.sim.broad_phase import BroadPhase
from wingmirror.engine.sim.entity import Entity, joined_to
from wingmirror.engine.sim.entity_states import Change, SimState
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.engine.sim.quantisation import snap
from wingmirror.engine.sim.support import SUPPORT, reach_down, rests_on, stands_on
from wingmirror.engine.sim.time import DT
from wingmirror.vectors import State


@dataclass(frozen=True, slots=True)
class DormancySettings:
    # A mover wakes what it could reach in this many ticks, so that contact never finds it held,
    lookahead_ticks: int = 3
    # and this many metres more, for a mover that is only starting.
    wake_margin: float = 0.3
    # Slower than these (m/s, m/s, rad/s) is still. Springs take longest to settle vertically.
    still_horizontal: float = 0.1
    still_vertical: float = 0.15
    still_spin: float = 0.1
    # Long enough that a car does not doze between two shoves.
    doze_ticks: int = 300
    # Long enough for a new body's springs to find its ride height.
    settle_ticks: int = 30
    # A body that goes faster than this (m/s) is doing more than settling, and is new no more.
    settle_speed: float = 1.0
    # Metres. Dozing quantises a body's pose, and nobody should be near enough to see it move.
    player_distance: float = 15.0
    # A simulated body wakes what dozed on it once any part of it has moved this many metres,
    support_travel: float = 0.005
    # or as soon as the game changes its speed by this (m/s), since a dormant load may block it.
    support_speed: float = 0.0005


DORMANCY = DormancySettings()


class _Support(NamedTuple):
    """A simulated body that a dormant one rests on or hangs from, and its state at the time."""

    entity: Entity
    state: State


class Dormancy:
    """The part of a world that wakes and dozes its bodies."""

    def __init__(self, entities: EntityStore, broad_phase: BroadPhase) -> None:
        self._entities, self._broad_phase = entities, broad_phase
        # Between steps, a client's bodies change only to match a snapshot, which wakes nothing.
        self.is_stepping = False
        # The supports of each body that dozed on simulated ones. Only the server dozes bodies.
        self._supports: dict[Entity, list[_Support]] = {}

    def wake(self, entity: Entity) -> None:
        """Wake an entity if it is dormant, with all that rests on it or is joined to it."""
        waking = [entity]
        for each in waking:
            if each.sim_state is SimState.DORMANT:
                each.still_ticks = 0
                self._entities.transition(each, Change.WAKE)
                waking += self._dependants(each)

    def wake_dependants(self, entity: Entity) -> None:
        """Wake what rests on a body or hangs from it, before the body moves, changes or goes."""
        if self._entities.authoritative or self.is_stepping:
            for other in self._dependants(entity):
                self.wake(other)

    def _dependants(self, entity: Entity) -> list[Entity]:
        """Return the bodies that are joined to one, and the dormant ones that rest on it."""
        entities, solid, found = self._entities, entity.body.solid, joined_to(entity)
        if entities.dormant and entity.body.present and solid.layer:
            x, y, _ = entity.position
            if near := entities.dormant.touching(x, y, solid.radius + SUPPORT.touch) - {entity.id}:
                entities.refresh_queries()
                others = map(entities.by_id.__getitem__, sorted(near))
                found += [other for other in others if rests_on(entities.space, other, entity)]
        return found

    def wake_floor(self, entity: Entity) -> None:
        """Wake what a body's wheels or legs stand on, so that it feels the weight."""
        entities = self._entities
        if entity.spec.clearance and entities.dormant:
            x, y, _ = entity.position
            if near := entities.dormant.touching(x, y, entity.body.solid.radius):
                for other in self._within_reach(entity):
                    if other.id in near and stands_on(entities.space, entity, other):
                        self.wake(other)

    def _within_reach(self, entity: Entity) -> list[Entity]:
        """Return the other bodies that are near enough for this one to rest on, in order of id."""
        entities, reach = self._entities, reach_down(entity.spec)
        entities.refresh_queries()
        keys = entities.space.within(entity.body.solid, entity.state, reach, BODIES)
        others = sorted(key for key in keys if key is not None and key != entity.id)
        return [entities.by_id[key] for key in others]

    def doze(self, entities: list[Entity]) -> None:
        """Make entities dormant, at quantised poses, so that every client has those exactly."""
        staying = set(self._entities.awake(Entity)).difference(entities)
        for entity in entities:
            self._supports.pop(entity, None)
            if staying:
                self._note_supports(entity, staying)
        for entity, state in zip(entities, snap([e.state for e in entities]), strict=True):
            entity.is_new = False
            entity.still_ticks = 0
            self._entities.place(entity, state, Change.DOZE)

    def _note_supports(self, entity: Entity, awake: set[Entity]) -> None:
        space = self._entities.space
        near = [other for other in self._within_reach(entity) if other in awake]
        supports = [other for other in near if rests_on(space, entity, other)]
        supports += [other for other in joined_to(entity) if other in awake]
        if supports:
            self._supports[entity] = [_Support(other, other.state) for other in supports]

    def _wake_on_moving_supports(self) -> None:
        for entity, supports in list(self._supports.items()):
            awake = [each for each in supports if each.entity.sim_state is SimState.SIMULATED]
            if any(map(_has_moved, awake)):
                self.wake(entity)
            if not awake or entity.sim_state is not SimState.DORMANT:
                del self._supports[entity]

    def wake_around(self, mover: Entity, speed: float) -> None:
        """Wake the dormant bodies that a mover at this speed is about to reach."""
        entities, solid, state = self._entities, mover.body.solid, mover.state
        distance = speed * DORMANCY.lookahead_ticks * DT + DORMANCY.wake_margin
        if candidates := entities.dormant.touching(state[0], state[1], solid.radius + distance):
            near = entities.space.within(solid, state, distance, solid.hits & BODIES)
            for key in sorted(candidates.intersection(near)):
                self.wake(entities.by_id[key])
            if distance < mover.spec.clearance + SUPPORT.drop:
                self.wake_floor(mover)

    def wake_for_movers(self) -> None:
        """Wake whatever any moving body is about to reach. Call it before the physics step."""
        self._wake_on_moving_supports()
        if not self._entities.dormant:
            return
        seconds = DORMANCY.lookahead_ticks * DT
        for mover in self._broad_phase.near_dormant(seconds, DORMANCY.wake_margin):
            _, _, _, _, _, _, _, vx, vy, vz, wx, wy, wz = mover.state
            speed, solid = hypot(vx, vy, vz), mover.body.solid
            if not solid.upright:
                speed += hypot(wx, wy, wz) * solid.radius
            if (effort := mover.effort()) > speed:
                speed = effort
            if speed > mover.spec.wake_speed:
                self.wake_around(mover, speed)

    def doze_the_undisturbed(self) -> None:
        """Doze whatever has been still for long enough. The server calls it after each tick."""
        still = []
        for entity in self._entities.awake(Entity):
            if entity.dozes:
                if not entity.stays_awake() and _is_still(entity.state) and not _is_driven(entity):
                    still.append(entity)
                else:
                    entity.still_ticks = 0
                    if entity.is_new:
                        entity.is_new = (
                            entity.speed < DORMANCY.settle_speed and not entity.stays_awake()
                        )
        if not still:
            return
        ready = []
        for entity, watched in zip(still, self._near_players(still), strict=True):
            entity.still_ticks = 0 if watched and not entity.is_new else entity.still_ticks + 1
            needed_ticks = DORMANCY.settle_ticks if entity.is_new else DORMANCY.doze_ticks
            if entity.still_ticks >= needed_ticks:
                ready.append(entity)
        partners = {entity: self._partners(entity) for entity in ready}
        while waiting := [each for each in partners if not partners[each] <= partners.keys()]:
            for entity in waiting:
                del partners[entity]
        if partners:
            self.doze(list(partners))

    def _partners(self, entity: Entity) -> set[Entity]:
        """Return the simulated bodies that this one must doze with, or not at all.

        They are those that are joined to it, and those in its stack that are soon to doze too.
        Quantising only a part of a stack would jolt the rest, which would wake that part again.
        """
        space = self._entities.space
        stacked = [
            other
            for other in self._within_reach(entity)
            if other.still_ticks
            and (stands_on(space, entity, other) or stands_on(space, other, entity))
        ]
        return {e for e in (*joined_to(entity), *stacked) if e.sim_state is SimState.SIMULATED}

    def _near_players(self, entities: list[Entity]) -> list[bool]:
        """Return for each entity whether a player is near enough to see it doze."""
        players = self._entities.players
        if not players:
            return [False] * len(entities)
        eyes = self._entities.positions_of([each.carrier or each for each in players.values()])
        squares = np.zeros((len(entities), len(players)))
        for own, theirs in zip(self._entities.positions_of(entities).T, eyes.T, strict=True):
            squares += np.square(own[:, None] - theirs)
        near: list[bool] = (squares.min(axis=1) < DORMANCY.player_distance**2).tolist()
        return near


def _has_moved(support: _Support) -> bool:
    body, now, then = support.entity.body, support.entity.state, support.state
    # A small turn is twice the distance between the two rotations.
    travel = dist(now[:3], then[:3]) + 2 * dist(now[3:7], then[3:7]) * body.solid.radius
    if travel > DORMANCY.support_travel:
        return True
    if not body.disturbed:
        return False
    vx, vy, vz, *spin = (new - old for new, old in zip(body.motion(), now[7:], strict=True))
    if body.solid.falls:
        # A push that only cancels the gravity of the coming step moves nothing.
        vz = min(abs(vz), abs(vz - GRAVITY * DT))
    return hypot(vx, vy, vz) + hypot(*spin) * body.solid.radius > DORMANCY.support_speed


def _is_driven(entity: Entity) -> bool:
    return any(joint.is_driven for joint in entity._joints)


def _is_still(state: State) -> bool:
    return (
        hypot(state[7], state[8]) < DORMANCY.still_horizontal
        and abs(state[9]) < DORMANCY.still_vertical
        and hypot(*state[10:]) < DORMANCY.still_spin
    )
