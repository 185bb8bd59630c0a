"""Compound fields that fit a row: vectors, and references to entities.

Each is kept in the entity's `__dict__` as plain number fields, under names such as `aim.x`. So it
is sent, rolled back, hashed and recorded by the code that does so for any number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from wingmirror.engine.sim.fields import (
    MAX_STEPS,
    CompoundField,
    Field,
    SeenBy,
    SetBy,
    declare,
    real_field,
    set_column,
)
from wingmirror.errors import WingmirrorError

_AXES = "xyzw"
# A reference is 0 for none. Otherwise its low bits are an id plus one, with room for a provisional
# id, and the rest are the low bits of the generation. The server clears a reference when its target
# goes, so those need only tell apart the entities that a client can confuse before it hears that.
_ID_BITS = 18
_GENERATIONS = MAX_STEPS >> _ID_BITS
# The key, in a target's `__dict__` on the server, of the entities and columns that refer to it.
_REFERRERS = "_referrers"


@dataclass(frozen=True, eq=False)
class VectorField(CompoundField):
    components: tuple[Field, ...]

    @property
    def default(self) -> tuple[float, ...]:
        return tuple(each.default for each in self.components)

    def __str__(self) -> str:
        return f"a vector of {len(self.components)}, each {self.components[0]}"

    def columns(self, name: str) -> dict[str, Field]:
        return {f"{name}.{axis}": each for axis, each in zip(_AXES, self.components, strict=False)}

    def check(self, world: Any, label: str, value: Any) -> None:
        if not all(map(Field.holds, self.components, self._numbers(label, value))):
            raise WingmirrorError(
                f"{label} cannot be {value!r:.80}: make each part {self.components[0].values}"
            )

    def _numbers(self, label: str, value: Any) -> tuple[float, ...]:
        try:
            numbers = tuple(value)
        except TypeError:
            numbers = ()
        if len(numbers) != len(self.components) or not all(
            type(each) is float or isinstance(each, Real) for each in numbers
        ):
            raise WingmirrorError(
                f"{label} cannot be {value!r:.80}: give a tuple of {len(self.components)} numbers"
            )
        return tuple(map(float, numbers))

    def descriptor(self, label: str, name: str) -> property:
        columns = self.columns(name)

        def read(entity: Any) -> tuple[float, ...]:
            return tuple(map(entity.__dict__.__getitem__, columns))

        def write(entity: Any, value: Any) -> None:
            numbers = self._numbers(label, value)
            for (column, field), number in zip(columns.items(), numbers, strict=True):
                set_column(entity, column, field, number)

        return property(read, write)


def vector(
    low: float,
    high: float,
    step: float | None = None,
    *,
    default: Sequence[float] = (0.0, 0.0, 0.0),
    far_step: float | None = None,
    seen_by: SeenBy = "everyone",
    set_by: SetBy = "prediction",
) -> tuple[float, ...]:
    """Declare a tuple of floats, each of which is like a `real`.

    It has as many parts as its default, from two to four.
    """
    if not (isinstance(default, tuple | list) and 2 <= len(default) <= len(_AXES)):
        raise WingmirrorError(
            f"a vector cannot start as {default!r:.80}: give default= a tuple of 2 to 4 numbers"
        )
    parts = (real_field(low, high, step, each, far_step, seen_by, set_by) for each in default)
    value: tuple[float, ...] = declare(VectorField(seen_by, tuple(parts)))
    return value


def referred_id(reference: Any) -> Any:
    """Return the id in a reference's column, or -1 for none. It takes numbers or arrays."""
    return (reference & (1 << _ID_BITS) - 1) - 1


def reference_to(number: Any, generation: Any) -> Any:
    """Return the column that refers to an entity. It takes numbers or arrays."""
    return generation % _GENERATIONS << _ID_BITS | number + 1


def _target(world: Any, reference: int) -> Any:
    target = world.get(referred_id(reference))
    is_same = target is not None and reference_to(target.id, target.generation) == reference
    return target if is_same else None


@dataclass(frozen=True, eq=False)
class ReferenceField(CompoundField):
    column: Field

    @property
    def default(self) -> None:
        return None

    def __str__(self) -> str:
        return f"a reference, seen by {self.seen_by}"

    def columns(self, name: str) -> dict[str, Field]:
        return {f"{name}.id": self.column}

    def check(self, world: Any, label: str, value: Any) -> None:
        self._find(world, label, value)

    def _find(self, world: Any, label: str, value: Any) -> Any:
        """Return the entity that a value stands for. One that has been despawned gives None."""
        if isinstance(value, Integral) and not isinstance(value, bool) and value in world:
            return world[value]
        if value is not None and getattr(value, "world", None) is not world:
            raise WingmirrorError(
                f"{label} cannot be {value!r:.80}: give an entity of this world, its id, or None"
            )
        return value if value is not None and world.get(value.id) is value else None

    def descriptor(self, label: str, name: str) -> property:
        ((column, field),) = self.columns(name).items()

        def read(entity: Any) -> Any:
            reference = entity.__dict__[column]
            return _target(entity.world, reference) if reference else None

        def write(entity: Any, value: Any) -> None:
            old = read(entity)
            new = None if value is None else self._find(entity.world, label, value)
            reference = 0 if new is None else reference_to(new.id, new.generation)
            set_column(entity, column, field, reference)
            if old is not new and entity.world.authoritative:
                if old is not None:
                    vars(old).get(_REFERRERS, {}).pop((entity, column), None)
                if new is not None and entity.world.get(entity.id) is entity:
                    vars(new).setdefault(_REFERRERS, {})[entity, column] = field

        return property(read, write)


def reference(*, seen_by: SeenBy = "everyone", set_by: SetBy = "prediction") -> Any:
    """Declare another entity, or None. It reads None once that entity has been despawned.

    On a client it also reads None while there is no twin of that entity.
    """
    column = Field(int, 0, MAX_STEPS, 1, 0, seen_by, set_by, is_reference=True)
    return declare(ReferenceField(seen_by, column))


def release_references(entity: Any) -> None:
    """Clear all references to an entity that is leaving the server's world, and unlist its own."""
    values = vars(entity)
    for column in entity.spec.references:
        if target := _target(entity.world, values[column]):
            vars(target).get(_REFERRERS, {}).pop((entity, column), None)
    for (referrer, column), field in values.pop(_REFERRERS, {}).items():
        set_column(referrer, column, field, 0)
