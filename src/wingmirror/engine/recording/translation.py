"""Lets an old recording play in a changed game, by matching kinds, fields and events by name."""

from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wingmirror.columns import Ints
from wingmirror.engine.physics.shapes import Box, Solid
from wingmirror.engine.protocol import rows as wire
from wingmirror.engine.recording import format
from wingmirror.engine.recording.format import FieldSchema, KindSchema, RecordingHeader
from wingmirror.engine.recording.snapshots import WIRE_COLUMNS, Cells
from wingmirror.engine.sim.entity import Kind
from wingmirror.engine.sim.fields import Field
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.large_fields import RecordsField, TextField, read_arrays
from wingmirror.errors import ProtocolError


def _placeholder(schema: KindSchema) -> Kind:
    assert schema.half is not None
    return Kind(
        schema.name, solid=Solid((Box(schema.half, schema.centre),), 1), colour=schema.colour
    )


def _new_numbers(old: FieldSchema, field: Field) -> dict[int, int]:
    """Return today's number for each recorded member of an enum, or nothing if it is no enum."""
    if not (old.choices and isinstance(field.default, IntEnum)):
        return {}
    members, default = type(field.default).__members__, int(field.default)
    # A member whose name is gone has been renamed, if its number has a new name.
    renamed = {int(m) for m in members.values() if m.name not in old.choices.values()}
    return {
        was: int(members.get(choice, was if was in renamed else default))
        for was, choice in old.choices.items()
    }


def _item(scalar: Field | TextField, old: FieldSchema | None, item: int | str | None) -> int | str:
    """Return an item of a recorded record as it is today, or its default if there is none."""
    if isinstance(scalar, TextField):
        return item[: scalar.max_length] if isinstance(item, str) else scalar.default
    if old is None or not isinstance(item, int):
        return scalar.to_steps(scalar.default)
    if numbers := _new_numbers(old, scalar):
        return numbers.get(item, int(scalar.default))
    return scalar.to_steps(item * old.step)


class Translation:
    """Turns a recording's rows and events into those of the game as it is today.

    A field that was not recorded gets its default, and a kind that is gone becomes a plain box.
    """

    def __init__(self, header: RecordingHeader, game: Game) -> None:
        gone = {
            schema.name: _placeholder(schema)
            for schema in header.kinds
            if schema.name and schema.half and schema.name not in game.kind_numbers
        }
        # This is today's game, with a placeholder for each kind that it no longer has.
        self.game = game = replace(game, kinds=(*game.kinds, *gone.values()))
        self.layout = wire.RowLayout(game)
        events = list(game.event_registry.shapes)
        self._events = {
            number: events.index(name)
            for number, name in enumerate(header.events)
            if name in events
        }

        # Today's kind for each recorded one, which count from 1. It is -1 for one that is not
        # drawn.
        self._kinds = np.full(len(header.kinds) + 2, -1)
        # By recorded kind and today's field: the recorded column, its scale, the default to add if
        # it was not recorded, and the field's range.
        shape = len(self._kinds), self.layout.fields.stop - wire.MOTION
        self._columns = np.zeros(shape, np.intp)
        self._scales, self._defaults, self._low, self._high = np.zeros((4, *shape))
        # For enums that have been renumbered: the kind, the field, its default and the new numbers.
        self._renumbered: list[tuple[int, int, int, dict[int, int]]] = []
        # By today's kind and column: the index of the recorded field, and its schema.
        self.recorded: dict[tuple[int, int], tuple[int, FieldSchema]] = {}
        for number, schema in enumerate(header.kinds, start=1):
            if schema.half and schema.name and (kind := game.kind(schema.name)).has_body:
                self._kinds[number] = game.kind_numbers[schema.name]
                self._match_fields(number, schema, kind)

    def _match_fields(self, number: int, schema: KindSchema, kind: Kind) -> None:
        recorded = {old.name: (i, old) for i, old in enumerate(schema.fields, format.FIRST_FIELD)}
        for index, (name, field) in enumerate(kind.replicated.items()):
            at, default = (number, index), field.to_steps(field.default)
            self._low[at], self._high[at] = field.to_steps(field.low), field.to_steps(field.high)
            if name not in recorded:
                self._defaults[at] = default
                continue
            column, old = recorded[name]
            self._columns[at], self._scales[at] = column, old.step / field.step
            today = int(self._kinds[number]), wire.MOTION + index
            self.recorded[today] = column - format.FIRST_FIELD, old
            numbers = _new_numbers(old, field)
            if any(was != now for was, now in numbers.items()):
                self._renumbered.append((number, index, default, numbers))

    def is_drawn(self, table: Cells) -> NDArray[np.bool_]:
        """Return for each row of a snapshot whether it is an entity with a body."""
        return self._kinds.take(table[:, format.KIND], mode="clip") >= 0

    def rows(self, recorded: Cells) -> Ints:
        """Return recorded rows in today's layout, as a client has them. All must be drawn."""
        kinds = recorded[:, format.KIND]
        rows = np.zeros((len(recorded), self.layout.width), np.int64)
        rows[:, WIRE_COLUMNS] = recorded[:, : format.FIRST_FIELD]
        rows[:, wire.KIND] = self._kinds[kinds]
        steps = np.take_along_axis(recorded, self._columns[kinds], axis=1)
        fields = np.rint(steps * self._scales[kinds]) + self._defaults[kinds]
        for kind, index, default, numbers in self._renumbered:
            these = kinds == kind
            fields[these, index] = [numbers.get(n, default) for n in steps[these, index].tolist()]
        rows[:, self.layout.fields] = fields.clip(self._low[kinds], self._high[kinds])
        return rows

    def value(self, large: wire.LargeColumn, data: bytes) -> Any:
        """Return a recorded text or list of records, cut to today's length if need be."""
        field, (_, old) = large.field, self.recorded[large.kind, large.column]
        if isinstance(field, TextField) and old.items is None:
            return data.decode(errors="replace")[: field.max_length]
        if isinstance(field, RecordsField) and old.items is not None:
            schemas = {each.name: each for each in old.items}
            with suppress(ProtocolError):
                arrays = read_arrays(data)[: field.max_length]
                return tuple(
                    field.record(
                        [_item(s, schemas.get(n), items.get(n)) for n, s in field.scalars.items()]
                    )
                    for items in (dict(zip(schemas, array, strict=False)) for array in arrays)
                )
        return field.default

    def event(self, data: bytes) -> object | None:
        """Decode an event, or return None if the game has removed it or changed its shape."""
        if (number := self._events.get(data[0])) is not None:
            with suppress(ProtocolError):
                event: object = self.game.event_registry.decode(bytes([number]) + data[1:])
                return event
        return None
