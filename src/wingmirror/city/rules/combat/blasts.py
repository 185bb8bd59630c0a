"""Explosions, which damage and throw whatever is near.

Each explosion is a short-lived entity, so ordinary replication tells nearby clients about it.
"""

from dataclasses import dataclass
from math import hypot

from wingmirror.city.rules.collision import TARGETS, is_exposed
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.injuries import knock_down
from wingmirror.city.rules.people.person import Person
from wingmirror.city.rules.pieces import loosen_around
from wingmirror.engine import MAX_ENTITIES, Capsule, Entity, Kind, Solid, World, flag
from wingmirror.vectors import NO_TURN, Vec, relative


@dataclass(frozen=True, slots=True)
class BlastSettings:
    # The force falls linearly to zero at this distance (m) from a body's nearest point.
    radius: float = 7.0
    # The damage at the centre. It wrecks cars in the next bays, but not those across an aisle.
    damage: int = 150
    # The change of velocity (m/s) at the centre, for a body of up to `thrown_mass` kg.
    throw: float = 6.0
    thrown_mass: float = 1300.0
    # The entity lasts long enough for a snapshot with it to survive a usual run of packet loss.
    ticks: int = 30


BLASTS = BlastSettings()


def blasts_of(_: World) -> dict["Blast", int]:
    """Create the `World.part` that maps each current blast to the tick at which it appeared."""
    return {}


class Blast(Entity):
    by_rocket: bool = flag(set_by="server")

    @property
    def is_predicted(self) -> bool:
        """Whether this client spawned it itself, under a provisional id."""
        return self.id >= MAX_ENTITIES

    def on_spawn(self, world: World) -> None:
        world.part(blasts_of).setdefault(self, world.tick)

    def on_fields(self, world: World) -> None:
        self.on_spawn(world)

    def on_despawn(self, world: World) -> None:
        world.part(blasts_of).pop(self, None)


BLAST = Kind("blast", Blast, Solid((Capsule(0.1),), 1, layer=0, hits=0), fixed=True)


def _distance_to_bounds(entity: Entity, at: Vec) -> float:
    """Return the distance from a point to the nearest point of an entity's bounding box."""
    local, box = relative(entity.state, at + NO_TURN), entity.body.solid.bounds
    return hypot(*(max(abs(local[i] - box.centre[i]) - box.half[i], 0) for i in range(3)))


def _entities_near(world: World, at: Vec) -> list[Entity]:
    """Return the entities that a blast at a point may reach, including guided ones, by id."""
    world.refresh_queries()
    keys = world.space.within(BLAST.solid, at + NO_TURN, BLASTS.radius, TARGETS)
    guided = world.guided.ids
    squares = ((world.guided.states[guided, :3] - at) ** 2).sum(axis=1)
    # Twice the radius includes the centre of any vehicle whose end is within the radius.
    numbers = {*guided[squares < (2 * BLASTS.radius) ** 2].tolist(), *keys}
    return [world[number] for number in sorted(n for n in numbers if n is not None)]


def _throw(entity: Entity, at: Vec, force: float) -> None:
    x, y = entity.state[0] - at[0], entity.state[1] - at[1]
    impulse = force * BLASTS.throw * min(entity.body.solid.mass, BLASTS.thrown_mass)
    # The impulse is as much up as outward, and straight up for a body right above the blast.
    across = impulse / max(hypot(x, y), 0.5)
    entity.body.push((x * across * 0.7, y * across * 0.7, impulse * 0.7))


def explode(world: World, at: Vec, *, by_rocket: bool = False, by: Entity | None = None) -> None:
    """Set off an explosion at a point. A client only shows it; the server also deals damage."""
    blast = world.spawn(BLAST.name, at, by_rocket=by_rocket)
    world.emit("blast", blast)
    if not world.authoritative:
        return
    loosen_around(world, at[0], at[1], BLASTS.radius / 2)
    for entity in _entities_near(world, at):
        force = 1 - _distance_to_bounds(entity, at) / BLASTS.radius
        if force <= 0 or entity.carrier is not None or not is_exposed(world, entity, at):
            continue
        apply_damage(world, entity, round(force * BLASTS.damage), Cause.BLAST, by)
        if isinstance(entity, Person):
            if entity.ghost:
                continue
            knock_down(entity, Cause.BLAST)
        if not entity.spec.fixed:
            _throw(entity, at, force)


def clear_blasts(world: World) -> None:
    """Despawn the blast entities that have lasted their time."""
    for blast, since in list(world.part(blasts_of).items()):
        if world.tick - since >= BLASTS.ticks:
            world.despawn(blast)
