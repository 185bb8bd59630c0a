"""The rule of visibility: whether a player may know of an entity, in a game that hides some.

A player always knows of their own character and of what it rides in. Anything else is hidden if the
game's `visible` says so, or if its carrier or anything in its `visible_with()` is hidden.
`server/visibility.py` applies the same rule to many entities at once.
"""

from wingmirror.engine.sim.entity import AnyWorld, Entity


def can_see(world: AnyWorld, viewer: Entity, entity: Entity) -> bool:
    """Return whether the player whose character is `viewer` may know of an entity."""
    visible, waiting, asked = world.game.visible, [entity], {viewer, viewer.carrier}
    while visible is not None and waiting:
        if (each := waiting.pop()) not in asked:
            if each.spec.hideable and not visible(world, viewer, each):
                return False
            asked.add(each)
            waiting += filter(None, (each.carrier, *each.visible_with()))
    return True
