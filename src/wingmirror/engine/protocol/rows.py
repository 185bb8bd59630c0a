"""Rows: an entity as it is replicated, which is one row of whole numbers.

A row is the entity's quantised motion, then the fields of its kind, and then seven columns that
every entity has. What changes most often comes first, which keeps the masks of changed columns
short. All rows of a game are equally wide, so a world is one two-dimensional array.

`RowLayout.read_values` reads the entities, and a kernel rounds what it gives to the nearest steps:
the server's with `capture_row`, and a client's, for what it draws, with `capture_fields`.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wingmirror.columns import Floats, Ints
from wingmirror.engine.kernel_records import Record, Records, from_ints
from wingmirror.engine.kernels import Floats1, Floats2, Ints1
from wingmirror.engine.sim.dirty_tracking import illegal_value
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.entity_states import SimState
from wingmirror.engine.sim.fields import CompoundField, Field
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.ids import MAX_ENTITIES
from wingmirror.engine.sim.joints import JOINT_KINDS
from wingmirror.engine.sim.large_fields import LargeField
from wingmirror.engine.sim.quantisation import (
    FAR_STEPS,
    MAX_STEPS,
    MOTION_COLUMNS,
    nearest_between,
    quantise_into,
)
from wingmirror.vectors import AT_REST

# How many columns of motion a row starts with.
MOTION = len(MOTION_COLUMNS)
# The columns that a row ends with. `CARRIER` and `OWNER` hold an id plus one, or 0 for none.
DORMANT, CARRIER, SEAT, OWNER, TELEPORTS, KIND, GENERATION = range(-7, 0)
_COMMON_COLUMNS = 7
_DORMANT = SimState.DORMANT


class FieldScales(NamedTuple):
    """How fields are quantised. Each array is by kind and field, and padding is always zero."""

    step: Floats2
    # The least and the most steps that the field may be.
    low: Floats2
    high: Floats2
    # 1 if its value may lie between two steps.
    is_float: Floats2


class ColumnFilter(Record):
    """One column that is not sent alike to every client."""

    column: int
    # In a far row it is rounded to a multiple of this, and kept from `low` to `high`.
    far_step: int
    low: int
    high: int
    # 1 if only the entity's owner is sent its value. The others are sent `default`.
    is_private: int
    default: int


class RowFilters(NamedTuple):
    """The column filters of every kind. Those of kind n are from `starts[n]` to `starts[n + 1]`."""

    columns: Records[ColumnFilter]
    starts: Ints1


def _column_filters(kind: Kind) -> Iterator[tuple[int, ...]]:
    """Yield the values of each `ColumnFilter` of a kind."""
    for name, far_step in FAR_STEPS.items():
        yield MOTION_COLUMNS.index(name), far_step, -MAX_STEPS, MAX_STEPS, False, 0
    for column, field in enumerate(kind.replicated.values(), MOTION):
        far_step = round((field.far_step or field.step) / field.step)
        is_private = field.seen_by == "owner"
        if far_step > 1 or is_private:
            low, high, default = map(field.to_steps, (field.low, field.high, field.default))
            yield column, far_step, low, high, is_private, default


def _row_filters(kinds: Sequence[Kind]) -> RowFilters:
    by_kind = [list(_column_filters(kind)) for kind in kinds]
    values = [value for filters in by_kind for each in filters for value in each]
    starts = np.cumsum([0, *map(len, by_kind)], dtype=np.int64)
    return RowFilters(from_ints(ColumnFilter, values), starts)


def filter_row(row: Ints1, character: int, is_far: bool, filters: RowFilters) -> None:
    """Change a row into what one player is sent: nothing private to others, and coarse if far."""
    for index in range(filters.starts[row[KIND]], filters.starts[row[KIND] + 1]):
        rule = filters.columns[index]
        if rule.is_private and row[OWNER] != character + 1:
            row[rule.column] = rule.default
        elif is_far and row[rule.column]:
            rounded = (row[rule.column] + rule.far_step // 2) // rule.far_step * rule.far_step
            row[rule.column] = min(max(rounded, rule.low), rule.high)


def replicated_states(entities: Sequence[Entity]) -> Floats:
    """Return the entities' states as they are replicated. A rider's is its offset."""
    states = [each.state if each.carrier is None else each.offset + AT_REST for each in entities]
    return np.array(states, float).reshape(-1, 13)


def capture_row(
    row: Ints1, state: Floats1, values: Floats1, scales: FieldScales
) -> tuple[bool, bool]:
    """Write one entity's row, given its state and what `RowLayout.read_values` gave for it.

    Returns whether the row has changed, and whether all fields were legal. An illegal one is left.
    """
    moved = quantise_into(row[:MOTION], state)
    changed, all_legal = capture_fields(row, values, scales)
    return moved or changed, all_legal


def capture_fields(row: Ints1, values: Floats1, scales: FieldScales) -> tuple[bool, bool]:
    """Do as `capture_row` does, for all that follows the motion."""
    changed, all_legal, kind = False, True, int(values[KIND])
    step, low, high = scales.step[kind], scales.low[kind], scales.high[kind]
    for index in range(len(values)):
        if index >= len(step):
            steps = int(values[index])
        else:
            exact = float(values[index] / step[index])
            steps = nearest_between(exact, float(low[index]), float(high[index]))
            if steps != exact and not (scales.is_float[kind, index] and steps == np.rint(exact)):
                all_legal = False
                continue
        if row[MOTION + index] != steps:
            changed, row[MOTION + index] = True, steps
    return changed, all_legal


def check_fields(entities: Sequence[Entity]) -> None:
    """Raise an error that names the first replicated field with an illegal value, if any has."""
    for entity in entities:
        for name, field in entity.spec.replicated.items():
            if not field.holds(getattr(entity, name)):
                raise illegal_value(entity, name)


class _KindReader(NamedTuple):
    """A kind's number, and quick ways to read an entity's fields and pack them as float64."""

    number: int
    read: Callable[[dict[str, float]], tuple[float, ...]]
    pack: Callable[..., bytes]


def _kind_reader(number: int, kind: Kind, field_count: int) -> _KindReader:
    names = list(kind.replicated)
    padding = 8 * (field_count - len(names))
    pack = struct.Struct(f"={len(names)}d{padding}x{_COMMON_COLUMNS}d").pack
    if len(names) > 1:
        return _KindReader(number, itemgetter(*names), pack)
    return _KindReader(number, lambda values: tuple(map(values.__getitem__, names)), pack)


def _field_scales(kinds: Sequence[Kind], field_count: int) -> FieldScales:
    shape = len(kinds), field_count
    scales = FieldScales(np.ones(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape))
    for number, kind in enumerate(kinds):
        for index, field in enumerate(kind.replicated.values()):
            scales.step[number, index] = field.step
            scales.low[number, index] = field.to_steps(field.low)
            scales.high[number, index] = field.to_steps(field.high)
            scales.is_float[number, index] = field.type is float
    return scales


class LargeColumn(NamedTuple):
    """A text or a list of records that is replicated, and the column that has its revision."""

    # Its number among those of all the game's kinds, from 1.
    number: int
    kind: int
    column: int
    name: str
    field: LargeField


def _large_columns(kinds: Sequence[Kind]) -> list[LargeColumn]:
    found: list[LargeColumn] = []
    for number, kind in enumerate(kinds):
        for name, field in kind.large_fields.items():
            if field.seen_by != "server":
                (revision,) = field.columns(name)
                column = MOTION + list(kind.replicated).index(revision)
                found.append(LargeColumn(len(found) + 1, number, column, name, field))
    return found


def _compounds(kinds: Sequence[Kind]) -> dict[str, list[Field | CompoundField]]:
    """Return the declarations of each name that is a compound field of some kind that is drawn."""
    found: dict[str, list[Field | CompoundField]] = {}
    for kind in kinds:
        for name, field in kind.cls.declared.items():
            if kind.has_body and field.seen_by != "server":
                found.setdefault(name, []).append(field)
    return {n: each for n, each in found.items() if not all(isinstance(f, Field) for f in each)}


class RowLayout:
    """The columns of one game's rows, and facts about its kinds as arrays by kind."""

    def __init__(self, game: Game) -> None:
        self.kinds = game.all_kinds
        field_count = max(2, *(len(kind.replicated) for kind in game.all_kinds))
        self.width = MOTION + field_count + _COMMON_COLUMNS
        self.fields = slice(MOTION, MOTION + field_count)
        self.has_body = np.array([kind.has_body for kind in game.all_kinds])
        # An entity with no body is sent to every client, unless it is a joint.
        self.has_place = self.has_body | [kind in JOINT_KINDS for kind in game.all_kinds]
        # An entity with no body is never in reach of anything.
        self.radii = np.where(
            self.has_body, [kind.solid.radius for kind in game.all_kinds], -np.inf
        )
        self.fixed = np.array([kind.fixed for kind in game.all_kinds])
        self.is_movable = self.has_body & ~self.fixed
        self.scales = _field_scales(game.all_kinds, field_count)
        self.filters = _row_filters(game.all_kinds)
        self.large_fields = _large_columns(self.kinds)
        self.large_fields_of = {
            kind: [each for each in self.large_fields if each.kind == number]
            for number, kind in enumerate(self.kinds)
        }
        self.compounds = _compounds(self.kinds)
        self._columns_of = cache(self._find_columns)
        self._readers = {
            kind: _kind_reader(number, kind, field_count)
            for number, kind in enumerate(game.all_kinds)
        }

    def bounds(self) -> tuple[Ints, Ints]:
        """Return the least and the most that each column can hold, by kind."""
        lowest, highest = np.zeros((2, len(self.kinds), self.width), np.int64)
        lowest[:, :MOTION], highest[:, :MOTION] = -MAX_STEPS, MAX_STEPS
        lowest[:, self.fields], highest[:, self.fields] = self.scales.low, self.scales.high
        highest[:, -_COMMON_COLUMNS:] = np.iinfo(np.int64).max
        highest[:, [CARRIER, OWNER]], highest[:, KIND] = MAX_ENTITIES, len(self.kinds) - 1
        return lowest, highest

    def read_values(self, entities: Sequence[Entity]) -> Floats:
        """Return all that follows the motion in the entities' rows, with fields not yet rounded."""
        packed = []
        try:
            for entity in entities:
                number, read, pack = self._readers[entity.spec]
                values, carrier, owner = entity.__dict__, entity.carrier, entity._owner
                packed.append(
                    pack(
                        *read(values),
                        entity.sim_state is _DORMANT,
                        0 if carrier is None else carrier.id + 1,
                        entity.seat,
                        0 if owner is None else owner.id + 1,
                        entity.teleports,
                        number,
                        entity.generation,
                    )
                )
        except struct.error:
            check_fields(entities)
            raise
        return np.frombuffer(bytearray().join(packed)).reshape(-1, self.width - MOTION)

    def restore_fields(self, entity: Entity, row: Sequence[int]) -> None:
        """Give an entity the fields in a row, without marking it as changed."""
        values = vars(entity)
        for (name, field), steps in zip(entity.spec.replicated.items(), row[MOTION:], strict=False):
            values[name] = field.type(steps * field.step)

    def column(self, rows: Ints, kinds: Ints, name: str) -> Floats:
        """Return one field's value in each row, or zero where the kind has no such field."""
        values = np.zeros(len(rows))
        for column, steps in self._columns_of(name):
            values += steps.take(kinds) * rows[:, column]
        return values

    def _find_columns(self, name: str) -> list[tuple[int, Floats]]:
        """Return each column that some kind keeps a field in, with its step by kind, or zero."""
        columns: defaultdict[int, Floats] = defaultdict(lambda: np.zeros(len(self.kinds)))
        for number, kind in enumerate(self.kinds):
            if field := kind.replicated.get(name):
                columns[MOTION + list(kind.replicated).index(name)][number] = field.step
        return list(columns.items())
