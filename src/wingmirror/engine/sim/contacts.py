"""The contacts of a tick, as a game reads them."""

from collections.abc import Iterable
from typing import NamedTuple

from wingmirror.engine.physics.contacts import pushes_on
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.vectors import Vec


class Contact(NamedTuple):
    """A push on `entity` by `other`, which is None for static geometry."""

    entity: Entity
    other: Entity | None
    # Where they touched, and the direction of the push.
    point: Vec
    normal: Vec
    # In newton seconds, before any bounce. A body at rest gets its weight times `DT`.
    impulse: float


def contacts_of(entities: EntityStore, some: Iterable[Entity]) -> list[Contact]:
    """Return what pushed each of some entities in the latest physics step, in a fixed order."""
    contacts = [
        Contact(entity, entities.by_id[by.key] if by else None, point, normal, impulse)
        for entity in some
        for by, point, normal, impulse in pushes_on(entities.space, entity.body)
        # Rapier keeps the last contacts of bodies that it no longer steps.
        if not entity.body.held or (by is not None and not by.held)
    ]
    return sorted(contacts, key=lambda c: (c.entity.id, c.other.id if c.other else -1, c.point))
