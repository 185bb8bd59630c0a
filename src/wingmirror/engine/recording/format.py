"""What a recording holds, and the limits within which it is read. See docs/recordings.md."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from wingmirror.engine.sim.ids import MAX_ENTITIES

VERSION = 1
# These limit one chunk, compressed or not. The header holds the level, which may be 32 MiB.
MAX_HEADER_BYTES = 40 << 20
MAX_SECOND_BYTES = 32 << 20
MAX_SECONDS = 30 * 24 * 3600
# A keyframe, which is a whole snapshot, is stored this often. So a seek decodes at most this many
# seconds.
KEY_SECONDS = 20
MAX_KINDS, MAX_FIELDS = 1024, 64
MAX_TICK_RATE = 240
# This limits the effects in one second, and likewise the events.
MAX_EVENTS_PER_SECOND = 20_000

# The columns of a snapshot, after which come the fields of each row's kind. A kind and a carrier
# are numbered from 1, and 0 is none.
KIND, GENERATION, TELEPORTS, CARRIER, SEAT, OWNER, DORMANT = range(7)
POSITION, ROTATION = slice(7, 10), slice(10, 13)
FIRST_FIELD = 13

Text = Annotated[str, Meta(max_length=1000)]
Id = Annotated[int, Meta(ge=0, lt=MAX_ENTITIES)]
_Step = Annotated[float, Meta(ge=1e-30, le=1e30)]
_Half = Annotated[float, Meta(gt=0, le=1e6)]
_Offset = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Steps = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
# The index of a tick within its second, from 0.
_Moment = Annotated[int, Meta(ge=0, lt=MAX_TICK_RATE)]


class FieldSchema(Struct, frozen=True, omit_defaults=True):
    """A replicated field, as it was declared when the recording was made."""

    name: Text
    # The field's value is the stored number times this.
    step: _Step
    # For an enum, the name that each number had.
    choices: Annotated[dict[_Steps, Text], Meta(max_length=4096)] | None = None
    # If this is the revision of a list of records, what each item of a record's array is.
    items: "Annotated[tuple[FieldSchema, ...], Meta(max_length=4 * MAX_FIELDS)] | None" = None


class KindSchema(Struct, frozen=True):
    """A kind of entity, as it was declared when the recording was made."""

    name: Text
    fields: Annotated[tuple[FieldSchema, ...], Meta(max_length=MAX_FIELDS)]
    # The half extents and centre of its bounds, if it has a body. They are enough to draw it once
    # it has been removed from the game.
    half: tuple[_Half, _Half, _Half] | None
    centre: tuple[_Offset, _Offset, _Offset]
    colour: tuple[_Share, _Share, _Share]


class RecordingHeader(Struct, frozen=True):
    """The first chunk: all that is needed to build the world and to read the seconds."""

    game: Text
    build: Annotated[dict[Text, Text], Meta(max_length=64)]
    # The level, as the game packs it for its clients.
    level: bytes
    seed: Text
    secret: Annotated[bytes, Meta(max_length=1024)]
    # The world's tick before the first that is recorded.
    start_tick: Annotated[int, Meta(ge=0, lt=1 << 46)]
    tick_rate: Annotated[int, Meta(ge=1, le=MAX_TICK_RATE)]
    snapshot_ticks: Annotated[int, Meta(ge=1, le=MAX_TICK_RATE)]
    position_step: Annotated[float, Meta(ge=1e-9, le=1)]
    rotation_step: Annotated[float, Meta(ge=1e-9, le=1)]
    kinds: Annotated[tuple[KindSchema, ...], Meta(min_length=1, max_length=MAX_KINDS)]
    events: Annotated[tuple[Text, ...], Meta(max_length=256)]
    # The entries of a save that the game looked at as it built the world: table, key and JSON.
    saved: tuple[tuple[Text, Text, bytes], ...] = ()
    # One that was begun during a game has no secret and no commands, so it can only be watched.
    mid_game: bool = False

    @property
    def width(self) -> int:
        """The number of columns in a snapshot."""
        return FIRST_FIELD + max(len(kind.fields) for kind in self.kinds)


class Snapshots(Struct, frozen=True):
    """One second's snapshots. Each `bytes` is a list of numbers from `snapshots.pack_ints`."""

    rows: Annotated[int, Meta(ge=0, le=MAX_ENTITIES)]
    # In a second that has a keyframe, all of its first snapshot.
    key: bytes | None
    # The cells that change, and how each does.
    cells: bytes
    changes: bytes


Players = Annotated[dict[Id, Text], Meta(max_length=4096)]
# A text or a list of records: its entity's id and generation, the index of its revision among the
# fields of that kind, the revision, and its bytes.
RecordedValue = tuple[Id, _Steps, _Steps, _Steps, Annotated[bytes, Meta(max_length=1 << 15)]]


class Second(Struct, frozen=True):
    """One second of the game, which is one chunk of the file."""

    # Only the last second may have fewer ticks than the tick rate.
    ticks: Annotated[int, Meta(ge=1, le=MAX_TICK_RATE)]
    # Each tick has a list of commands and a hash. The commands stay undecoded, because only the
    # build that wrote them can read them.
    commands: Annotated[list[Raw], Meta(max_length=MAX_TICK_RATE)] = field(name="acts")
    hashes: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(max_length=MAX_TICK_RATE)]
    snapshots: Snapshots
    # The names of the players' characters, at the first tick and at each change.
    players: Annotated[list[tuple[_Moment, Players]], Meta(min_length=1, max_length=MAX_TICK_RATE)]
    effects: Annotated[
        list[tuple[_Moment, Text, Id, _Share]], Meta(max_length=MAX_EVENTS_PER_SECOND)
    ]
    events: Annotated[
        list[tuple[_Moment, Annotated[bytes, Meta(min_length=1, max_length=4096)]]],
        Meta(max_length=MAX_EVENTS_PER_SECOND),
    ]
    # The teams of those who have one, as `players` has their names.
    teams: Annotated[list[tuple[_Moment, Players]], Meta(max_length=MAX_TICK_RATE)] = []
    # The large values that this second's snapshots are the first to name, and with a keyframe, all.
    values: list[RecordedValue] = []


class FormatError(Exception):
    """Part of a recording breaks the format. The reader adds where in the file it is."""
