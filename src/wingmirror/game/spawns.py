"""Where players start, and start again."""

from math import dist

from wingmirror.engine import BODIES, World
from wingmirror.game.layers import LITTER
from wingmirror.level.format import Spawn

# Metres that a spawn point must have free around it.
ELBOW_ROOM = 0.3


def free_spawn(world: World, near: tuple[float, float] | None = None) -> Spawn:
    """The first spawn point with nothing on it, or the nearest one; failing that, beside it."""
    spawns: list[Spawn] = list(world.level.spawns) or [Spawn((0.0, 0.0))]
    if near is not None:
        spawns.sort(key=lambda spawn: dist(spawn.at, near))
    kind = world.game.kind("person")
    world.refresh_queries()
    # After a reset a whole server's players stand here, and looking at each would be slow.
    taken = {player.position[:2] for player in world.players.values() if player.carrier is None}
    for shift in range(256):
        for spawn in spawns:
            at = (spawn.at[0] + shift % 16, spawn.at[1] + shift // 16)
            if at in taken:
                continue
            state = world.standing("person", at, spawn.heading)
            if not world.space.within(kind.solid, state, ELBOW_ROOM, BODIES & ~LITTER):
                return Spawn(at, spawn.heading)
    return spawns[0]
