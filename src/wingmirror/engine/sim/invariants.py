"""What is true of every world between two steps. Tests and long runs check it."""

from math import hypot, isfinite

from wingmirror.engine.sim.entity import Entity, joined_to
from wingmirror.engine.sim.entity_states import TRAITS, BodyType, Home, Mode, SimState
from wingmirror.engine.sim.joints import Joint
from wingmirror.engine.sim.quantisation import snap
from wingmirror.engine.sim.world import World


def check_invariants(world: World) -> None:
    """Raise AssertionError if a rule is broken, naming the entity and the rule."""
    awake = {entity.id for entity in world.awake(Entity)}
    entities = [world[number] for number in world]
    for entity in entities:
        for rule, holds in _rules(world, entity, entity.id in awake).items():
            if not holds:
                raise AssertionError(f"{entity.kind} {entity.id} at tick {world.tick}: {rule}")
    dormant = [entity.state for entity in entities if entity.mode is Mode.DORMANT]
    index = world.entities.dormant
    rules = {
        "the awake set holds only entities": all(number in world for number in awake),
        "the dormant index holds only dormant entities": len(index) == len(dormant),
        "the guided columns hold only entities": all(n in world for n in world.guided.ids.tolist()),
        "players are entities": all(world.get(n) is e for n, e in world.players.items()),
        "there is one body for each entity": world.space.body_count == len(entities),
        "dormant bodies are at rest, at quantised poses": not dormant or snap(dormant) == dormant,
    }
    for rule, holds in rules.items():
        if not holds:
            raise AssertionError(f"at tick {world.tick}: {rule}")


def _rules(world: World, entity: Entity, is_awake: bool) -> dict[str, bool]:
    carrier, state = entity.carrier, entity.state
    body, (_, body_type, home) = entity.body, TRAITS[entity.sim_state]
    is_listed = {
        Home.AWAKE_SET: is_awake,
        Home.DORMANT_INDEX: entity.id in world.entities.dormant,
        Home.GUIDED_COLUMNS: entity.id in world.guided,
        Home.SEAT: carrier is not None,
    }
    return {
        "its state is finite": len(state) == 13 and all(map(isfinite, state)),
        "its rotation is of unit length": abs(hypot(*state[3:7]) - 1) < 1e-3,
        "it has not been removed": entity.sim_state is not SimState.REMOVED,
        "it is listed where its state says, and nowhere else": all(
            listed == (each is home) for each, listed in is_listed.items()
        ),
        "its body is present exactly if its state says so": body.present
        == (body_type is not BodyType.ABSENT),
        "a body that is present is held unless it is simulated": not body.present
        or (body.held and not body.moves) == (body_type is BodyType.HELD),
        "its carrier is in the world, and rides nothing": carrier is None
        or (world.get(carrier.id) is carrier and carrier.carrier is None),
        "its carrier has it in its seat": carrier is None
        or not world.authoritative
        or carrier.riders.get(entity.seat) is entity,
        "its riders ride it": all(
            rider.carrier is entity and world.get(rider.id) is rider
            for rider in entity.riders.values()
        ),
        "it is not dormant with someone in it": not (
            world.authoritative and entity.riders and entity.mode is Mode.DORMANT
        ),
        "its owner is a player's character in the world": entity.owner is None
        or (world.get(entity.owner.id) is entity.owner and entity.owner.is_player),
        "all that is joined to it is in the world": all(
            world.get(other.id) is other for other in (*joined_to(entity), *entity._joints)
        ),
        "a joint is connected if both of its bodies are known": not isinstance(entity, Joint)
        or entity.linked() == (ends if all(ends := (entity.a, entity.b)) else ()),
        "its fields are in range": all(
            field.holds(getattr(entity, name)) for name, field in entity.spec.fields.items()
        ),
    }
