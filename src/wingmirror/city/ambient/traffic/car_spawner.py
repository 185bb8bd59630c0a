"""Spawning and despawning the traffic where no player can see it, and clearing abandoned cars."""

from dataclasses import dataclass

import numpy as np

from wingmirror.city.ambient.plane import Boxes, close_pairs, marked
from wingmirror.city.ambient.traffic.cars import Cars
from wingmirror.city.ambient.traffic.lanes import DRIVING
from wingmirror.city.ambient.traffic.recovery import RECOVERY
from wingmirror.city.ambient.visibility import find_hidden, find_sheddable
from wingmirror.city.rules.people.person import OUTFITS, Person
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.vehicle import PAINTS, Vehicle
from wingmirror.columns import Ints
from wingmirror.engine import Entity


@dataclass(frozen=True, slots=True)
class TrafficSettings:
    # The relative frequency of each vehicle model.
    models: tuple[tuple[str, int], ...] = (
        ("car", 8),
        ("hatchback", 6),
        ("coupe", 2),
        ("van", 3),
        ("truck", 1),
    )
    # The distance (m) between spawn points, and from the ends of a lane: a truck and a gap.
    spacing: int = 12
    # This many places are tried for one new car. In a jam most are taken.
    tries: int = 12
    # After a reset the cars come back this many at a time, so that no one tick is long.
    batch: int = 40
    # A car's mean lifetime (s), if it is ever out of sight. That is a few trips across town.
    lifetime: float = 300.0
    # A car that was taken from the traffic is despawned once nobody has used it for this long.
    abandoned_ticks: int = 3600


TRAFFIC = TrafficSettings()


class CarSpawner:
    """Keeps the number of cars at the level's count, and replaces them over time."""

    def __init__(self, cars: Cars, rng: np.random.Generator) -> None:
        self.cars, self._rng = cars, rng
        lanes = cars.tracks
        stations = lanes.spaced(TRAFFIC.spacing)
        self._starts = stations[~lanes.is_connector[lanes.track_of[stations]]]
        # The cars that have left the traffic, each with the tick at which it was last in use.
        self._abandoned: dict[Vehicle, int] = {}
        # The drivers who are still getting out of those cars.
        self._ejected: list[Entity] = []
        stations = rng.choice(self._starts, self._wanted, replace=False)
        # The places of the cars that have yet to come back after a reset.
        self._backlog = stations if cars.world.resets else stations[:0]
        if not cars.world.resets:
            self._spawn(stations)

    @property
    def _wanted(self) -> int:
        world = self.cars.world
        return round(min(world.level.traffic, len(self._starts)) * world.ambient_share)

    def _spawn(self, stations: Ints) -> None:
        world, lanes = self.cars.world, self.cars.tracks
        kinds, weights = zip(*TRAFFIC.models, strict=True)
        spawned = []
        for at, tangent in zip(lanes.points[stations], lanes.tangents[stations], strict=True):
            place, random = (at.real, at.imag), world.random
            kind, paint = random.choices(kinds, weights)[0], random.randrange(PAINTS)
            car = world[world.spawn(kind, place, float(np.angle(tangent)), paint=paint)]
            assert isinstance(car, Vehicle)
            world.seat(world.spawn("person", place, outfit=random.randrange(OUTFITS)), car.id)
            spawned.append(car)
        self.cars.add(spawned, stations)

    def _despawn(self, car: Vehicle, driver: Entity | None) -> None:
        if driver is not None and driver.carrier is car and self._is_alive(driver):
            self.cars.world.despawn(driver.id)
        self.cars.world.despawn(car.id)

    def _is_alive(self, entity: Entity) -> bool:
        return self.cars.world.get(entity.id) is entity

    def take_ejected(self) -> list[Person]:
        """Note the cars that have left the traffic, and return their drivers once they are out."""
        for car, driver in self.cars.dropped:
            self._ejected.append(driver)
            if self._is_alive(car):
                car.dozes, self._abandoned[car] = True, self.cars.world.tick
        self.cars.dropped.clear()
        drivers = [d for d in self._ejected if isinstance(d, Person) and self._is_alive(d)]
        self._ejected = [driver for driver in drivers if driver.carrier is not None]
        return [driver for driver in drivers if driver.carrier is None]

    def update(self, seconds: float, outsiders: Boxes) -> None:
        """Spawn or despawn one car, if one is due and no player would see it.

        `seconds` is the time since the last call. An overloaded server despawns several at once.
        """
        cars = self.cars
        if len(self._backlog):
            stations, self._backlog = np.split(self._backlog, [TRAFFIC.batch])
            self._spawn(self._free_among(stations, outsiders)[: max(self._wanted - len(cars), 0)])
            return
        if (surplus := len(cars) - self._wanted) > 0:
            for row in find_sheddable(cars.world, cars.boxes().at, surplus):
                cars.drop(row)
                self._despawn(*cars.dropped.pop())
        if len(cars) < self._wanted and self._add_one(outsiders):
            return
        rows = self._rng.permutation(np.flatnonzero(cars.stuck_seconds > RECOVERY.hopeless_seconds))
        if (
            len(cars) == self._wanted
            and self._rng.random() < seconds * len(cars) / TRAFFIC.lifetime
        ):
            rows = np.append(rows, self._rng.integers(len(cars), size=TRAFFIC.tries))
        if len(rows) and (found := find_hidden(cars.world, cars.boxes().at[rows])) is not None:
            cars.drop(int(rows[found]))
            self._despawn(*cars.dropped.pop())
        else:
            self._clear_abandoned()

    def _free_among(self, stations: Ints, outsiders: Boxes) -> Ints:
        places = self.cars.tracks.points[stations]
        others = Boxes.join(self.cars.boxes(), outsiders)
        place, other = close_pairs(places, others.at, DRIVING.look_ahead)
        braking = np.abs(others.velocity[other]) ** 2 / (2 * DRIVING.braking)
        near = np.abs(places[place] - others.at[other]) < TRAFFIC.spacing + braking
        return stations[~marked(len(stations), place[near])]

    def _add_one(self, outsiders: Boxes) -> bool:
        free = self._free_among(self._rng.choice(self._starts, TRAFFIC.tries), outsiders)
        found = find_hidden(self.cars.world, self.cars.tracks.points[free])
        if found is not None:
            self._spawn(free[[found]])
        return found is not None

    def _clear_abandoned(self) -> None:
        world = self.cars.world
        self._abandoned = {
            car: world.tick if isinstance(car, CityVehicle) and car.is_in_use else at
            for car, at in self._abandoned.items()
            if self._is_alive(car)
        }
        due = [c for c, at in self._abandoned.items() if world.tick - at > TRAFFIC.abandoned_ticks]
        if due:
            world.random.shuffle(due)
            found = find_hidden(world, np.array([complex(*car.state[:2]) for car in due]))
            if found is not None:
                self._despawn(due[found], None)
