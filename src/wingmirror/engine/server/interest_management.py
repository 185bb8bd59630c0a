"""Interest management: which entities each client should know of, and what it lacks of those.

A client sees all that is within a radius of its character. For each pair of a client and an entity
the server keeps a few bits and ticks, in arrays by the client's slot and the entity's id. An entity
is sent again and again until a snapshot that carried its latest row is acknowledged, so a lost
snapshot needs no special treatment.

The sets have a bit for each id, and are worked on a word at a time. Each tick looks only at the
words in which something has changed. All the rest is looked at when the viewer has moved.
"""

from math import hypot
from typing import NamedTuple, Self

import numpy as np

from wingmirror.columns import Ints
from wingmirror.engine.kernels import (
    Flags1,
    Floats2,
    Int32s2,
    Int32s3,
    Ints1,
    UInt32s1,
    UInt32s2,
    kernel,
    until_compiled,
)
from wingmirror.engine.server.capture import (
    WORD_BITS,
    EntityColumns,
    EntityTable,
    Riders,
    anchor_of,
)
from wingmirror.engine.server.settings import ServerSettings

# The stamps of a client and an entity. Each is a tick, counted from the epoch.
# When the entity last came into the client's view, or left it.
FLIPPED_AT = 0
# The last snapshot that carried its row or its removal.
SENT_AT = 1
# The newest such snapshot that the client has acknowledged.
ACKED_AT = 2
# The newest snapshot with its exact state that the client has acknowledged.
EXACT_ACKED_AT = 3
_STAMPS = 4
# The epoch moves on after this many ticks, about 100 days, so that a stamp fits 32 bits.
EPOCH_TICKS = 1 << 29
# The forms in which a snapshot can carry an entity. A removal counts as a `ROW`.
ROW, FAR_ROW, EXACT_STATE = range(3)
# In place of the tick of a baseline: there is none, so the entity must be sent whole.
NO_BASELINE = -1

_NO_LIMITS = np.zeros((0, 0), np.uint32)
_FULL_WORD = (1 << WORD_BITS) - 1
# The 32 powers of two all leave different remainders when divided by 37. This finds them by those.
_BIT_BY_REMAINDER = np.zeros(37, np.int64)
_BIT_BY_REMAINDER[2 ** np.arange(WORD_BITS) % 37] = np.arange(WORD_BITS)


class InterestSets(NamedTuple):
    """The state of interest management, as kernels take it. Each array is by slot."""

    # Sets of ids: those that the client sees; those of which it may lack something; and those whose
    # newest acknowledged row was a far row.
    visible: UInt32s2
    pending: UInt32s2
    acked_far: UInt32s2
    # By slot, id and stamp.
    stamps: Int32s3
    # The x and y of the viewer when all entities were last looked at for it.
    scanned_from: Floats2
    epoch: int

    @classmethod
    def allocate(cls, slots: int, ids: int, epoch: int) -> Self:
        visible, pending, acked_far = np.zeros((3, slots, ids // WORD_BITS), np.uint32)
        stamps = np.zeros((slots, ids, _STAMPS), np.int32)
        return cls(visible, pending, acked_far, stamps, np.zeros((slots, 2)), epoch)


class Unacknowledged(NamedTuple):
    """Scratch space for the entities of which one client lacks something, in order of id."""

    ids: Ints1
    # The tick of the newest row that it has acknowledged, or `NO_BASELINE`.
    baseline_ticks: Ints1
    baseline_is_far: Flags1

    @classmethod
    def allocate(cls, ids: Ints1) -> Self:
        return cls(ids, np.zeros_like(ids), np.zeros(len(ids), bool))


class Scan(NamedTuple):
    """One tick's search for what has come into view, left it, or changed in it."""

    tick: int
    # The viewers.
    slots: Ints1
    characters: Ints1
    # Sets of ids: those that have changed since the viewers' last turn, and riders in those.
    changed: UInt32s1
    carried: UInt32s1
    # Metres, from `ServerSettings`.
    rescan_distance: float
    interest_radius: float
    forget_radius: float
    # In a game that hides entities, the set of ids that each viewer may see. Otherwise it is empty.
    allowed: UInt32s2


class Interest:
    """Keeps the `InterestSets` of all clients up to date with the captured world."""

    def __init__(self, table: EntityTable, settings: ServerSettings, tick: int) -> None:
        self._table = table
        self._settings = settings
        self._slots_used = 0
        self._updated_at = tick - 1
        # Memory that is never written costs nothing, so there are slots for a full server.
        self.sets = InterestSets.allocate(settings.max_players, table.capacity, tick)

    def _grow(self) -> None:
        old, used = self.sets, self._slots_used
        new = InterestSets.allocate(self._settings.max_players, self._table.capacity, old.epoch)
        words, ids = old.visible.shape[1], old.stamps.shape[1]
        new.visible[:used, :words] = old.visible[:used]
        new.pending[:used, :words] = old.pending[:used]
        new.acked_far[:used, :words] = old.acked_far[:used]
        new.stamps[:used, :ids] = old.stamps[:used]
        new.scanned_from[:] = old.scanned_from
        self.sets = new

    def open(self, slot: int) -> None:
        """Prepare a slot for a new client, which knows of nothing."""
        sets = self.sets
        sets.visible[slot] = sets.pending[slot] = sets.acked_far[slot] = sets.stamps[slot] = 0
        sets.scanned_from[slot] = np.inf
        self._slots_used = max(self._slots_used, slot + 1)

    def seen_by(self, slot: int) -> Ints:
        """Return the ids of the entities that a client sees."""
        visible = self.sets.visible[slot]
        return np.flatnonzero(np.unpackbits(visible.view(np.uint8), bitorder="little").view(bool))

    def resend(self, slot: int, tick: int) -> None:
        """Send a client all that it sees whole again, because it now owns other things."""
        # Between ticks, the snapshots of the last one have gone, and must not become baselines.
        sets, tick = self.sets, max(tick, self._updated_at + 1)
        stamps, seen = sets.stamps[slot], self.seen_by(slot)
        # What the client knows must still count as known, to be listed if it is left out.
        known = seen[stamps[seen, SENT_AT] >= stamps[seen, FLIPPED_AT]]
        stamps[seen, FLIPPED_AT] = stamps[known, SENT_AT] = tick - sets.epoch
        sets.pending[slot] |= sets.visible[slot]

    def advance_epoch(self, tick: int) -> None:
        """Start a new epoch if one is due, which sends each client all that it sees again."""
        if tick - self.sets.epoch >= EPOCH_TICKS:
            sets = self.sets = self.sets._replace(epoch=tick - 1)
            for slot, stamps in enumerate(sets.stamps[: self._slots_used]):
                stamps[:, SENT_AT] = stamps[:, SENT_AT] >= stamps[:, FLIPPED_AT]
                stamps[:, [FLIPPED_AT, ACKED_AT, EXACT_ACKED_AT]] = 1, 0, 0
                sets.pending[slot] |= sets.visible[slot]

    def plan_scan(
        self, tick: int, slots: Ints, characters: Ints, allowed: UInt32s2 | None = None
    ) -> Scan:
        """Return the search that `update_views` is to make for some clients in this tick.

        `allowed` limits each to a set of ids.
        """
        table, settings, self._updated_at = self._table, self._settings, tick
        if table.capacity > self.sets.stamps.shape[1]:
            self._grow()
        changed, carried = np.zeros((2, table.capacity // WORD_BITS), np.uint32)
        _find_changes(changed, carried, table.changed_at, table.previous_turn_tick, table.riders)
        return Scan(
            tick,
            slots,
            characters,
            changed,
            carried,
            float(settings.rescan_distance),
            float(settings.interest_radius),
            float(settings.forget_radius),
            _NO_LIMITS if allowed is None else allowed,
        )

    def update(self, scan: Scan) -> Scan:
        """Run a scan now, and return an empty one for the snapshot kernel to run instead."""
        _update_views_now(self.sets, scan, self._table.columns)
        return scan._replace(slots=scan.slots[:0])


# Sets of ids


def word_of(bits: UInt32s1, index: int) -> int:
    """Return one word of a set, widened so that arithmetic on it cannot overflow."""
    return int(np.int64(bits[index]))


def _contains(bits: UInt32s1, number: int) -> bool:
    return word_of(bits, number // WORD_BITS) >> number % WORD_BITS & 1 == 1


def _assign(bits: UInt32s1, number: int, is_member: bool) -> None:
    index, bit = number // WORD_BITS, number % WORD_BITS
    bits[index] = word_of(bits, index) & ~(1 << bit) | int(is_member) << bit


def lowest_set_bit(word: int) -> int:
    """Return the position of the lowest bit that is set in a word."""
    position: int = _BIT_BY_REMAINDER[(word & -word) % len(_BIT_BY_REMAINDER)]
    return position


# What each client sees


@kernel
def _find_changes(
    changed: UInt32s1, carried: UInt32s1, changed_at: Ints1, since: int, riders: Riders
) -> None:
    """Fill the sets of the ids that have changed since a tick, and of the riders in those."""
    for index in range(len(changed)):
        ticks, word = changed_at[index * WORD_BITS :], 0
        for bit in range(min(WORD_BITS, len(ticks))):
            word |= (ticks[bit] > since) << bit
        changed[index] = word
    for at in range(len(riders.ids)):
        _assign(carried, riders.ids[at], changed_at[riders.carriers[at]] > since)


@until_compiled(_find_changes)
def _find_changes_with_numpy(
    changed: UInt32s1, carried: UInt32s1, changed_at: Ints1, since: int, riders: Riders
) -> None:
    flags = np.zeros((2, len(changed_at)), bool)
    flags[0] = changed_at > since
    flags[1, riders.ids] = flags[0, riders.carriers]
    changed[:], carried[:] = np.packbits(flags, axis=1, bitorder="little").view(np.uint32)


@kernel
def _update_views_now(sets: InterestSets, scan: Scan, entities: EntityColumns) -> None:
    update_views(sets, scan, entities)


def update_views(sets: InterestSets, scan: Scan, entities: EntityColumns) -> None:
    """Bring each viewer's `visible` set up to date, and add to `pending` what it must be told."""
    inner = np.float32(scan.interest_radius * scan.interest_radius)
    outer = np.float32(scan.forget_radius * scan.forget_radius)
    is_limited = len(scan.allowed) > 0
    for viewer in range(len(scan.slots)):
        slot, body = scan.slots[viewer], anchor_of(entities, scan.characters[viewer])
        x, y = entities.xy[0, body], entities.xy[1, body]
        visible, pending, origin = sets.visible[slot], sets.pending[slot], sets.scanned_from[slot]
        has_moved = hypot(x - origin[0], y - origin[1]) > scan.rescan_distance
        if has_moved:
            origin[0], origin[1] = x, y
        for index in range(len(scan.changed)):
            if not (is_limited or has_moved or scan.changed[index] or scan.carried[index]):
                continue
            # This loop has no branch, so that the processor can take many entities at once.
            xs, ys = entities.xy[0, index * WORD_BITS :], entities.xy[1, index * WORD_BITS :]
            beyond_inner = within_outer = 0
            for bit in range(min(WORD_BITS, len(xs), len(ys))):
                square = (x - xs[bit]) * (x - xs[bit]) + (y - ys[bit]) * (y - ys[bit])
                beyond_inner |= (square >= inner) << bit
                within_outer |= (square < outer) << bit
            # Between the two radii an entity stays as it was. NaN is never beyond, so it is seen.
            saw = word_of(visible, index)
            sees = (~beyond_inner | saw & within_outer) & _FULL_WORD
            if is_limited:
                sees &= word_of(scan.allowed[viewer], index)
            flipped, visible[index] = sees ^ saw, sees
            # The client may still have what comes back before its removal was acknowledged.
            returned = flipped & sees & word_of(pending, index)
            pending[index] |= flipped | sees & word_of(scan.changed, index)
            while flipped:
                number = index * WORD_BITS + lowest_set_bit(flipped)
                sets.stamps[slot, number, FLIPPED_AT] = scan.tick - sets.epoch
                if returned >> number % WORD_BITS & 1:
                    sets.stamps[slot, number, SENT_AT] = scan.tick - sets.epoch
                flipped &= flipped - 1


def is_visible(sets: InterestSets, slot: int, number: int) -> bool:
    """Return whether a client sees an entity."""
    return _contains(sets.visible[slot], number)


def send_whole(sets: InterestSets, slot: int, number: int, tick: int) -> None:
    """Have an entity that a client sees sent with no baseline, from the snapshot of a tick on."""
    stamps = sets.stamps[slot, number]
    if stamps[SENT_AT] >= stamps[FLIPPED_AT]:
        stamps[SENT_AT] = tick - sets.epoch
    stamps[FLIPPED_AT] = tick - sets.epoch
    _assign(sets.pending[slot], number, True)


# What each client has acknowledged


def find_unacknowledged(
    found: Unacknowledged, sets: InterestSets, slot: int, changed_at: Ints1
) -> int:
    """Fill `found` with the entities whose latest row or removal a client has not acknowledged.

    Returns how many there are. All others are taken out of the client's `pending` set.
    """
    ids, ticks, pending, stamps = (
        found.ids,
        found.baseline_ticks,
        sets.pending[slot],
        sets.stamps[slot],
    )
    candidates = 0
    for index in range(len(pending)):
        word = word_of(pending, index)
        while word:
            ids[candidates] = index * WORD_BITS + lowest_set_bit(word)
            candidates, word = candidates + 1, word & word - 1
    # In a loop of their own, these reads wait for memory all at once, and not in turn.
    for at in range(candidates):
        ticks[at] = stamps[ids[at], ACKED_AT]
    count = 0
    for at in range(candidates):
        number, acked_at = ids[at], ticks[at] + sets.epoch
        is_far = _contains(sets.acked_far[slot], number)
        if ticks[at] < stamps[number, FLIPPED_AT]:
            acked_at = NO_BASELINE
        # A far row is coarse, so the entity stays pending until a fine one is acknowledged.
        elif not (is_visible(sets, slot, number) and (is_far or acked_at < changed_at[number])):
            _assign(pending, number, False)
            continue
        ids[count], ticks[count], found.baseline_is_far[count] = number, acked_at, is_far
        count += 1
    return count


def lacks_exact_state(sets: InterestSets, slot: int, number: int, moved_at: int) -> bool:
    """Return whether a client has yet to acknowledge the state that a body has had since a tick."""
    stamps = sets.stamps[slot, number]
    return bool(stamps[EXACT_ACKED_AT] < max(moved_at - sets.epoch, stamps[FLIPPED_AT]))


def acknowledge(stamps: Int32s2, acked_far: UInt32s1, stamp: int, number: int, form: int) -> None:
    """Note in one client's arrays that it has an entity, in some form, as of the tick `stamp`."""
    if form == EXACT_STATE:
        stamps[number, EXACT_ACKED_AT] = stamp
    else:
        stamps[number, ACKED_AT] = stamp
        _assign(acked_far, number, form == FAR_ROW)
