"""The scheduler of the ambient life, which spreads each round of AI decisions over 12 ticks."""

import numpy as np

from wingmirror.city.ambient.agents import DECISION_SECONDS, DECISION_TICKS
from wingmirror.city.ambient.crowd import walking
from wingmirror.city.ambient.crowd.fleeing import FLEEING, react_to_danger
from wingmirror.city.ambient.crowd.footways import Footways
from wingmirror.city.ambient.crowd.walker_spawner import WalkerSpawner
from wingmirror.city.ambient.crowd.walkers import Walkers
from wingmirror.city.ambient.ground import GroundSurface
from wingmirror.city.ambient.outsiders import OutsiderTracker, boxes_of
from wingmirror.city.ambient.plane import Boxes
from wingmirror.city.ambient.presence import PRESENCE, in_reach, needs_body
from wingmirror.city.ambient.traffic import driving
from wingmirror.city.ambient.traffic.car_spawner import CarSpawner
from wingmirror.city.ambient.traffic.cars import Cars
from wingmirror.city.ambient.traffic.lanes import LaneTracks
from wingmirror.city.ambient.traffic.recovery import RECOVERY
from wingmirror.city.rules.combat.nail_strips import strips_of
from wingmirror.city.rules.vehicles.autopilot import lanes_of
from wingmirror.engine import World

# These effects make nearby pedestrians flee.
_ALARMING_EFFECTS = ("knock", "shot", "launch", "blast")


def _navigation(world: World) -> tuple[LaneTracks, Footways, GroundSurface]:
    """Create the `World.fixture` that holds the level's lanes, footways and ground."""
    surface = GroundSurface(world.level)
    streets = LaneTracks(world.fixture(lanes_of), world.level.signals)
    return streets, Footways(world.level, surface), surface


class AmbientLife:
    """The `World.part` that owns the traffic and the crowd, and runs their AI."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._outsiders = OutsiderTracker(world)
        self._survey = self._outsiders.survey(set())
        # Where something frightening has happened since the crowd last decided.
        self._alarms: list[complex] = []
        self._view: driving.DriverView | None = None
        streets, footways, surface = world.fixture(_navigation)
        rng = streets.rng = footways.rng = np.random.default_rng(world.random.getrandbits(64))
        self.cars, self.walkers = Cars(world, streets, surface), Walkers(world, footways, surface)
        self._traffic, self._crowd = CarSpawner(self.cars, rng), WalkerSpawner(self.walkers, rng)

    def step(self) -> None:
        self.cars.glide()
        self.walkers.glide()
        self._react_to_effects()
        if work := _SCHEDULE.get(self._world.tick % DECISION_TICKS):
            work(self)

    def _react_to_effects(self) -> None:
        """Daze the drivers who crashed in this tick, and note where people were scared."""
        world = self._world
        for name, number, strength in world.effects:
            if name in ("crash", "pop"):
                self.cars.dazed_until[self.cars.ids == number] = world.tick + RECOVERY.dazed_ticks
            loud = name in _ALARMING_EFFECTS or (
                name == "crash" and strength >= FLEEING.alarm_strength
            )
            if loud and number in world:
                self._alarms.append(complex(*world[number].state[:2]))

    def _sync(self) -> None:
        self.cars.sync()
        self.walkers.sync()

    def _survey_outsiders(self) -> None:
        """List the outsiders, and move drivers who were pulled from their cars into the crowd."""
        self._sync()
        for driver in self._traffic.take_ejected():
            self._crowd.adopt(driver)
        real = [table.ids[table.real] for table in (self.cars, self.walkers)]
        self._survey = self._outsiders.survey(set(np.concatenate(real).tolist()))

    def _outsider_boxes(self) -> Boxes:
        return Boxes.join(self._survey.vehicles, self._survey.people)

    def _perceive_road(self) -> None:
        self.cars.sync()
        if self.cars:
            afoot, lying = walking.in_the_road(self.walkers)
            self._view = driving.look(self.cars, Boxes.join(self._outsider_boxes(), lying), afoot)

    def _plan_drives(self) -> None:
        if self._view is not None:
            driving.decide(self.cars, self._view)
            self._view = None

    def _choose_real_agents(self) -> None:
        """Decide which agents need a real body, because a player or another body is near."""
        world, cars, walkers = self._world, self.cars, self.walkers
        players = boxes_of([player.carrier or player for player in world.players.values()])
        vehicles = cars.boxes()
        strips = boxes_of(list(world.part(strips_of).values()))
        loose = Boxes.join(self._survey.awake, vehicles.take(cars.manoeuvring), strips)
        parked = Boxes.join(self._outsiders.in_bays_near(players), self._survey.vehicles)
        needed = needs_body(Boxes.join(vehicles, walkers.boxes()), players, parked, loose)
        turning = np.flatnonzero(np.abs(cars.curvature) > PRESENCE.swinging)
        needed[turning] |= in_reach(vehicles.take(turning), self._survey.vehicles)
        cars.real_until[needed[: len(cars)]] = world.tick + PRESENCE.linger_ticks
        walkers.real_until[needed[len(cars) :]] = world.tick + PRESENCE.linger_ticks

    def _drive(self) -> None:
        self.cars.sync()
        if self.cars:
            self.cars.drive()

    def _walk(self) -> None:
        self.walkers.sync()
        if self.walkers:
            self.walkers.walk()

    def _plan_walks(self) -> None:
        self.walkers.sync()
        if self.walkers:
            boxes, traffic, survey = self.walkers.boxes(), self.cars.boxes(), self._survey
            off_lane = Boxes.join(survey.vehicles, traffic.take(self.cars.astray))
            react_to_danger(self.walkers, boxes, off_lane, np.array(self._alarms, complex))
            walking.decide(self.walkers, boxes, Boxes.join(survey.vehicles, traffic), survey.people)
        self._alarms.clear()

    # Both tables must learn of any despawned agent before a spawn reuses its id.

    def _respawn_traffic(self) -> None:
        self._sync()
        self._traffic.update(DECISION_SECONDS, self._outsider_boxes())

    def _respawn_crowd(self) -> None:
        self._sync()
        self._crowd.update(DECISION_SECONDS, self._outsider_boxes())


# The work for each tick of the decision cycle. It is spread out so that no tick is slow.
_SCHEDULE = {
    0: AmbientLife._survey_outsiders,
    1: AmbientLife._choose_real_agents,
    2: AmbientLife._perceive_road,
    3: AmbientLife._plan_drives,
    4: AmbientLife._drive,
    5: AmbientLife._plan_walks,
    6: AmbientLife._walk,
    8: AmbientLife._respawn_traffic,
    10: AmbientLife._respawn_crowd,
}


def populate(world: World) -> None:
    """Spawn the traffic and the crowd. Call it after the level's own entities are spawned."""
    if world.level.traffic or world.level.crowd:
        world.part(AmbientLife)


def live(world: World) -> None:
    """Run one tick of the ambient life.

    It is the last system, so that a snapshot carries the controls that the next tick will use.
    """
    if world.level.traffic or world.level.crowd:
        world.part(AmbientLife).step()
