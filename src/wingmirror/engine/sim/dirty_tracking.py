"""Dirty tracking: noticing which entities have changed, and which player changed them.

Nothing walks all entities in a tick. The awake and the guided are taken to change in every tick,
and any other entity is marked when it is placed, removed, given away or has a field set.
`World.step` returns the marked ids, for the server to capture or the client to roll back. An awake
entity that has a field set is only noted as *edited*, so that the server need not read the others'.
"""

from collections.abc import Container, Set
from typing import Any, NamedTuple

from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_states import SimState
from wingmirror.engine.sim.fields import Field
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.errors import WingmirrorError


class _Suspect(NamedTuple):
    """A field that was set out of its range, and may yet be put right."""

    author: int
    last_legal_value: Any


class DirtyTracker:
    def __init__(self, awake: Container[int], *, authoritative: bool) -> None:
        # While the game acts for one player, that player's character. It answers for bad values.
        self.author: int | None = None
        self._dirty: set[int] = set()
        self._edited: set[int] = set()
        self._awake, self._authoritative = awake, authoritative
        self._suspects: dict[tuple[Entity, str], _Suspect] = {}

    def mark(self, number: int) -> None:
        self._dirty.add(number)

    @property
    def marked(self) -> Set[int]:
        """The ids that `take` would return."""
        return self._dirty

    def take(self) -> frozenset[int]:
        """Return the ids that were marked since the last call."""
        dirty = frozenset(self._dirty)
        self._dirty.clear()
        return dirty

    def take_edited(self) -> set[int]:
        """Return the ids of those that have had a field set while awake, since the last call."""
        edited, self._edited = self._edited, set()
        return edited

    def field_changes(self, entity: Entity, name: str, field: Field, value: Any) -> None:
        """Take note that a field is about to get a new value."""
        if not self._authoritative:
            if field.is_servers and entity.id < MAX_ENTITIES:
                raise WingmirrorError(
                    f"a client changed {entity.kind}.{name}, which only the server may change: "
                    "give its system predicted=False, or do it under `if world.authoritative`"
                )
        elif self.author is not None and not field.holds(value):
            old = getattr(entity, name)
            self._suspects.setdefault((entity, name), _Suspect(self.author, old))
        (self._edited if entity.id in self._awake else self._dirty).add(entity.id)

    def undo_illegal_values(self) -> dict[int, WingmirrorError]:
        """Give each field that an author has left out of its range its last legal value back.

        Returns an error for each such author. A value that has since been put right, or whose
        entity has gone, is no fault: a game may let health dip below zero and then despawn.
        """
        faults = {}
        suspects, self._suspects = self._suspects, {}
        for (entity, name), suspect in suspects.items():
            is_legal = entity.spec.fields[name].holds(getattr(entity, name))
            if not is_legal and entity.sim_state is not SimState.REMOVED:
                faults[suspect.author] = illegal_value(entity, name)
                vars(entity)[name] = suspect.last_legal_value
        return faults


def illegal_value(entity: Entity, name: str) -> WingmirrorError:
    """Return the error for a field that holds a value which its declaration does not allow."""
    return WingmirrorError(
        f"{entity.kind}.{name} has become {getattr(entity, name)!r} in entity {entity.id}: keep it "
        f"{entity.spec.fields[name].values}, or declare it otherwise"
    )
