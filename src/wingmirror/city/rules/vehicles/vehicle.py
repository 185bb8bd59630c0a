"""The `Vehicle` entity: its replicated fields, its kinds, and hitching a trailer to it."""

from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import cast

from wingmirror.city.rules.collision import VEHICLES
from wingmirror.city.rules.input import CONTROL_STEP, Input
from wingmirror.city.rules.vehicles import specs
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.city.rules.vehicles.vehicle_spec import HITCH_HEIGHT, ModelSpec, VehicleSpec
from wingmirror.engine import (
    Ball,
    Box,
    Entity,
    Joint,
    Kind,
    Solid,
    Wheels,
    WingmirrorError,
    World,
    flag,
    real,
    reference,
    whole,
)
from wingmirror.vectors import NO_TURN, ZERO, Vec, compose, heading_of

ANGLE_STEP = 1 / 4096
PAINTS = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class WheeledKind(Kind):
    """The kind of a vehicle, which knows the numbers that it was made from."""

    model_spec: ModelSpec


def model_spec_of(kind: Kind) -> ModelSpec:
    """Return the numbers of a kind whose class is `Vehicle`."""
    if not isinstance(kind, WheeledKind):
        raise WingmirrorError(
            f"the kind {kind.name!r} is a Vehicle with no wheels: make it with vehicle_kind"
        )
    return kind.model_spec


class Vehicle(Entity):
    """A car, a truck or a trailer, which drives by the input last passed to `control`."""

    __slots__ = ("velocity_before", "wheels")

    wheel_angle: float = real(-1, 1, ANGLE_STEP, far_step=1 / 4)
    # Distant clients receive this as zero, since they only need `wheel_angle` to draw the wheels.
    steer: float = real(-1, 1, CONTROL_STEP, far_step=4)
    throttle: float = real(-1, 1, CONTROL_STEP, far_step=1 / 2)
    brake: float = real(0, 1, CONTROL_STEP)
    handbrake: bool = flag()
    parked: bool = flag(default=True)
    horn: bool = flag()
    paint: int = whole(0, PAINTS - 1, set_by="server")
    # The joint to its trailer, or to the vehicle that tows it.
    coupling: Joint | None = reference(set_by="server")
    # Bit n is set if tyre n of `ModelSpec.tyres` is flat. Only `CityVehicle` replicates this.
    flat_tyres = 0

    def __init__(self) -> None:
        # A cache, keyed by the flat tyres, the handbrake and whether it is tangled with another
        # vehicle. Each entry is made on first use, which for most parked cars is never.
        self.wheels: dict[tuple[int, bool, bool], Wheels] = {}
        self.velocity_before: tuple[float, ...] = ZERO

    @property
    def joined(self) -> "Vehicle | None":
        """Its trailer, or the vehicle that tows it."""
        joint = self.coupling
        return None if joint is None else cast("Vehicle | None", joint.other(self))

    @property
    def is_trailer(self) -> bool:
        return not self.spec.seats

    @property
    def is_derelict(self) -> bool:
        """Whether it is damaged and empty, so that its wheels ignore other vehicles."""
        return False

    @property
    def is_wreck(self) -> bool:
        return False

    @property
    def hitch_offset(self) -> Vec:
        return self.model_spec.hitch, 0.0, HITCH_HEIGHT - self.model_spec.ride_height

    @cached_property
    def model_spec(self) -> ModelSpec:
        return model_spec_of(self.spec)

    def control(self, controls: Input) -> None:
        # Reading a field is several times quicker than setting it, and most ticks change nothing.
        wanted = controls.throttle, controls.steer, controls.brake, controls.handbrake
        if wanted != (self.throttle, self.steer, self.brake, self.handbrake):
            self.throttle, self.steer, self.brake, self.handbrake = wanted

    def effort(self) -> float:
        return HANDLING.walking_pace if self.throttle else 0.0

    def on_spawn(self, world: World) -> None:
        self.parked = self.speed == 0

    def on_placed(self, world: World) -> None:
        self.parked = True
        trailer = self.joined
        self.unhitch(world)
        # A trailer goes where its vehicle is put, but not the other way round.
        if trailer is None or self.is_trailer or not world.authoritative:
            return
        behind = compose(
            self.state, (self.model_spec.hitch - trailer.model_spec.hitch, 0.0, 0.0, *NO_TURN)
        )
        world.teleport(trailer.id, (behind[0], behind[1]), heading_of(self.rotation))
        hitch(world, self, trailer)

    def unhitch(self, world: World) -> None:
        if self.coupling is not None:
            world.despawn(self.coupling)


def vehicle_kind(model: str | VehicleSpec, cls: type[Vehicle] = Vehicle) -> Kind:
    """Return the kind for a spec, or for a name in the city. `cls` may add fields to `Vehicle`."""
    spec = specs.VEHICLES.get(model) if isinstance(model, str) else model
    if not isinstance(spec, VehicleSpec):
        raise WingmirrorError(
            f"there is no vehicle {model!r}: use one of {', '.join(specs.VEHICLES)}, "
            "or give a VehicleSpec"
        )
    if not (isinstance(cls, type) and issubclass(cls, Vehicle)):
        raise WingmirrorError(f"the class of the vehicle {spec.name!r} must derive from Vehicle")
    model_spec = spec.model_spec
    boxes = tuple(
        Box(
            ((block.front - block.back) / 2, block.width / 2, (block.top - block.bottom) / 2),
            (
                (block.front + block.back) / 2,
                0.0,
                (block.top + block.bottom) / 2 - model_spec.ride_height,
            ),
        )
        for block in model_spec.blocks
    )
    # Slippery bodywork glances off walls and other cars instead of climbing them.
    solid = Solid(boxes, model_spec.mass, friction=0.25, layer=VEHICLES, falls=False, spin_drag=0.3)
    seats = tuple((x, y, z - model_spec.ride_height, *NO_TURN) for x, y, z in model_spec.seats)
    clearance = model_spec.blocks[0].bottom
    return WheeledKind(
        spec.name, cls, solid, clearance=clearance, seats=seats, model_spec=model_spec
    )


# A person can drag a trailer this far (m) onto a tow ball.
DRAG_DISTANCE = 1.5


def hitch_point(vehicle: Vehicle) -> tuple[float, ...]:
    """Return the world position of a vehicle's tow ball, or of a trailer's coupling."""
    return compose(vehicle.state, vehicle.hitch_offset + NO_TURN)[:3]


def ready_to_tow(world: World, trailer: Vehicle) -> Vehicle | None:
    """Return a vehicle whose free tow ball is near this trailer's coupling, if there is one."""
    coupling = hitch_point(trailer)
    for other in world.bodies_within(trailer, trailer.model_spec.hitch + DRAG_DISTANCE, VEHICLES):
        if (
            isinstance(other, Vehicle)
            and not (other.is_trailer or other.coupling)
            and dist(hitch_point(other), coupling) < DRAG_DISTANCE
        ):
            return other
    return None


def hitch(world: World, vehicle: Vehicle, trailer: Vehicle) -> None:
    """Drag the trailer's coupling onto the vehicle's ball, and join them."""
    world.wake(vehicle)
    ball, coupling = hitch_point(vehicle), hitch_point(trailer)
    position = tuple(p + b - c for p, b, c in zip(trailer.position, ball, coupling, strict=True))
    state = position + trailer.rotation + vehicle.velocity + trailer.spin
    world.place(trailer, state)
    x, y, z = ball
    vehicle.coupling = trailer.coupling = world.add_joint(
        vehicle, trailer, Ball((x, y, z), collides=True)
    )
