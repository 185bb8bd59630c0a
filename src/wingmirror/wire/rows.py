"""An entity as the wire sees it: one row of whole numbers, laid out by the game's kinds."""

import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.errors import ProtocolError, WingmirrorError
from wingmirror.kernels import Ints1, Ints3
from wingmirror.vectors import AT_REST
from wingmirror.world.entity import Entity, Mode
from wingmirror.world.fields import MAX_FIELDS
from wingmirror.world.game import Game
from wingmirror.world.grid import FAR_STEPS, MOTION_COLUMNS, to_grid
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.kind import Kind

# A row is motion, then the kind's fields, then these. What changes most often comes first,
# because the mask of changed columns is the shorter for it.
MOTION = len(MOTION_COLUMNS)
DORMANT, CARRIER, SEAT, OWNER, TELEPORTS, KIND, GENERATION = range(-7, 0)
_LAST = 7
_STATE = 13
_LARGEST = 2**30
_DORMANT = Mode.DORMANT


class _Reader(NamedTuple):
    number: int
    read: Callable[[Entity], tuple[float, ...]]
    pack: Callable[..., bytes]


def _reader(number: int, kind: Kind, width: int) -> _Reader:
    names = list(kind.replicated)
    pack = struct.Struct(f"={_STATE + len(names)}d{8 * (width - len(names))}x{_LAST}d").pack
    if len(names) > 1:
        return _Reader(number, attrgetter(*names), pack)
    return _Reader(number, lambda entity: tuple(getattr(entity, name) for name in names), pack)


def _veils(kinds: Sequence[Kind]) -> Ints:
    """By kind, a row for each column that some viewers get otherwise, and then rows of zeros.

    A row has the column; its step in a far row, and the least and the most that it may be; and
    whether it is for its owner alone, with what the others get.
    """
    motion = [(MOTION_COLUMNS.index(n), s, -_LARGEST, _LARGEST, 0, 0) for n, s in FAR_STEPS.items()]
    veils = np.zeros((len(kinds), len(motion) + MAX_FIELDS, 6), np.int64)
    for rows, kind in zip(veils, kinds, strict=True):
        found = list(motion)
        for column, field in enumerate(kind.replicated.values(), MOTION):
            far, private = round((field.far_step or field.step) / field.step), field.seen_by == "owner"
            if far > 1 or private:
                low, high, default = map(field.to_steps, (field.low, field.high, field.default))
                found.append((column, far, low, high, private, default))
        rows[: len(found)] = found
    return veils


def veil(row: Ints1, owner: int, is_far: bool, veils: Ints3) -> None:
    """For a kernel: make a row what the viewer gets whose character's id, plus one, is `owner`."""
    for each in veils[row[KIND]]:
        column, step = each[0], each[1]
        if not step:
            break
        if each[4] and row[OWNER] != owner:
            row[column] = each[5]
        elif is_far and row[column]:
            row[column] = min(max((row[column] + step // 2) // step * step, each[2]), each[3])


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
            kind: _reader(number, kind, field_count) for number, kind in enumerate(game.kinds)
        }
        # By kind and field, in steps. Padding travels as zero.
        self._steps = np.ones((len(game.kinds), field_count))
        self._low, self._high = np.zeros_like(self._steps), np.zeros_like(self._steps)
        self._is_real = np.zeros(self._steps.shape, bool)
        for number, kind in enumerate(game.kinds):
            for column, field in enumerate(kind.replicated.values()):
                self._is_real[number, column] = field.type is float
                self._steps[number, column] = field.step
                self._low[number, column] = field.to_steps(field.low)
                self._high[number, column] = field.to_steps(field.high)
        self.veils = _veils(game.kinds)

    def _pack(self, entity: Entity) -> bytes:
        number, read, pack = self._readers[entity.spec]
        carrier, owner = entity.carrier, entity.owner
        return pack(
            *(entity.state if carrier is None else entity.offset + AT_REST),
            *read(entity),
            entity.mode is _DORMANT,
            0 if carrier is None else carrier.id + 1,
            entity.seat,
            0 if owner is None else owner.id + 1,
            entity.teleports,
            number,
            entity.generation,
        )

    def capture(self, entities: Sequence[Entity]) -> tuple[Ints, Floats]:
        """The entities' rows, and their exact states. A rider's state is its offset."""
        try:
            data = b"".join(map(self._pack, entities))
        except struct.error:
            _name_the_bad_value(entities)
            raise
        numbers = np.frombuffer(data).reshape(-1, self.width - MOTION + _STATE)
        states = numbers[:, :_STATE].copy()
        rows = np.empty((len(entities), self.width), np.int64)
        rows[:, :MOTION] = to_grid(states)
        rows[:, -_LAST:] = numbers[:, -_LAST:]
        kinds = rows[:, KIND]
        exact = numbers[:, _STATE:-_LAST] / self._steps.take(kinds, axis=0)
        steps = np.rint(exact)
        fine = (steps == exact) | self._is_real.take(kinds, axis=0)
        fine &= steps >= self._low.take(kinds, axis=0)
        fine &= steps <= self._high.take(kinds, axis=0)
        if not fine.all():
            _name_the_bad_value(entities)
        rows[:, self.fields] = steps
        return rows, states

    def check(self, rows: Ints) -> None:
        """Refuse rows that `capture` cannot have made."""
        kinds, last = rows[:, KIND], rows[:, -_LAST:]
        if (last < 0).any() or (kinds >= len(self.kinds)).any():
            raise ProtocolError("an entity is of no known kind")
        fields = rows[:, self.fields]
        if (
            (rows[:, [CARRIER, OWNER]] > MAX_ENTITIES).any()
            or (np.abs(rows[:, :MOTION]) > _LARGEST).any()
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
