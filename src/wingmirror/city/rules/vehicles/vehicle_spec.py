"""A vehicle as a game declares it, and the dimensions and tuning that follow from that."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import ceil, sqrt

from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.engine import DT, GRAVITY, Suspension, WingmirrorError
from wingmirror.errors import check_number
from wingmirror.vectors import Vec

# Every ball and coupling is this high, so that any trailer stands level behind any vehicle.
HITCH_HEIGHT = 0.45
MAX_SEATS = 16
# The shared springs suit wheels of this radius (m) or more. Smaller ones get shorter, stiffer ones.
_FULL_SIZED_WHEEL = 0.3
# The engine and the brakes use at most this share of what would spin the wheels or tip the body.
_MARGIN = 0.7
# A body at least this long and high (m) has a cabin. One of the second size has a cab and a load.
_CABIN_SIZE, _LORRY_SIZE = (2.5, 1.25), (6.0, 2.6)
# A seated person's centre is this far (m) under the roof, and rows of seats are this far apart.
_HEADROOM, _LEGROOM = 0.9, 0.85


@dataclass(frozen=True, slots=True)
class BodyBlock:
    """One box of the bodywork. X runs forward from the vehicle's centre, and z up from the road."""

    back: float
    front: float
    width: float
    bottom: float
    top: float


@dataclass(frozen=True, slots=True)
class ModelSpec:
    """Every number of a `VehicleSpec`, given or derived, which physics, drawing and sound read.

    A vehicle's position is its centre of mass, which is `ride_height` above the road.
    """

    name: str
    mass: float
    blocks: tuple[BodyBlock, ...]
    ride_height: float
    wheel_radius: float
    axles: tuple[float, ...]
    wheelbase: float
    track: float
    seats: tuple[Vec, ...]
    hitch: float
    # The acceleration from rest (m/s²), and the speed (m/s) at which drag cancels it.
    pull: float
    top_speed: float
    # Its grip, as a multiple of that in `HANDLING`.
    grip_scale: float
    # The most (m/s²) that its engine and its brakes may do.
    traction: float
    brakes: float
    suspension: Suspension

    @property
    def length(self) -> float:
        return self.blocks[0].front - self.blocks[0].back

    @property
    def width(self) -> float:
        return self.blocks[0].width

    @property
    def tyres(self) -> dict[int, tuple[float, float]]:
        """The x and y of each tyre, by its number.

        Tyres 0 and 1 are front left and right. Tyres 2 and 3 are the rear ones, or a trailer's.
        """
        places = [(x, side * self.track / 2) for x in self.axles for side in (1, -1)]
        return dict(enumerate(places, start=4 - len(places)))


def seat_rows(height: float, apart: float, *rows: float) -> tuple[Vec, ...]:
    """Return a left and a right seat for each row, given the x of each row."""
    return tuple((x, side * apart / 2, height) for x in rows for side in (1, -1))


@dataclass(frozen=True)
class VehicleSpec:
    """A vehicle, in kilograms, metres and watts. Whatever is left out follows from the rest.

    X runs forward from the centre of mass, y to the left, and z up from the road.
    """

    name: str
    _: KW_ONLY
    mass: float
    # The engine's peak power. Zero makes a trailer, which has one axle and no seats.
    power: float
    # Its length, width and height above the road. Give either this or `blocks`, of which the first
    # is the main body, the second a cabin on top of that, and any others a load.
    size: Vec | None = None
    blocks: Sequence[BodyBlock] = ()
    top_speed: float | None = None
    # The friction coefficient of the front tyres. The rear ones have a little more.
    grip: float = HANDLING.front_grip
    # How many there are, or the centre of each seated person as (x, y, z). The driver is first.
    seats: int | Sequence[Vec] | None = None
    wheel_radius: float | None = None
    # The x of each axle, front first, and the distance between an axle's wheels.
    axles: Sequence[float] | None = None
    track: float | None = None
    # The height of the centre of mass.
    ride_height: float | None = None
    # The x of the tow ball, or of a trailer's coupling.
    hitch: float | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise WingmirrorError(f"a vehicle cannot be named {self.name!r}: give its name first")
        # To derive the numbers is to check them.
        self.model_spec  # noqa: B018

    @cached_property
    def model_spec(self) -> ModelSpec:
        """All of its numbers, with those that were left out filled in."""
        mass = self._number("mass", self.mass, 1, 100_000, "kilograms")
        size = length, width, height = self._size()
        usual = min(0.075 * length, 0.3 * width, 0.4 * height, 0.55)
        radius = self._or("wheel_radius", max(usual, 0.05), 0.05, min(length / 2, height))
        blocks = tuple(self.blocks) or _bodywork(size, radius, self.power == 0, self._seat_count())
        lowest = max(1.55 * radius, blocks[0].bottom)
        ride_height = self._or("ride_height", min(lowest, height), radius / 2, height)
        track = self._or("track", 0.87 * width, width / 2, 1.5 * width)
        axles = self._axles(length)
        grip = self._number("grip", self.grip, 0.05, 5, "a friction coefficient")
        grip_scale = grip / HANDLING.front_grip
        pull, top_speed = self._engine(mass)
        traction, brakes = 0.0, HANDLING.brakes * grip_scale
        if self.power:
            hitch = self._or("hitch", blocks[0].back - 0.15, blocks[0].back - 3, length / 2)
            traction = _MARGIN * GRAVITY * min(grip, -axles[1] / ride_height)
            brakes = min(brakes, _MARGIN * GRAVITY * axles[0] / ride_height)
        else:
            hitch = self._or(
                "hitch", blocks[0].front + 1.2, max(blocks[0].front, 1), blocks[0].front + 5
            )
        return ModelSpec(
            name=self.name,
            mass=mass,
            blocks=blocks,
            ride_height=ride_height,
            wheel_radius=radius,
            axles=axles,
            wheelbase=axles[0] - axles[-1],
            track=track,
            seats=self._seats(blocks, size),
            hitch=hitch,
            pull=pull,
            top_speed=top_speed,
            grip_scale=grip_scale,
            traction=traction,
            brakes=brakes,
            suspension=_suspension(radius, ride_height),
        )

    def _number(self, what: str, value: object, low: float, high: float, unit: str) -> float:
        return check_number(f"the {what} of the vehicle {self.name!r}", value, low, high, unit)

    def _or(self, keyword: str, usual: float, low: float, high: float) -> float:
        """Return a distance that was given, once it is checked, or else the usual one."""
        value = getattr(self, keyword)
        return usual if value is None else self._number(keyword, value, low, high, "metres")

    def _items(self, what: str, value: object, count: int, form: str) -> Sequence[object]:
        if not (isinstance(value, Sequence) and len(value) == count):
            raise WingmirrorError(
                f"the {what} of the vehicle {self.name!r} cannot be {value!r}: give {form}"
            )
        return value

    def _size(self) -> Vec:
        size: object = self.size
        blocks = self.blocks
        if (size is None) == (not blocks) or not (
            isinstance(blocks, Sequence) and all(isinstance(each, BodyBlock) for each in blocks)
        ):
            raise WingmirrorError(
                f"the vehicle {self.name!r} needs one shape: give size=(length, width, height) "
                "or blocks=[BodyBlock(...), ...], and not both"
            )
        for block in blocks:
            back = self._number("back of a block", block.back, -20, 20, "metres")
            bottom = self._number("bottom of a block", block.bottom, 0.02, 6, "metres")
            self._number("front of a block", block.front, back + 0.05, 20, "metres")
            self._number("top of a block", block.top, bottom + 0.05, 6, "metres")
            self._number("width of a block", block.width, 0.05, 6, "metres")
        if blocks:
            body = blocks[0]
            size = body.front - body.back, body.width, max(block.top for block in blocks)
        length, width, height = self._items("size", size, 3, "(length, width, height)")
        return (
            self._number("length", length, 0.8, 20, "metres"),
            self._number("width", width, 0.5, 6, "metres"),
            self._number("height", height, 0.25, 6, "metres"),
        )

    def _axles(self, length: float) -> tuple[float, ...]:
        # A vehicle would tip over an axle that was too near to its centre of mass.
        near, far = 0.1 * length, 0.6 * length
        if self.axles is None:
            return (0.33 * length, -0.33 * length) if self.power else (-0.09 * length,)
        if not self.power:
            (axle,) = self._items("axles", self.axles, 1, "(x,), since a trailer has one")
            return (self._number("axle", axle, -far, -near / 2, "metres"),)
        front, rear = self._items("axles", self.axles, 2, "the x of two, as (front, rear)")
        return (
            self._number("front axle", front, near, far, "metres"),
            self._number("rear axle", rear, -far, -near, "metres"),
        )

    def _engine(self, mass: float) -> tuple[float, float]:
        """Return the acceleration from rest, and the top speed."""
        if self.power == 0:
            return 0.0, 0.0
        power = self._number("power", self.power, 2 * mass, 2000 * mass, "watts")
        # This fits road vehicles, from a lorry to a sports car.
        top_speed = min(6 * sqrt(power / mass), 100.0)
        if self.top_speed is not None:
            top_speed = self._number("top_speed", self.top_speed, 1, 100, "metres a second")
        # The pull falls evenly to nothing at top speed, so the power peaks at half of both. A pull
        # that could reach the top speed within a few ticks would overshoot it.
        return min(round(4 * power / (mass * top_speed), 9), top_speed / (4 * DT)), top_speed

    def _seat_count(self) -> int:
        if self.seats is None:
            return 1 if self.power else 0
        count = len(self.seats) if isinstance(self.seats, Sequence) else self.seats
        if not (isinstance(count, int) and (1 <= count <= MAX_SEATS if self.power else not count)):
            fix = f"1 to {MAX_SEATS}, or a list of their (x, y, z)" if self.power else "it a power"
            raise WingmirrorError(
                f"the vehicle {self.name!r} cannot have seats={self.seats!r}: give {fix}"
            )
        return count

    def _seats(self, blocks: Sequence[BodyBlock], size: Vec) -> tuple[Vec, ...]:
        count = self._seat_count()
        if not isinstance(self.seats, Sequence):
            return _seating(blocks, count)
        seats = []
        for seat in self.seats:
            x, y, z = self._items("seat", seat, 3, "(x, y, z)")
            seats.append(
                (
                    self._number("x of a seat", x, -size[0], size[0], "metres"),
                    self._number("y of a seat", y, -size[1], size[1], "metres"),
                    self._number("z of a seat", z, 0, size[2] + 2, "metres"),
                )
            )
        return tuple(seats)


def _bodywork(size: Vec, radius: float, is_trailer: bool, seats: int) -> tuple[BodyBlock, ...]:
    """Return the blocks that suit a size: an open tub, a car, a bus or a lorry."""
    length, width, height = size
    end, bottom = length / 2, 0.75 * radius
    waist = max(min(0.65 * height, 1.25), 2 * radius + 0.2)
    if is_trailer or length < _CABIN_SIZE[0] or height < max(_CABIN_SIZE[1], waist + 0.35):
        return (BodyBlock(-end, end, width, bottom, height),)
    body = BodyBlock(-end, end, width, bottom, waist)
    if length >= _LORRY_SIZE[0] and height >= max(_LORRY_SIZE[1], waist + 1.3) and seats <= 2:
        cab = BodyBlock(end - 1.8, end - 0.1, width - 0.1, waist, waist + 1.3)
        return body, cab, BodyBlock(-end, end - 1.95, width, waist, height)
    if seats > 4:
        return body, BodyBlock(0.3 - end, end - 0.6, 0.94 * width, waist, height)
    return body, BodyBlock(-0.62 * end, 0.36 * end, 0.89 * width, waist, height)


def _seating(blocks: Sequence[BodyBlock], count: int) -> tuple[Vec, ...]:
    """Return seats in rows: in the cabin if there is one, and otherwise on top of the body."""
    room = blocks[:2][-1]
    if len(blocks) > 1:
        z, first = max(room.top - _HEADROOM, blocks[0].bottom), room.front - 0.75
        z = min(z, room.bottom + 0.25)
    else:
        z = max(room.top - 0.25, room.bottom + 0.05)
        first = (room.front + room.back) / 2
    abreast = 2 if room.width >= 1.3 and (count > 1 or len(blocks) > 1) else 1
    rows = max(ceil(count / abreast), 1)
    if len(blocks) == 1:
        first += min((rows - 1) * _LEGROOM / 2, 0.25 * (room.front - room.back)) - 0.2
    pitch = min(_LEGROOM, max(first - room.back - 0.2, 0.1) / max(rows - 1, 1))
    places = [first - row * pitch for row in range(rows)]
    if abreast == 2:
        return seat_rows(z, room.width / 2, *places)[:count]
    return tuple((x, 0.0, z) for x in places[:count])


def _suspension(wheel_radius: float, ride_height: float) -> Suspension:
    """Return springs whose travel suits the wheels, with the same share of critical damping."""
    scale = min(max(wheel_radius / _FULL_SIZED_WHEEL, 0.4), 1.0)
    return Suspension(
        HANDLING.stiffness / scale,
        HANDLING.damping / sqrt(scale),
        HANDLING.travel * scale,
        ride_height,
    )
