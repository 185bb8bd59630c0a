"""What a world does about its joints before each physics step."""

from math import dist

from wingmirror.engine.physics.body import Body
from wingmirror.engine.sim.entity import AnyWorld, Entity
from wingmirror.engine.sim.joints import Joint
from wingmirror.engine.sim.support import SUPPORT
from wingmirror.vectors import AT_REST, NO_TURN

# Metres. A joint that teleports have stretched by more than this breaks, and throws nothing.
MOST_STRETCH = 1.0
# A joint's own position only says which clients are sent it. It keeps within so many metres of `a`.
_FOLLOWS_WITHIN = 4.0


class JointUpkeep:
    def __init__(self, world: AnyWorld) -> None:
        self._world = world
        # The joints of the bodies that have been put elsewhere, each with the gap that it had.
        self._strained: dict[Joint, float] = {}

    def note_jump(self, entity: Entity) -> None:
        """Remember an entity's joints as they are, before it is teleported, seated or guided."""
        for joint in entity._joints:
            self._strained.setdefault(joint, joint.gap())

    def prepare(self) -> list[Body]:
        """Break what was torn apart, and have joined bodies solved finely. Return those bodies.

        Breaking waits until now, so that a game can teleport all the parts of a machine in turn.
        """
        world, entities = self._world, self._world.entities
        strained, self._strained = self._strained, {}
        for joint, gap in strained.items():
            ends = joint.linked()
            if ends and (joint.gap() > gap + MOST_STRETCH or not all(e.body.present for e in ends)):
                world.despawn(joint)
        if not entities.joint_count:
            return []
        joined = [entity for entity in entities.awake(Entity) if entity._joints]
        for entity in joined:
            entity.body.solve_finely(SUPPORT.substeps, SUPPORT.iterations)
            for joint in entity._joints if world.authoritative else ():
                if dist(joint.position, at := joint.linked()[0].position) > _FOLLOWS_WITHIN:
                    entities.place(joint, at + NO_TURN + AT_REST)
        return [entity.body for entity in joined]
