"""The order of one tick: inputs, systems, physics, more systems, and what follows from them."""

from collections.abc import Callable, Mapping
from typing import Any

from wingmirror.engine.sim.dormancy import Dormancy
from wingmirror.engine.sim.entity import AnyWorld
from wingmirror.engine.sim.lag_compensation import LagCompensation, ViewTimes
from wingmirror.engine.sim.physics_step import PhysicsStep
from wingmirror.engine.sim.sensors import Sensors

# A callback that is given the character whose input was at fault, and what was raised.
Blame = Callable[[int, Exception], None]


class Stepper:
    """The part of a world that takes it through a tick."""

    def __init__(
        self,
        world: AnyWorld,
        dormancy: Dormancy,
        physics: PhysicsStep,
        sensors: Sensors | None,
        lag_compensation: LagCompensation,
    ) -> None:
        self._world, self._dormancy, self._physics = world, dormancy, physics
        self._sensors, self._lag_compensation = sensors, lag_compensation
        self._before_physics, self._after_physics = (
            [(each.run, each.name) for each in systems if world.authoritative or each.predicted]
            for systems in (world.game.before_physics, world.game.after_physics)
        )
        # Between the start of a tick and its physics, the last tick's contacts are not to be read.
        self.is_before_physics = False

    def step(
        self,
        inputs: Mapping[int, Any],
        views: Mapping[int, ViewTimes],
        blame: Blame | None,
        shared: Mapping[int, Any],
    ) -> frozenset[int]:
        """Advance one tick, and return the ids that changed. `World.step` has the details."""
        world, entities, dormancy = self._world, self._world.entities, self._dormancy
        if self._sensors is not None:
            self._sensors.resume_from(world.tick)
        world.tick += 1
        world.effects.clear()
        dormancy.is_stepping = self.is_before_physics = True
        entities.refresh_queries()
        world.space.refresh_for_wheels()
        self._lag_compensation.start_tick(views)
        for number, value in sorted(shared.items()):
            if rival := world.get(number):
                world.game.sharing.apply(world, rival, value)
        self._apply_inputs(inputs, blame)
        if world.space.has_movers:
            entities.aim_movers(world.tick)
        self._run(self._before_physics)
        dormancy.wake_for_movers()
        world.lap("dormancy")
        self._physics.step(world.lap)
        self.is_before_physics = False
        world.lap("physics")
        self._run(self._after_physics)
        if blame is not None:
            for number, fault in entities.dirty.undo_illegal_values().items():
                blame(number, fault)
        # A snapshot must have what those systems did to velocities.
        entities.read_disturbed_bodies()
        if world.authoritative:
            dormancy.doze_the_undisturbed()
            world.lap("dormancy")
            if world.game.aimed_presses:
                self._lag_compensation.record(world.tick)
                world.lap("lag_compensation")
        dormancy.is_stepping = False
        changed: frozenset[int] = entities.dirty.take()
        if self._sensors is not None:
            self._sensors.note_changes(changed)
        return changed

    def _apply_inputs(self, inputs: Mapping[int, Any], blame: Blame | None) -> None:
        world, by_id, dirty = self._world, self._world.entities.by_id, self._world.entities.dirty
        numbers, find, apply = sorted(inputs), by_id.get, world.game.apply_input
        characters = list(map(by_id.__getitem__, numbers))
        for number, character in zip(numbers, characters, strict=True):
            try:
                # An earlier player's input may have despawned it.
                if find(number) is character:
                    dirty.author = None if blame is None else number
                    apply(world, character, inputs[number])
            except Exception as fault:
                if blame is None:
                    raise
                blame(number, fault)
            finally:
                dirty.author = None
        world.lap("inputs")

    def _run(self, systems: list[tuple[Callable[[AnyWorld], None], str]]) -> None:
        world = self._world
        for run, name in systems:
            run(world)
            world.lap(name)
