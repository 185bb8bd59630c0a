"""The level's dormant spawners: every bay starts with an ordinary vehicle in it."""

from wingmirror.engine import World
from wingmirror.game.vehicles import PAINTS

# The most that the x and y of a rotation can be for a vehicle to count as standing level.
LEVEL = 1e-4


def park_vehicles(world: World) -> None:
    parked = []
    for lot in world.level.lots:
        for bay in lot.bays:
            paint = world.random.randrange(PAINTS)
            parked.append(
                world[world.spawn(bay.vehicle, bay.at, bay.heading, dozes=True, paint=paint)]
            )
    # On level ground a vehicle is spawned at its ride height, so it has no settling to do.
    world.doze(*(e for e in parked if max(map(abs, e.rotation[:2])) < LEVEL))
