"""An entity as the wire sees it: one row of whole numbers, laid out by the game's kinds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Floats, Ints
from wingmirror.errors import ProtocolError, WingmirrorError
from wingmirror.vectors import AT_REST
from wingmirror.world.entity import Entity, Mode
from wingmirror.world.game import Game
from wingmirror.world.grid import MOTION_COLUMNS, to_grid
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.kind import Kind

# A row is motion, then the kind's fields, then these. What changes most often comes first,
# because the mask of changed columns is the shorter for it.
MOTION = len(MOTION_COLUMNS)
DORMANT, CARRIER, SEAT, OWNER, TELEPORTS, KIND, GENERATION = range(-7, 0)
_LAST = 7
_STATE = 13
_DORMANT = Mode.DORMANT


def _reader(kind: Kind, width: int) -> Callable[[Entity], tuple[float, ...]]:
    """Reads an entity's replicated fields, padded to the width with whatever is at hand."""
    return attrgetter(*kind.replicated, *["seat"] * (width - len(kind.replicated)))


def _name_the_bad_value(entities: Sequence[Entity]) -> None:
    for entity in entities:
        for name, field in entity.spec.replicated.items():
            if not field.holds(value := getattr(entity, name)):
                raise WingmirrorError(
                    f"{entity.kind}.{name} has become {value!r} in entity {entity.id}: keep it "
                    f"{field.values}, or declare it otherwise"
                )


class Layout:
    def __init__(self, game: Game) -> None:
        self.kinds = game.kinds
        # At least two, or attrgetter would not give a tuple.
        field_count = max(2, *(len(kind.replicated) for kind in game.kinds))
        self.width = MOTION + field_count + _LAST
        self.fields = slice(MOTION, MOTION + field_count)
        self.has_body = np.array([kind.has_body for kind in game.kinds])
        # Without a body, nothing is ever in reach.
        self.radii = np.where(self.has_body, [kind.solid.radius for kind in game.kinds], -np.inf)
        self.fixed = np.array([kind.fixed for kind in game.kinds])
        self.yields = np.array([kind.solid.yields for kind in game.kinds])
        self._places_of = cache(self._find)
        self._readers = {
            kind: (number, _reader(kind, field_count)) for number, kind in enumerate(game.kinds)
        }
        # By kind and field, in steps. Padding travels as zero.
        self._steps = np.ones((len(game.kinds), field_count))
        self._low, self._high = np.zeros_like(self._steps), np.zeros_like(self._steps)
        self._defaults = np.zeros(self._steps.shape, np.int64)
        self._private = np.zeros(self._steps.shape, bool)
        self._is_real = np.zeros(self._steps.shape, bool)
        self._padding = np.ones(self._steps.shape, bool)
        for number, kind in enumerate(game.kinds):
            for column, field in enumerate(kind.replicated.values()):
                self._defaults[number, column] = field.to_steps(field.default)
                self._private[number, column] = field.seen_by == "owner"
                self._is_real[number, column] = field.type is float
                self._padding[number, column] = False
                self._steps[number, column] = field.step
                self._low[number, column] = field.to_steps(field.low)
                self._high[number, column] = field.to_steps(field.high)

    def _numbers(self, entity: Entity) -> tuple[float, ...]:
        number, read = self._readers[entity.spec]
        carrier = entity.carrier
        return (
            *(entity.state if carrier is None else entity.offset + AT_REST),
            *read(entity),
            entity.mode is _DORMANT,
            0 if carrier is None else carrier.id + 1,
            entity.seat,
            0 if entity.owner is None else entity.owner.id + 1,
            entity.teleports,
            number,
            entity.generation,
        )

    def capture(self, entities: Sequence[Entity]) -> tuple[Ints, Floats]:
        """The entities' rows, and their exact states. A rider's state is its offset."""
        width = self.width - MOTION + _STATE
        flat = chain.from_iterable(map(self._numbers, entities))
        try:
            numbers = np.fromiter(flat, np.float64, len(entities) * width).reshape(-1, width)
        except (TypeError, ValueError):
            _name_the_bad_value(entities)
            raise
        states = numbers[:, :_STATE]
        rows = np.empty((len(entities), self.width), np.int64)
        rows[:, :MOTION] = to_grid(states)
        rows[:, -_LAST:] = numbers[:, -_LAST:]
        kinds = rows[:, KIND]
        exact = numbers[:, _STATE:-_LAST] / self._steps[kinds]
        exact[self._padding[kinds]] = 0
        steps = np.rint(exact)
        whole = (steps == exact) | self._is_real[kinds]
        if not (whole & (steps >= self._low[kinds]) & (steps <= self._high[kinds])).all():
            _name_the_bad_value(entities)
        rows[:, self.fields] = steps
        return rows, states

    def hide(self, rows: Ints, owners: Ints, where: NDArray[np.bool_] | bool = True) -> Ints:
        """Put the default in place of each private field, in the rows that have another owner."""
        foreign = (rows[:, OWNER] != owners) & where
        for kind, column in zip(*self._private.nonzero(), strict=True):
            rows[foreign & (rows[:, KIND] == kind), MOTION + column] = self._defaults[kind, column]
        return rows

    def check(self, rows: Ints) -> None:
        """Refuse rows that `capture` cannot have made."""
        kinds, last = rows[:, KIND], rows[:, -_LAST:]
        if (last < 0).any() or (kinds >= len(self.kinds)).any():
            raise ProtocolError("an entity is of no known kind")
        fields = rows[:, self.fields]
        if (
            (rows[:, [CARRIER, OWNER]] > MAX_ENTITIES).any()
            or (np.abs(rows[:, :MOTION]) > 2**30).any()
            or ((fields < self._low[kinds]) | (fields > self._high[kinds])).any()
        ):
            raise ProtocolError("a value of an entity is out of range")

    def restore_fields(self, entity: Entity, row: Sequence[int]) -> None:
        values = vars(entity)
        for (name, field), steps in zip(entity.spec.replicated.items(), row[MOTION:], strict=False):
            values[name] = field.type(steps * field.step)

    def column(self, rows: Ints, kinds: Ints, name: str) -> Floats:
        """One field's value in each row, and zero where the kind has no such field."""
        values = np.zeros(len(rows))
        for place, steps in self._places_of(name):
            values += steps.take(kinds) * rows[:, place]
        return values

    def _find(self, name: str) -> list[tuple[int, Floats]]:
        """Each column that some kind keeps a field in, and by kind its step there, or zero."""
        places: defaultdict[int, Floats] = defaultdict(lambda: np.zeros(len(self.kinds)))
        for number, kind in enumerate(self.kinds):
            if field := kind.replicated.get(name):
                places[MOTION + list(kind.replicated).index(name)][number] = field.step
        return list(places.items())
