"""The parts of a level, as plain data. Metres and radians; x is east, y north and z up."""

from typing import Literal

from msgspec import Struct

Point = tuple[float, float]
# The corners of a polygon, in either direction, without the first one repeated.
Ring = tuple[Point, ...]

LotUse = Literal["car_park", "driveway", "loading_dock", "dealer", "street"]
PieceKind = Literal["post", "bin", "cone", "hydrant", "fence"]

KERB_HEIGHT = 0.12


class Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How every part of a level is stored."""


class Terrain(Part, frozen=True):
    """The ground. `heights[row][column]` stands at `origin + (column, row) * cell`."""

    origin: Point
    cell: float
    heights: tuple[tuple[float, ...], ...]


class Road(Part, frozen=True):
    """A centre line. Roads meet where their end points are equal."""

    points: tuple[Point, ...]
    lanes_forward: int = 1
    lanes_backward: int = 1
    lane_width: float = 3.5
    speed_limit: float = 13.9


class Area(Part, frozen=True):
    """A polygon lying on the terrain."""

    outline: Ring
    holes: tuple[Ring, ...] = ()


class Pavement(Area, frozen=True):
    """An area that stands a kerb above the terrain."""


class Park(Area, frozen=True):
    """Grass, level with the terrain."""


class Building(Area, frozen=True):
    """A solid footprint whose flat roof is `height` above its highest corner."""

    height: float = 10.0


class Water(Area, frozen=True):
    """A surface at the absolute height `surface`. The terrain is its bed."""

    surface: float = -1.0


class Bay(Part, frozen=True):
    """A dormant spawner: the middle of a parked vehicle, of the kind named."""

    at: Point
    heading: float = 0.0
    vehicle: str = "car"


class Lot(Area, frozen=True):
    """Tarmac that holds parked vehicles, level with the terrain."""

    use: LotUse = "car_park"
    bays: tuple[Bay, ...] = ()


class Ramp(Part, frozen=True):
    """A wedge whose foot is centred on `at`, and which rises along its heading."""

    at: Point
    heading: float = 0.0
    length: float = 12.0
    width: float = 6.0
    height: float = 2.0


class Wall(Part, frozen=True):
    """A solid line that follows the terrain."""

    points: tuple[Point, ...]
    height: float = 1.2
    thickness: float = 0.6


class Footway(Part, frozen=True):
    """A line that people walk along. Footways meet where their end points are equal."""

    points: tuple[Point, ...]


class Piece(Part, frozen=True):
    """A light thing that stands planted until something knocks it loose."""

    kind: PieceKind
    at: Point
    heading: float = 0.0


class Spawn(Part, frozen=True):
    """Where a player may start."""

    at: Point
    heading: float = 0.0
