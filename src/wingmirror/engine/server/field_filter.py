"""The per-viewer field filter: the columns of each row that one client is sent as their defaults.

Those are the fields that only a team or an owner sees, and in a game that hides entities, each
reference or owner that would name one which the client does not see. The filter keeps a mask of
them for each client and entity, and a change to a masked column does not count as a change for that
client. Clients share the stored baselines, so whenever a mask changes, the row is next sent whole.

A game that needs none of this pays nothing. `rows.filter_row` alone sees to its owners' fields.
"""

from typing import NamedTuple

import numpy as np

from wingmirror.columns import Ints, grown
from wingmirror.engine.kernels import Ints1, Ints2, kernel
from wingmirror.engine.protocol.rows import KIND, MOTION, OWNER
from wingmirror.engine.server.capture import WORD_BITS, EntityColumns, EntityTable
from wingmirror.engine.server.interest_management import (
    InterestSets,
    is_visible,
    lowest_set_bit,
    send_whole,
    word_of,
)
from wingmirror.engine.sim.compound_fields import referred_id
from wingmirror.engine.sim.time import SNAPSHOT_INTERVAL_TICKS
from wingmirror.engine.sim.world import World

# The columns of `_Rules.masks`.
_OWNERS, _TEAMS, _LINKS = range(3)


class FilterState(NamedTuple):
    """The filter as snapshots are written with it. With no rows in `masks`, it is not used."""

    # By slot and id: a bit for each masked column, and the last tick at which another one changed.
    masks: Ints2
    changed_at: Ints2
    # By kind, the row of defaults.
    defaults: Ints2


class _Rules(NamedTuple):
    # By kind, three masks: the fields for the owner, those for the team, and the columns that name
    # an entity which could be hidden.
    masks: Ints2
    # By a character's id plus one, a number for its player's team, or 0.
    teams: Ints1


class _Turn(NamedTuple):
    """The clients whose turn it is, and what has changed since their last."""

    tick: int
    slots: Ints1
    characters: Ints1
    # By id, a bit for each column.
    changes: Ints1


class FieldFilter:
    def __init__(self, world: World, table: EntityTable, slots: int) -> None:
        layout, hides = table.layout, world.game.visible is not None
        self._table, self._profiles = table, world.entities.profiles
        masks = np.zeros((len(layout.kinds), 3), np.int64)
        masks[:, _LINKS] = hides << layout.width + OWNER
        defaults = np.zeros((len(layout.kinds), layout.width), np.int64)
        for number, kind in enumerate(layout.kinds):
            for column, field in enumerate(kind.replicated.values(), MOTION):
                defaults[number, column] = field.to_steps(field.default)
                masks[number, _OWNERS] |= (field.seen_by == "owner") << column
                masks[number, _TEAMS] |= (field.seen_by == "team") << column
                masks[number, _LINKS] |= (hides and field.is_reference) << column
        has_private_values = any(each.field.seen_by == "owner" for each in layout.large_fields)
        self.is_used = bool(hides or has_private_values or masks[:, _TEAMS].any())
        by_slot = np.zeros((slots * self.is_used, 0), np.int64)
        self.state = FilterState(by_slot, by_slot, defaults)
        self._rules, self._version = _Rules(masks, np.zeros(0, np.int64)), -1
        # For the clients of even ticks and of odd ones: their last turn, and the rows as of then.
        self._last_ticks = [-1] * SNAPSHOT_INTERVAL_TICKS
        self._last_rows = [np.zeros((0, layout.width), np.int64)] * SNAPSHOT_INTERVAL_TICKS

    def update(self, tick: int, slots: Ints, characters: Ints, sets: InterestSets) -> None:
        """Bring the masks of some clients up to date. Call this after each update of interest."""
        table, (masks, changed_at, defaults) = self._table, self.state
        if masks.shape[1] < table.capacity:
            shape = len(masks), table.capacity
            self.state = FilterState(grown(masks, *shape), grown(changed_at, *shape), defaults)
            self._last_rows = [grown(rows, table.capacity) for rows in self._last_rows]
            self._version = -1
        if self._version != self._profiles.version:
            self._version, self._rules = self._profiles.version, self._with_teams()
        turn = _Turn(tick, slots, characters, self._take_changes(tick))
        _update_masks(self.state, turn, self._rules, table.columns, sets)

    def _with_teams(self) -> _Rules:
        teams = np.zeros(self._table.capacity + 1, np.int64)
        numbers: dict[str | None, int] = {None: 0}
        for profile in self._profiles:
            if (character := profile.character) is not None:
                teams[character.id + 1] = numbers.setdefault(profile.team, len(numbers))
        return self._rules._replace(teams=teams)

    def _take_changes(self, tick: int) -> Ints:
        table, half = self._table, tick % SNAPSHOT_INTERVAL_TICKS
        ids = np.flatnonzero(table.changed_at > self._last_ticks[half])
        rows, changes = table.rows[ids], np.zeros(table.capacity, np.int64)
        changes[ids] = (rows != self._last_rows[half][ids]) @ (1 << np.arange(table.layout.width))
        self._last_rows[half][ids], self._last_ticks[half] = rows, tick
        return changes


@kernel
def _update_masks(
    state: FilterState, turn: _Turn, rules: _Rules, entities: EntityColumns, sets: InterestSets
) -> None:
    for viewer in range(len(turn.slots)):
        slot, visible = turn.slots[viewer], sets.visible[turn.slots[viewer]]
        for index in range(len(visible)):
            word = word_of(visible, index)
            while word:
                number, word = index * WORD_BITS + lowest_set_bit(word), word & word - 1
                mask = _mask(entities.rows[number], slot, turn.characters[viewer], rules, sets)
                if mask != state.masks[slot, number]:
                    state.masks[slot, number] = mask
                    send_whole(sets, slot, number, turn.tick)
                if turn.changes[number] & ~mask:
                    state.changed_at[slot, number] = turn.tick


def _mask(row: Ints1, slot: int, character: int, rules: _Rules, sets: InterestSets) -> int:
    """Return the columns of a row that one client may not have."""
    masks, team, mask = rules.masks[row[KIND]], rules.teams[character + 1], 0
    if row[OWNER] != character + 1:
        mask |= masks[_OWNERS]
        if not team or rules.teams[row[OWNER]] != team:
            mask |= masks[_TEAMS]
    if masks[_LINKS]:
        for column in range(MOTION, len(row)):
            if masks[_LINKS] >> column & 1:
                # A link to nothing is masked too, so that it cannot be told from one to the hidden.
                target = referred_id(row[column])
                if target < 0 or not is_visible(sets, slot, target):
                    mask |= 1 << column
    return mask


def apply_mask(row: Ints1, mask: int, defaults: Ints2) -> None:
    """Give the masked columns of a row their defaults. A kernel calls this."""
    for column in range(MOTION, len(row)):
        if mask >> column & 1:
            row[column] = defaults[row[KIND], column]
