"""The physics of one tick: Rapier's step, with all that prepares for it and follows from it."""

from collections.abc import Callable, Iterable

from wingmirror.engine.sim.broad_phase import BroadPhase
from wingmirror.engine.sim.ccd import prepare_fast_pairs
from wingmirror.engine.sim.dormancy import Dormancy
from wingmirror.engine.sim.entity import Entity, Kind
from wingmirror.engine.sim.entity_store import EntityStore
from wingmirror.engine.sim.joint_upkeep import JointUpkeep
from wingmirror.engine.sim.sensors import Sensors
from wingmirror.engine.sim.support import prepare_supports, reach_down


class PhysicsStep:
    """The part of a world that moves its awake bodies."""

    def __init__(
        self,
        entities: EntityStore,
        broad_phase: BroadPhase,
        dormancy: Dormancy,
        joints: JointUpkeep,
        sensors: Sensors | None,
        kinds: Iterable[Kind],
    ) -> None:
        self._entities, self._broad_phase, self._dormancy = entities, broad_phase, dormancy
        self._joints, self._sensors = joints, sensors
        self._reach_down = max(map(reach_down, kinds))

    def step(self, lap: Callable[[str], None]) -> None:
        """Move the bodies by one tick, and read their states back. `lap` is the profiler's hook."""
        entities, space = self._entities, self._entities.space
        joined = self._joints.prepare()
        entities.refresh_queries()
        fast = prepare_fast_pairs(entities, self._broad_phase, self._dormancy)
        lap("ccd")
        stacked = prepare_supports(entities, self._broad_phase, self._reach_down)
        lap("support")
        awake = entities.awake(Entity)
        starts = {each: each.state for each in awake} if self._sensors else {}
        space.step()
        lap("rapier")
        for entity in fast:
            entity.body.look_ahead(0.0)
        for body in (*stacked, *joined):
            body.solve_finely(0, 0)
        for entity in awake:
            if entity.body.solid.bounce and not entity.body.held:
                space.bounce(entity.body)
        entities.read_bodies()
        if self._sensors is not None:
            self._sensors.look(starts)
