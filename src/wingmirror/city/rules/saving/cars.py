"""Each player's own car: saving it, leaving it parked while they are away, and giving it back.

An absent player's car stays in the world, under the same rules as anyone's. A city has no room for
the cars of all who ever visited, so some are *garaged*: they are then only in the store, and come
back with their owner.
"""

from dataclasses import dataclass
from itertools import islice
from math import dist

from msgspec import structs

from wingmirror.city.rules.collision import VEHICLES
from wingmirror.city.rules.items.bags import Bag
from wingmirror.city.rules.items.piles import forget_stash, mark_as_stash
from wingmirror.city.rules.placement import Place, PlaceFinder
from wingmirror.city.rules.players.starter_kit import is_in_the_way
from wingmirror.city.rules.saving.saved_forms import (
    SavedCar,
    find_again,
    place_of,
    saved_items,
    unpack,
)
from wingmirror.city.rules.vehicles import locks, parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.parking import PARKING
from wingmirror.engine import TICK_RATE, Entity, World


@dataclass(frozen=True, slots=True)
class GarageSettings:
    # The cars of so many absent players stand in the world: those who left last.
    most_parked: int = 256
    # One of them is looked at in so many ticks, to see whether it is in the way.
    look_ticks: int = TICK_RATE // 4


GARAGE = GarageSettings()


class Cars:
    """The `World.part` that keeps the table of cars, by their owners' ids, true to the world."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._table = world.store.table("cars", SavedCar)
        # The absent players' cars, each with the tick at which it was left, oldest first.
        self._parked: dict[str, tuple[CityVehicle, int]] = {}
        # For each owner whose car is in the world: that car, and what it was like when last saved.
        self._saved: dict[str, tuple[CityVehicle, object]] = {}

    def save(self, owner: str, car: CityVehicle | None) -> None:
        """Save the car that a player now has in the world, or that they have none there."""
        if car is None or car.is_wreck:
            if self._saved.pop(owner, None):
                self._table.pop(owner, None)
            return
        stacks = None if car.bag is None else car.bag.stacks
        now = car, (car.state, car.paint, car.health, car.flat_tyres, car.locked, stacks)
        if self._saved.get(owner) != now:
            self._saved[owner] = now
            self._table[owner] = SavedCar(
                car.kind,
                place_of(car),
                int(car.paint),
                max(int(car.health), 1),
                int(car.flat_tyres),
                bool(car.locked),
                None if stacks is None else saved_items(self._world, stacks),
            )

    def save_the_parked(self) -> set[Entity]:
        """Save the absent players' cars. Call it last: it returns every car that is saved."""
        for owner in list(self._parked):
            self.save(owner, self._parked_car(owner))
        present = [owner for owner in self._saved if owner not in self._parked]
        city, owners = self._world.store.table("city"), [*self._parked, *present]
        if city.get("parked", []) != owners:
            city["parked"] = owners
        return {car for car, _ in self._saved.values()}

    def _parked_car(self, owner: str) -> CityVehicle | None:
        """Return an absent player's car, unless it has been taken, wrecked or removed."""
        car, _ = self._parked[owner]
        if car.left_by == owner:
            if self._world.get(car.id) is car and not car.is_wreck:
                return car
            car.left_by, car.locked = "", False
        del self._parked[owner]
        self.save(owner, None)
        return None

    def leave(self, owner: str, character: Entity) -> None:
        """Park the car of a player who is leaving, as theirs."""
        car = locks.car_of(self._world, character)
        self.save(owner, car)
        locked = car is not None and car.locked
        locks.give_up_car(self._world, character)
        if car is not None and not car.is_wreck:
            car.left_by, car.locked = owner, locked
            car.parked |= car.riders.get(0, character) is character
            self._parked[owner] = car, self._world.tick
            for oldest in list(
                islice(self._parked, max(len(self._parked) - GARAGE.most_parked, 0))
            ):
                self.garage(oldest)

    def look_up(self, owner: str) -> SavedCar | None:
        """Return a player's saved car, brought up to date if it is parked in the world."""
        if owner in self._parked:
            self.save(owner, self._parked_car(owner))
        return self._table.get(owner)

    def give_back(self, owner: str, character: Entity, saved: SavedCar) -> None:
        """Make a returning player the keeper of their car, bringing it out if it was garaged."""
        world = self._world
        car = self._parked.pop(owner)[0] if owner in self._parked else None
        if car is None and self._is_known(saved):
            place = find_again(PlaceFinder(world, saved.model, margin=0.0), saved.place)
            car = place and self._spawn(owner, saved, place)
        if car is not None:
            locks.claim(world, character, car)
            car.locked = saved.locked
        elif saved.trunk:
            # The car stays garaged, but its record would be replaced by the next one they drive.
            unpack(world, saved.trunk, None, character.position)
            self._table[owner] = structs.replace(saved, trunk=())

    def bring_out(self) -> None:
        """Put back, in a level that has just been filled, the cars that last stood in it."""
        world, moved = self._world, 0
        for owner in world.store.table("city").get("parked", [])[-GARAGE.most_parked :]:
            saved = self._table.get(owner)
            if saved is None or not self._is_known(saved) or owner in self._parked:
                continue
            x, y, floor, heading = saved.place
            # A bay that the car was left in has just been given a new vehicle.
            in_the_bay = self._bay_vehicles_at(saved)
            room = PlaceFinder(world, saved.model, 0.0, in_the_bay)
            if place := room.at((x, y), heading, floor):
                for each in in_the_bay:
                    world.despawn(each)
            elif (moved := moved + 1) <= PARKING.most_moved:
                place = find_again(PlaceFinder(world, saved.model, 0.1), saved.place)
            if place is not None:
                car = self._spawn(owner, saved, place)
                car.left_by, self._parked[owner] = owner, (car, world.tick)
        parking.doze_the_level(world, [car for car, _ in self._parked.values()])

    def _is_known(self, saved: SavedCar) -> bool:
        kinds = self._world.game.kinds
        return any(each.name == saved.model and issubclass(each.cls, CityVehicle) for each in kinds)

    def _bay_vehicles_at(self, saved: SavedCar) -> list[Entity]:
        world, kind, (x, y, floor, heading) = self._world, saved.model, saved.place
        world.refresh_queries()
        state = world.standing(kind, (x, y, floor + world.game.kind(kind).stand_height), heading)
        keys = world.space.within(world.game.kind(kind).solid, state, 0.0, VEHICLES)
        near = [world[key] for key in sorted(key for key in keys if key is not None)]
        return [each for each in near if isinstance(each, CityVehicle) and each.bay is not None]

    def _spawn(self, owner: str, saved: SavedCar, place: Place) -> CityVehicle:
        world = self._world
        car = world[world.spawn(saved.model, *place, dozes=True, paint=saved.paint)]
        assert isinstance(car, CityVehicle)
        car.health, car.flat_tyres, car.locked = saved.health, saved.flat_tyres, saved.locked
        car.is_spare = True
        if saved.trunk is not None:
            car.bag = Bag()
            unpack(world, saved.trunk, car.bag, car.position)
            mark_as_stash(world, car, car.bag)
        self._saved[owner] = car, None
        return car

    def garage(self, owner: str) -> None:
        """Take an absent player's car out of the world, unless somebody is busy with it."""
        self.save(owner, car := self._parked_car(owner))
        if car is None:
            return
        car.left_by = ""
        if car.is_in_use:
            car.left_by = owner
            return
        del self._parked[owner], self._saved[owner]
        # What was in the trunk is in the store, and must not also fall to the ground.
        car.bag, car.locked = None, False
        forget_stash(self._world, car)
        if not parking.tow(self._world, car):
            self._world.despawn(car)

    def clear_the_way(self) -> None:
        """Garage the next car in turn, if it has long blocked a lane or a door, and is unseen."""
        world, turn = self._world, self._world.tick // GARAGE.look_ticks
        if not self._parked:
            return
        owner = next(islice(self._parked, turn % len(self._parked), None))
        car, left_at = self._parked[owner]
        if (
            world.tick - left_at >= PARKING.tow_ticks
            and self._world.get(car.id) is car
            and is_in_the_way(world, car)
            and all(
                dist(player.state[:2], at) >= PARKING.unseen_distance
                for player in world.players.values()
                for at in (car.state[:2], *([car.bay.at] if car.bay else []))
            )
        ):
            self.garage(owner)


def garage_obstructions(world: World) -> None:
    """Garage the absent players' cars that would otherwise hold up the traffic for good."""
    if not world.tick % GARAGE.look_ticks:
        world.part(Cars).clear_the_way()
