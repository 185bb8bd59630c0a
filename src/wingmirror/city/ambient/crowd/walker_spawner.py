"""Spawning and despawning the pedestrians and their dogs, where no player can see it."""

from dataclasses import dataclass

import numpy as np

from wingmirror.city.ambient.crowd.fleeing import FLEEING, flee
from wingmirror.city.ambient.crowd.walkers import Walkers
from wingmirror.city.ambient.crowd.walking import WALKING
from wingmirror.city.ambient.plane import Boxes, close_pairs, marked
from wingmirror.city.ambient.visibility import find_hidden, find_sheddable
from wingmirror.city.rules.people.person import OUTFITS, Person
from wingmirror.columns import Ints


@dataclass(frozen=True, slots=True)
class CrowdSettings:
    # The share of people who have a dog. Dogs are not in the level's count.
    dog_share: float = 0.1
    # The distance (m) between spawn points, and from the ends of a footway: room for a dog.
    spacing: int = 4
    # A new walker needs this distance (m) from the centre of anything else: half a truck.
    room: float = 5.0
    # This many places are tried for one new walker.
    tries: int = 12
    # After a reset the people come back this many at a time, so that no one tick is long.
    batch: int = 80
    # A walker's mean lifetime (s), if it is ever out of sight. That is a walk of a few blocks.
    lifetime: float = 300.0


CROWD = CrowdSettings()


class WalkerSpawner:
    """Keeps the number of walkers at the level's count, and replaces them over time."""

    def __init__(self, walkers: Walkers, rng: np.random.Generator) -> None:
        self.walkers, self._rng = walkers, rng
        ways = walkers.tracks
        by_a_road = ways.in_road | np.roll(ways.in_road, 2) | np.roll(ways.in_road, -2)
        stations = ways.spaced(CROWD.spacing)
        self._starts = stations[~by_a_road[stations]]
        stations = rng.choice(self._starts, self._wanted, replace=False)
        # The places of the people who have yet to come back after a reset.
        self._backlog = stations if walkers.world.resets else stations[:0]
        if not walkers.world.resets:
            self._spawn(stations)

    @property
    def _wanted(self) -> int:
        world = self.walkers.world
        return round(min(world.level.crowd, len(self._starts)) * world.ambient_share)

    def _add(self, people: list[Person], stations: Ints) -> Ints:
        rows = self.walkers.add(people, stations)
        self.walkers.pace[rows] = self._rng.uniform(*WALKING.paces, len(rows))
        self.walkers.side[rows] = self._rng.uniform(*WALKING.sides, len(rows))
        return rows

    def _spawn_kind(self, kind: str, stations: Ints, behind: float) -> Ints:
        """Spawn one of a kind at each station, `behind` metres back, and return their rows."""
        world, ways = self.walkers.world, self.walkers.tracks
        tangents = ways.tangents[stations]
        places = ways.points[stations] - tangents * complex(behind, sum(WALKING.sides) / 2)
        spawned = []
        for at, heading in zip(places.tolist(), np.angle(tangents).tolist(), strict=True):
            outfit = world.random.randrange(OUTFITS)
            walker = world[world.spawn(kind, (at.real, at.imag), heading, outfit=outfit)]
            assert isinstance(walker, Person)
            spawned.append(walker)
        return self._add(spawned, stations)

    def _spawn(self, stations: Ints) -> None:
        rows = self._spawn_kind("person", stations, 0.0)
        if (with_dog := self._rng.random(len(rows)) < CROWD.dog_share).any():
            dogs = self._spawn_kind("dog", stations[with_dog], WALKING.heel)
            self.walkers.owner[dogs] = rows[with_dog]

    def adopt(self, driver: Person) -> None:
        """Add a driver who was pulled out of a car to the crowd, running away to the car's left."""
        walkers = self.walkers
        rows = self._add([driver], walkers.tracks.nearest(complex(*driver.state[:2]), 0j))
        walkers.leaving[rows] = True
        flee(walkers, rows, walkers.boxes().facing[rows] * (-1 + 1j))

    def update(self, seconds: float, outsiders: Boxes) -> None:
        """Spawn or despawn one walker, if one is due and no player would see it.

        `seconds` is the time since the last call. An overloaded server despawns several at once.
        """
        walkers = self.walkers
        counted = np.flatnonzero(~walkers.is_dog & ~walkers.leaving)
        if len(self._backlog):
            stations, self._backlog = np.split(self._backlog, [CROWD.batch])
            lacking = max(self._wanted - len(counted), 0)
            self._spawn(self._free_among(stations, outsiders)[:lacking])
            return
        if len(counted) > self._wanted:
            # Dogs go too, or they would be left behind to leave one at a time.
            rows = np.union1d(counted, np.flatnonzero(walkers.leaving))
            spare = find_sheddable(
                walkers.world, walkers.boxes().at[rows], len(counted) - self._wanted
            )
            for row in rows[spare].tolist():
                walkers.world.despawn(int(walkers.ids[row]))
                walkers.drop(row)
            return
        if len(counted) < self._wanted and self._add_one(outsiders):
            return
        done = walkers.leaving | (walkers.strayed > FLEEING.lost_seconds)
        rows = self._rng.permutation(np.flatnonzero(done))
        chance = seconds * len(counted) / CROWD.lifetime
        if len(counted) == self._wanted and self._rng.random() < chance:
            rows = np.append(rows, self._rng.choice(counted, CROWD.tries))
        if (
            len(rows)
            and (found := find_hidden(walkers.world, walkers.boxes().at[rows])) is not None
        ):
            walkers.world.despawn(int(walkers.ids[rows[found]]))
            walkers.drop(int(rows[found]))

    def _free_among(self, stations: Ints, outsiders: Boxes) -> Ints:
        others = np.concatenate((self.walkers.boxes().at, outsiders.at))
        taken, _ = close_pairs(self.walkers.tracks.points[stations], others, CROWD.room)
        return stations[~marked(len(stations), taken)]

    def _add_one(self, outsiders: Boxes) -> bool:
        free = self._free_among(self._rng.choice(self._starts, CROWD.tries), outsiders)
        found = find_hidden(self.walkers.world, self.walkers.tracks.points[free])
        if found is not None:
            self._spawn(free[[found]])
        return found is not None
