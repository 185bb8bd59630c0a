"""The city's vehicles: a `Vehicle` with health, a lock, a trunk and a player who keeps it."""

from dataclasses import replace
from enum import IntEnum
from functools import cache
from math import dist
from operator import itemgetter
from typing import NamedTuple

from wingmirror.city.rules.input import Input
from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.items.piles import drop_bag
from wingmirror.city.rules.people.person import FULL_HEALTH
from wingmirror.city.rules.vehicles.specs import MODEL_SPECS
from wingmirror.city.rules.vehicles.vehicle import Vehicle, vehicle_kind
from wingmirror.engine import Entity, Mode, World, choice, flag, reference, whole
from wingmirror.level import Bay
from wingmirror.vectors import State

# The value of `flat_tyres` that has the bit of every tyre set.
ALL_TYRES = 0b1111
# A vehicle whose pose is within this of where it was parked has only settled on its springs. It is
# in metres, and in half radians of turn.
_SETTLING = 0.02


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


class AsParked(NamedTuple):
    """How the level parked a vehicle: in which of its bays, where, and with what in its fields."""

    bay_number: int
    state: State
    fields: tuple[object, ...]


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
        self.as_parked: AsParked | None = None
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
        super().control(replace(controls, throttle=0.0) if self.condition else controls)

    def stays_awake(self) -> bool:
        return (
            bool(self.riders)
            or self.trunk_open
            or self.condition == Condition.BURNING
            or self.worked_on_at >= self.world.tick
        )

    def note_as_parked(self, bay_number: int) -> None:
        """Remember it as it is now, so that a reset need not replace it unless it has changed."""
        # A game's own class may have more to it than `outlasts_reset` knows of.
        if type(self) is CityVehicle:
            self.as_parked = AsParked(bay_number, self.state, _shared(_fields_of(vars(self))))

    def outlasts_reset(self) -> bool:
        if (parked := self.as_parked) is None or self.bay is None or self.mode is not Mode.DORMANT:
            return False
        is_used = self.teleports or self.riders or self.left_by or self.is_lent
        return (
            not (is_used or self.bag is not None)
            and _fields_of(vars(self)) == parked.fields
            and (self.state is parked.state or dist(self.state[:7], parked.state[:7]) < _SETTLING)
        )

    def on_despawn(self, world: World) -> None:
        super().on_despawn(world)
        if self.bag and self.bag.is_stash:
            drop_bag(world, self.bag, self)


VEHICLE_KINDS = tuple(vehicle_kind(model, CityVehicle) for model in MODEL_SPECS)
_fields_of = itemgetter(*VEHICLE_KINDS[0].fields)


@cache
def _shared(fields: tuple[object, ...]) -> tuple[object, ...]:
    """Return one tuple for all that are equal. Thousands of vehicles have a few dozen in all."""
    return fields
