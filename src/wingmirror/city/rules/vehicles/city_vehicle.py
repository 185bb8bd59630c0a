"""The city's vehicles: a `Vehicle` with health, a lock, a trunk and a player who keeps it."""

from dataclasses import replace
from enum import IntEnum

from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.person import FULL_HEALTH
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle import Vehicle, vehicle_kind
from wingmirror.engine import Entity, World, choice, flag, reference, whole
from wingmirror.level import Bay

# The value of `flat_tyres` that has the bit of every tyre set.
ALL_TYRES = 0b1111


class Condition(IntEnum):
    """How badly a vehicle is damaged.

    sound --no health--> wrecked --> burning --explodes--> burnt
    any   --deep water--> sunk
    """

    SOUND = 0
    WRECKED = 1
    BURNING = 2
    BURNT = 3
    SUNK = 4


class CityVehicle(Vehicle):
    flat_tyres: int = whole(0, ALL_TYRES)
    health: int = whole(0, FULL_HEALTH, default=FULL_HEALTH, set_by="server")
    condition: Condition = choice(Condition.SOUND, set_by="server")
    locked: bool = flag(set_by="server")
    trunk_open: bool = flag(set_by="server")
    # While it is held, as on a starting grid, its brakes are on whatever its driver does.
    held: bool = flag(set_by="server")
    # The character whose car this is. It is not the engine's `owner`, which would make that
    # player's client simulate the car wherever it is.
    keeper: Entity | None = reference(set_by="server")

    def __init__(self) -> None:
        super().__init__()
        # The attributes below are not replicated, and only the server uses them. The trunk's bag is
        # filled when it is first opened.
        self.bag: Bag | None = None
        self.bay: Bay | None = None
        # A spare has no bay to go back to, and is despawned once it has been abandoned.
        self.is_spare = False
        # A mod has lent it, so it becomes nobody's own car, and it is never towed.
        self.is_lent = False
        # The lasting id of the absent player whose car this is, if it is anyone's.
        self.left_by = ""
        # The character who is to blame for its being a wreck.
        self.wrecked_by: Entity | None = None
        # The last tick at which someone was picking or repairing it.
        self.worked_on_at = -1
        # The tick of the latest impact, and the damage that the current crash has done so far.
        self.crashed_at = self.crash_damage = 0

    @property
    def needs_repair(self) -> bool:
        return self.health < FULL_HEALTH or self.flat_tyres > 0

    @property
    def is_derelict(self) -> bool:
        return self.health < FULL_HEALTH and not self.riders

    @property
    def is_wreck(self) -> bool:
        return self.condition != Condition.SOUND

    @property
    def is_in_use(self) -> bool:
        """Whether someone rides in, keeps or works on this vehicle or the one hitched to it."""
        return any(
            each.riders
            or each.trunk_open
            or each.worked_on_at >= max(self.world.tick - 1, 0)
            or ((each.keeper or each.left_by) and not each.is_wreck)
            for each in (self, self.joined)
            if isinstance(each, CityVehicle)
        )

    def mend(self) -> None:
        self.health, self.flat_tyres, self.condition = FULL_HEALTH, 0, Condition.SOUND

    def control(self, controls: Input) -> None:
        if self.held:
            controls = Input(steer=controls.steer, brake=1.0)
        Vehicle.control(self, replace(controls, throttle=0.0) if self.condition else controls)

    def stays_awake(self) -> bool:
        return (
            bool(self.riders)
            or self.trunk_open
            or self.condition == Condition.BURNING
            or self.worked_on_at >= self.world.tick
        )

    def on_despawn(self, world: World) -> None:
        super().on_despawn(world)
        if self.bag and self.bag.is_stash:
            drop_bag(world, self.bag, self)


VEHICLE_KINDS = tuple(vehicle_kind(model, CityVehicle) for model in MODEL_SPECS)
