"""Pieces: the light street furniture that can be knocked over, such as posts, bins and fences.

A *planted* piece is only an entry in a spatial index. Just before something hits it, it becomes a
*loose* entity. A client predicts that too, under a provisional id. When the entity is despawned,
the piece is planted again. A tree becomes an entity too, but one that nothing can move.
"""

from dataclasses import dataclass
from functools import cache
from itertools import repeat
from math import dist, hypot, inf
from typing import NamedTuple

from wingmirror.city.rules.collision import PIECES, player_positions
from wingmirror.engine import (
    BODIES,
    DT,
    TICK_RATE,
    Box,
    CellIndex,
    Entity,
    Kind,
    Solid,
    World,
    whole,
)
from wingmirror.level.format import Piece


class PieceSize(NamedTuple):
    """The box of one kind of piece, centred on its origin, with `length` along its heading."""

    length: float
    width: float
    height: float
    mass: float


PIECE_SIZES = {
    "post": PieceSize(0.18, 0.18, 3.6, 25),
    "bin": PieceSize(0.55, 0.55, 0.95, 12),
    "cone": PieceSize(0.36, 0.36, 0.7, 4),
    "hydrant": PieceSize(0.32, 0.32, 0.8, 30),
    "fence": PieceSize(2.0, 0.12, 1.0, 12),
    "bollard": PieceSize(0.2, 0.2, 0.9, 10),
    "tree": PieceSize(0.3, 0.3, 4.6, 60),
}


def index_pieces(world: World) -> CellIndex:
    """Create the `World.fixture` that finds the numbers of the level's pieces by position."""
    index = CellIndex()
    for number, piece in enumerate(world.level.pieces):
        size = PIECE_SIZES[piece.kind]
        index.add(number, piece.at[0], piece.at[1], hypot(size.length, size.width) / 2)
    return index


@dataclass(frozen=True, slots=True)
class PieceSettings:
    # Anything slower than this (m/s) does not knock a piece loose.
    knock_speed: float = 0.3
    # A piece comes loose this many ticks and metres early, to have a body when it is touched.
    lookahead_ticks: float = 1.5
    margin: float = 0.02
    # It is planted again after `loose_ticks`, if no player is within `unseen_distance` (m).
    loose_ticks: int = 20 * TICK_RATE
    unseen_distance: float = 80.0
    # When more than this many are loose, the oldest are planted regardless, to bound the cost.
    most_loose: int = 256


LOOSE_PIECES = PieceSettings()
MAX_PIECES = 1 << 20
# A piece on a steep slope leans up to this far (m) out of its circle in the index.
_LEAN = 0.3 * max(size.height for size in PIECE_SIZES.values()) / 2


class PlantedPieces:
    """The `World.part` that records where pieces are planted, and which of them are loose."""

    def __init__(self, world: World) -> None:
        self.index = world.fixture(index_pieces)
        # The loose pieces by their number in the level, oldest first.
        self.loose: dict[int, LoosePiece] = {}
        self.state_of = cache(lambda piece: world.standing(piece.kind, piece.at, piece.heading))


class LoosePiece(Entity):
    # The piece's index in the level, or -1 if it was never planted.
    piece: int = whole(-1, MAX_PIECES, default=-1, set_by="server")
    loose_ticks: int = whole(0, LOOSE_PIECES.loose_ticks, seen_by="server")

    def on_spawn(self, world: World) -> None:
        if self.piece >= 0:
            world.part(PlantedPieces).loose[self.piece] = self

    def on_fields(self, world: World) -> None:
        self.on_spawn(world)

    def on_despawn(self, world: World) -> None:
        if world.part(PlantedPieces).loose.get(self.piece) is self:
            del world.part(PlantedPieces).loose[self.piece]


def _kind(name: str, size: PieceSize) -> Kind:
    box = Box((size.length / 2, size.width / 2, size.height / 2))
    if name == "tree":
        return Kind(name, LoosePiece, Solid((box,), size.mass, layer=PIECES), fixed=True)
    # Debris tumbles differently on every machine. Its solid `yields`, so it never pushes back, and
    # those differences cannot make a player's prediction wrong.
    solid = Solid(
        (box,), size.mass, friction=0.6, bounce=0.15, layer=PIECES, yields=True, spin_drag=0.8
    )
    return Kind(name, LoosePiece, solid, wake_speed=LOOSE_PIECES.knock_speed)


PIECE_KINDS = {name: _kind(name, size) for name, size in PIECE_SIZES.items()}


def _is_hit(world: World, piece: Piece, mover: Entity) -> bool:
    """Return whether a moving entity will hit a planted piece within the lookahead."""
    kind = PIECE_KINDS[piece.kind]
    state = world.part(PlantedPieces).state_of(piece)
    x, y, z = (-v * LOOSE_PIECES.lookahead_ticks * DT for v in mover.velocity)
    return (
        world.space.sweep(kind.solid, state, (x, y, z), mover.body, LOOSE_PIECES.margin) is not None
    )


def _loosen(world: World, number: int) -> Entity:
    piece = world.level.pieces[number]
    return world[world.spawn(piece.kind, piece.at, piece.heading, dozes=True, piece=number)]


def loosen_around(world: World, x: float, y: float, radius: float) -> None:
    """Turn every planted piece within a radius of a point into an entity."""
    planted = world.part(PlantedPieces)
    for number in sorted(planted.index.touching(x, y, radius) - planted.loose.keys()):
        _loosen(world, number)


def knock_pieces_loose(world: World) -> None:
    """Turn each planted piece that is about to be hit into an entity."""
    planted = world.part(PlantedPieces)
    if not planted.index:
        return
    for mover in world.approaching(
        planted.index, LOOSE_PIECES.lookahead_ticks * DT, LOOSE_PIECES.margin + _LEAN
    ):
        state, solid = mover.state, mover.body.solid
        speed = hypot(state[7], state[8], state[9])
        if not solid.hits & PIECES:
            continue
        reach = solid.radius + speed * LOOSE_PIECES.lookahead_ticks * DT + LOOSE_PIECES.margin
        near = planted.index.touching(state[0], state[1], reach)
        for number in sorted(near) if near else ():
            piece = world.level.pieces[number]
            if number in planted.loose:
                continue
            if PIECE_KINDS[piece.kind].fixed:
                # It blocks at any speed. Debris is light enough to pass through it unnoticed.
                if not solid.yields and _is_hit(world, piece, mover):
                    _loosen(world, number)
            elif speed >= LOOSE_PIECES.knock_speed and _is_hit(world, piece, mover):
                loose = _loosen(world, number)
                world.emit("clatter", mover, speed / 20)
                # The piece cannot push back, so the mover's loss of momentum is applied here.
                kept = solid.mass / (solid.mass + loose.body.solid.mass)
                x, y, z = mover.body.motion()[:3]
                mover.body.set_velocity((x * kept, y * kept, z))


def _is_unwatched(world: World, loose: LoosePiece, eyes: list[tuple[float, ...]]) -> bool:
    """Return whether a piece can be planted again unseen, and without overlapping a body."""
    piece = world.level.pieces[loose.piece]
    state = world.part(PlantedPieces).state_of(piece)
    return all(
        min(map(dist, eyes, repeat(place)), default=inf) > LOOSE_PIECES.unseen_distance
        for place in (loose.position, state[:3])
    ) and all(key == loose.id for key in world.space.within(loose.spec.solid, state, 0.0, BODIES))


def replant_pieces(world: World) -> None:
    """Once a second, despawn the loose pieces that are due to be planted again."""
    if world.tick % TICK_RATE:
        return
    pieces = list(world.part(PlantedPieces).loose.values())
    eyes = player_positions(world)
    for newer, loose in enumerate(reversed(pieces)):
        loose.loose_ticks = min(loose.loose_ticks + TICK_RATE, LOOSE_PIECES.loose_ticks)
        if (
            newer >= LOOSE_PIECES.most_loose
            or loose.position[2] < world.space.floor
            or (loose.loose_ticks == LOOSE_PIECES.loose_ticks and _is_unwatched(world, loose, eyes))
        ):
            world.despawn(loose.id)
