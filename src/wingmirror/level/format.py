"""The level format: a level and its parts, as plain frozen structs.

Units are metres and radians. x is east, y is north and z is up. The names of the fields are the
keys of level files, and the docstrings of the parts appear in the JSON Schema.
"""

from functools import cached_property
from typing import Annotated, Literal, NamedTuple, TypeVar

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

FORMAT_VERSION = 3
# Rapier works in float32, whose precision is half a millimetre at this distance from the origin.
MAX_COORDINATE = 8000.0
MAX_TERRAIN_SIDE = 513
MAX_LINE_POINTS = 5000

# These bounds are checked whenever a level is decoded. NaN and infinity fail them too.
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Size = Annotated[float, Meta(ge=0.05, le=1000)]
Heading = Annotated[float, Meta(ge=-7, le=7)]
LaneCount = Annotated[int, Meta(ge=0, le=8)]
Point = tuple[Coordinate, Coordinate]
Line = Annotated[tuple[Point, ...], Meta(min_length=2, max_length=MAX_LINE_POINTS)]
Row = Annotated[tuple[Coordinate, ...], Meta(min_length=2, max_length=MAX_TERRAIN_SIDE)]
# The corners of a polygon, in either direction, without the first one repeated.
Ring = Annotated[tuple[Point, ...], Meta(min_length=3, max_length=MAX_LINE_POINTS)]
# Doors, cameras, terminals, containers and a mission belong together if they name one site.
Site = Annotated[str, Meta(max_length=50)]
MAX_NAME = 60
Name = Annotated[str, Meta(max_length=MAX_NAME)]
# An sRGB colour such as "#b4c9b3", or "" to leave the choice to the viewer.
HexColour = Annotated[str, Meta(pattern="^(#[0-9a-fA-F]{6})?$", max_length=7)]
Seconds = Annotated[float, Meta(ge=0, le=600)]

LotUse = Literal["car_park", "driveway", "loading_dock", "dealer", "street"]
PieceKind = Literal["post", "bin", "cone", "hydrant", "fence", "bollard", "tree"]
VehicleKind = Literal["car", "hatchback", "coupe", "van", "truck", "trailer"]
DoorLock = Literal["none", "key", "keypad"]
Stock = Literal["supplies", "tools", "weapons", "key", "note"]
MissionKind = Literal["steal", "haul", "break_in"]
RoadSide = Literal["right", "left"]
RoadUse = Literal["street", "motorway", "closed", "closed_motorway"]
BuildingUse = Literal[
    "any",
    "house",
    "flats",
    "office",
    "shop",
    "shed",
    "church",
    "station",
    "civic",
    "plain",
    "statue",
]
RoofShape = Literal["any", "flat", "gabled", "hipped", "pyramid", "dome", "round", "skillion"]
Material = Literal["plaster", "brick", "stone", "concrete", "wood", "metal", "glass"]
WallKind = Literal["wall", "fence", "hedge", "guard_rail"]

KERB_HEIGHT = 0.12
DOOR_WIDTH = 1.6
DOOR_HEIGHT = 2.4
# A door belongs to each wall that passes within this many metres of the door's middle.
DOOR_SLACK = 0.25
# The thickness and the height of a traffic light's pole, in metres.
POLE_WIDTH, POLE_HEIGHT = 0.14, 3.6


class VehicleExtent(NamedTuple):
    """A vehicle's rectangle on the ground. Its ends are in metres ahead of the vehicle's middle."""

    back: float
    front: float
    width: float


VEHICLE_EXTENTS: dict[VehicleKind, VehicleExtent] = {
    "car": VehicleExtent(-2.2, 2.2, 1.8),
    "hatchback": VehicleExtent(-1.9, 1.9, 1.7),
    "coupe": VehicleExtent(-2.2, 2.2, 1.9),
    "van": VehicleExtent(-2.6, 2.6, 2.0),
    "truck": VehicleExtent(-3.5, 3.5, 2.3),
    "trailer": VehicleExtent(-1.4, 2.6, 1.9),
}


class LevelPart(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of every part of a level. Default values are not stored, and unknown keys fail."""


class Terrain(LevelPart, frozen=True, dict=True):
    """A heightfield of ground. `heights[row][column]` is at `origin + (column, row) * cell`."""

    origin: Point
    cell: Annotated[float, Meta(ge=0.25, le=2 * MAX_COORDINATE)]
    heights: Annotated[tuple[Row, ...], Meta(min_length=2, max_length=MAX_TERRAIN_SIDE)]

    @cached_property
    def grid(self) -> NDArray[np.float64]:
        """Return the heights as a read-only array."""
        grid = np.array(self.heights, dtype=np.float64)
        grid.flags.writeable = False
        return grid

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Return the coordinates of the west, south, east and north edges."""
        west, south = self.origin
        columns, rows = len(self.heights[0]) - 1, len(self.heights) - 1
        return west, south, west + columns * self.cell, south + rows * self.cell


class Road(LevelPart, frozen=True):
    """A road, given by its centre line. Roads meet where their end points are equal.

    Nothing is placed beside a motorway, and a closed road has no traffic.
    """

    points: Line
    lanes_forward: LaneCount = 1
    lanes_backward: LaneCount = 1
    lane_width: Annotated[float, Meta(ge=2, le=10)] = 3.5
    speed_limit: Annotated[float, Meta(ge=1, le=70)] = 13.9
    use: RoadUse = "street"
    name: Name = ""

    @property
    def is_motorway(self) -> bool:
        return self.use in ("motorway", "closed_motorway")

    @property
    def is_closed(self) -> bool:
        return self.use in ("closed", "closed_motorway")


class Railway(LevelPart, frozen=True):
    """A track, given by its centre line. Nothing collides with it. A tram's has no sleepers."""

    points: Line
    kind: Literal["rail", "tram"] = "rail"


class Area(LevelPart, frozen=True):
    """A polygon lying on the terrain."""

    outline: Ring
    holes: tuple[Ring, ...] = ()


class Pavement(Area, frozen=True):
    """An area that stands a kerb above the terrain."""


class Park(Area, frozen=True):
    """Grass or gravel, level with the terrain."""

    surface: Literal["grass", "gravel"] = "grass"


class Place(Area, frozen=True):
    """An area that only gives a name, such as that of a square, to the ground within it."""

    name: Name = ""


class Building(Area, frozen=True):
    """A building, or a part of one, whose walls end `height` above its highest corner's ground.

    It is solid, unless it is hollow: then it is walls and a roof, with the terrain as its floor.
    One with a `clearance` starts that far above the ground, as an arch or a canopy does.
    The other fields change only its look. A roof rises `roof_height` above the walls, with its
    ridge along `roof_heading`. A skillion roof is highest to the left of that heading.
    """

    height: Size = 10.0
    hollow: bool = False
    clearance: Annotated[float, Meta(ge=0, le=1000)] = 0.0
    use: BuildingUse = "any"
    storeys: Annotated[int, Meta(ge=0, le=200)] = 0
    colour: HexColour = ""
    material: Material = "plaster"
    roof: RoofShape = "any"
    roof_height: Size = 3.0
    roof_heading: Heading = 0.0
    roof_colour: HexColour = ""


class Water(Area, frozen=True):
    """Water whose surface is at the absolute height `surface`. The terrain is its bed."""

    surface: Coordinate = -1.0


class Bay(LevelPart, frozen=True):
    """A parked vehicle of the named kind, centred on `at`. It starts dormant."""

    at: Point
    heading: Heading = 0.0
    vehicle: VehicleKind = "car"


class Lot(Area, frozen=True):
    """Tarmac that holds parked vehicles, level with the terrain."""

    use: LotUse = "car_park"
    bays: tuple[Bay, ...] = ()


class Ramp(LevelPart, frozen=True):
    """A wedge whose foot is centred on `at`, and which rises along its heading."""

    at: Point
    heading: Heading = 0.0
    length: Size = 12.0
    width: Size = 6.0
    height: Size = 2.0


class Wall(LevelPart, frozen=True):
    """A solid line that follows the terrain."""

    points: Line
    height: Size = 1.2
    thickness: Size = 0.6
    kind: WallKind = "wall"


class Footway(LevelPart, frozen=True):
    """A line that people walk along. Footways meet where their end points are equal."""

    points: Line


class Piece(LevelPart, frozen=True):
    """A light prop, such as a lamp post, that stays fixed until something knocks it loose."""

    kind: PieceKind
    at: Point
    heading: Heading = 0.0


class Signal(LevelPart, frozen=True):
    """A traffic light on a solid pole. It faces along its heading, at the traffic that obeys it.

    In every `cycle` seconds it turns green at `start`, stays so for `green`, is amber for three
    seconds, and is red for the rest.
    """

    at: Point
    heading: Heading = 0.0
    cycle: Annotated[float, Meta(ge=5, le=600)] = 30.0
    start: Seconds = 0.0
    green: Seconds = 11.0


class Sign(LevelPart, frozen=True):
    """A board with a name, over the ground floor of the wall at `at`. It faces its heading."""

    at: Point
    text: Name
    heading: Heading = 0.0
    width: Annotated[float, Meta(ge=0.5, le=30)] = 4.0


class Spawn(LevelPart, frozen=True):
    """Where a player may start."""

    at: Point
    heading: Heading = 0.0


class Door(LevelPart, frozen=True):
    """A doorway centred on `at`, in a hollow building or a wall. The heading points out of it."""

    at: Point
    heading: Heading = 0.0
    lock: DoorLock = "none"
    site: Site = ""


class Camera(LevelPart, frozen=True):
    """A security camera, `height` above the ground, that raises its site's alarm."""

    at: Point
    heading: Heading = 0.0
    height: Size = 3.0
    site: Site = ""


class Terminal(LevelPart, frozen=True):
    """A console that switches its site's cameras and doors. It faces along its heading."""

    at: Point
    heading: Heading = 0.0
    site: Site = ""


class Container(LevelPart, frozen=True):
    """A chest that faces along its heading. The server picks its contents in secret."""

    at: Point
    heading: Heading = 0.0
    stock: Stock = "supplies"
    site: Site = ""


class Mission(LevelPart, frozen=True):
    """A job, given by the person at `contact`, to bring what appears at `start` to `goal`."""

    kind: MissionKind
    contact: Spawn
    start: Spawn
    goal: Point
    site: Site = ""


class LevelData(Struct, frozen=True, forbid_unknown_fields=True, weakref=True):
    """The fields of a level, which are all that the checks, the generator and the builders need.

    `Level` adds the methods that call those, so they take this class and never import that one.
    """

    name: Annotated[str, Meta(max_length=100)]
    terrain: Terrain
    roads: tuple[Road, ...] = ()
    pavements: tuple[Pavement, ...] = ()
    parks: tuple[Park, ...] = ()
    buildings: tuple[Building, ...] = ()
    waters: tuple[Water, ...] = ()
    lots: tuple[Lot, ...] = ()
    ramps: tuple[Ramp, ...] = ()
    walls: tuple[Wall, ...] = ()
    footways: tuple[Footway, ...] = ()
    pieces: tuple[Piece, ...] = ()
    spawns: tuple[Spawn, ...] = ()
    # How many ambient cars and people the level wants alive.
    traffic: Annotated[int, Meta(ge=0, le=5000)] = 0
    crowd: Annotated[int, Meta(ge=0, le=10_000)] = 0
    version: int = FORMAT_VERSION
    # The attribution, for a level that was made from someone else's data.
    credit: Annotated[str, Meta(max_length=300)] = ""
    drive_on: RoadSide = "right"
    doors: tuple[Door, ...] = ()
    cameras: tuple[Camera, ...] = ()
    terminals: tuple[Terminal, ...] = ()
    containers: tuple[Container, ...] = ()
    missions: tuple[Mission, ...] = ()
    railways: tuple[Railway, ...] = ()
    signals: tuple[Signal, ...] = ()
    signs: tuple[Sign, ...] = ()
    places: tuple[Place, ...] = ()

    def __repr__(self) -> str:
        # The default repr would be a megabyte long for a city.
        return f"<Level {self.name!r}: {len(self.roads)} roads, {len(self.buildings)} buildings>"


# For a function that returns a changed copy, of the same class as the level that it was given.
AnyLevel = TypeVar("AnyLevel", bound=LevelData)

# The names of a level's lists of parts, grouped by the shape of the part.
AREA_FIELDS = ("pavements", "parks", "buildings", "waters", "lots", "places")
LINE_FIELDS = ("roads", "walls", "footways", "railways")
FITTING_FIELDS = ("doors", "cameras", "terminals", "containers")
