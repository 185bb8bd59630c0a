"""The client's half of lag compensation: what the player was looking at when they fired."""

from math import hypot

from wingmirror.engine.client.frame import Frame
from wingmirror.engine.client.timelines import Timelines
from wingmirror.engine.physics import rays
from wingmirror.engine.physics.shapes import STATIC
from wingmirror.engine.physics.space import Hit
from wingmirror.engine.sim.lag_compensation import (
    MAX_PRESENT,
    WEIGHT_STEPS,
    DrawnTimes,
    Ray,
    pack_place,
)
from wingmirror.engine.sim.world import World


def drawn_times(world: World, timelines: Timelines) -> DrawnTimes:
    """Return the times at which everything is being drawn, for the server to rewind to."""
    weights = {
        number: round(track.weight * WEIGHT_STEPS)
        for number, track in timelines.tracks.items()
        if number in timelines.shown and number in world and world[number].carrier is None
    }
    if timelines.own:
        # The server knows that movers are in the present, and there may be too many to list.
        weights = {n: w for n, w in weights.items() if w < WEIGHT_STEPS or not world[n].spec.path}
    # For a still body, the timeline makes no difference.
    fastest = sorted(weights, key=lambda number: -hypot(*world[number].velocity))[:MAX_PRESENT]
    places = b"".join(pack_place(timelines.shown[number]) for number in fastest)
    pairs = tuple((number, weights[number]) for number in fastest)
    return DrawnTimes(timelines.past, timelines.present, pairs, places)


def ray_as_drawn(world: World, frame: Frame, ray: Ray, layers: int, skip: int) -> Hit | None:
    """Cast a ray through a frame, past the entity to `skip`, and return its first hit."""
    origin, direction, limit = ray
    ground = world.space.ray(origin, direction, limit, layers & STATIC)
    hits = [] if ground is None else [ground]
    widest = max(kind.solid.radius for kind in world.game.kinds)
    near = rays.passes_near(frame.poses[:, :3], origin, direction, limit, widest)
    for number, pose in zip(frame.ids[near].tolist(), frame.poses[near].tolist(), strict=True):
        twin = world.get(number)
        if twin and number != skip and twin.carrier is None and twin.body.solid.layer & layers:
            found = rays.cross(twin.body.solid, pose, *ray)
            if found is not None:
                hits.append(Hit(*found, number))
    return min(hits, key=lambda hit: hit.distance, default=None)
