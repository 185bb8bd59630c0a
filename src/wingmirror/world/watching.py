"""Noticing when a field is set that the engine would otherwise not look at, or must not allow.

An entity's class is swapped for a subclass in which such fields have a setter. Reading them stays
as fast as ever, and a body that the server is simulating, which is captured anyway, has none.
"""

from functools import cache
from typing import Any

from wingmirror.errors import WingmirrorError
from wingmirror.world.entity import Entity
from wingmirror.world.fields import Field
from wingmirror.world.ids import MAX_ENTITIES


class _Setter:
    def __init__(self, name: str, field: Field) -> None:
        self._name, self._field = name, field

    def __set__(self, entity: Entity, value: Any) -> None:
        values, world = vars(entity), entity.world
        if values[self._name] == value:
            return
        if self._field.is_servers and not world.authoritative and entity.id < MAX_ENTITIES:
            raise WingmirrorError(
                f"a client changed {entity.kind}.{self._name}, which only the server may change: "
                "give its system predicted=False, or do it under `if world.authoritative`"
            )
        values[self._name] = value
        world.touched.add(entity.id)


@cache
def watched(cls: type[Entity], *, awake: bool, authoritative: bool) -> type[Entity]:
    setters = {
        name: _Setter(name, field)
        for name, field in cls.declared.items()
        if not awake or (field.is_servers and not authoritative)
    }
    if not setters:
        return cls
    subclass = type(cls.__name__, (cls,), {"__module__": cls.__module__})
    for name, setter in setters.items():
        setattr(subclass, name, setter)
    return subclass
