from dataclasses import replace

import pytest
from arena import ARENA

from wingmirror.engine import System, whole
from wingmirror.lab import Link, Match, Probe
from wingmirror.parts import DRIVING, WALKING, Person, person_kind, vehicle_kind


class Hunter(Person):
    coins: int = whole(0, 9)


def hunt(kind, before=(), after=()):
    return replace(
        ARENA,
        kinds=[*ARENA.kinds, person_kind("hunter", Hunter), vehicle_kind("van")],
        apply_input=lambda world, character, keys: None,
        before_physics=[*before, WALKING, DRIVING],
        after_physics=after,
        join=lambda world, name: world.spawn(kind, (0, 0)),
    )


@pytest.mark.parametrize("kind", ["hunter", "van"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_reused_body_takes_a_push_from_any_system_and_it_is_predicted(kind, when):
    def shove(world):
        if world.tick in (100, 151) and 1 in world:
            world[1].body.push((10 * world[1].spec.solid.mass, 0, 0))

    match = Match(game=hunt(kind, **{when: [System(shove, predicted=True)]}))
    ann = match.join("ann", Link(150, 20, 0.05))
    probe = Probe(match, ann, [match.world[ann.character]])
    probe.run(3)
    assert match.world[ann.character].position[0] > 3
    assert max(probe.errors) < 0.001


def test_a_push_wakes_a_dormant_body_and_ids_do_for_entities():
    match = Match(game=ARENA)
    ann = match.join("ann")
    crate = match.world[match.world.spawn("crate", (9, 0), dozes=True, owner=ann.character)]
    match.world.doze(crate.id)
    assert (crate.mode, crate.owner.id) == ("dormant", ann.character)
    crate.body.push((25, 0, 0))
    match.run(1)
    assert crate.position[0] > 10
    match.world.despawn(crate)
    assert crate.id not in match.world
