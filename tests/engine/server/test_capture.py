import numpy as np
import pytest
from stories import new_match, steps

from wingmirror import Input
from wingmirror.bench.scenes import driver
from wingmirror.engine import Mode
from wingmirror.engine.protocol.rows import capture_row, replicated_states
from wingmirror.errors import WingmirrorError
from wingmirror.lab import Link

CHANGES = {
    "a field": lambda world, car, player: setattr(world[car], "paint", 3),
    "a reference": lambda world, car, player: setattr(world[car], "keeper", world[player]),
    "the owner": lambda world, car, player: world.give(car, player),
    "the owner, assigned": lambda world, car, player: setattr(world[car], "owner", world[player]),
    "a teleport": lambda world, car, player: world.teleport(car, (0, -50)),
}


def row_of(entity, layout):
    row = np.zeros(layout.width, np.int64)
    capture_row(row, replicated_states([entity])[0], layout.read_values([entity])[0], layout.scales)
    return row.tolist()


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_capture_follows_a_change_to_an_entity_that_had_only_been_moving(change):
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    car, table = match.world.spawn("car", (0, -30), speed=9), match.server.entity_table
    match.run(0.2)
    change(match.world, car, ann.character)
    match.step()
    assert match.world[car].mode is Mode.SIMULATED
    assert table.rows[car].tolist() == row_of(match.world[car], table.layout)


def test_the_captured_rows_are_always_those_of_the_entities_as_they_are():
    match = new_match()
    ann, _ = driver(match, (0, 0), Link())
    for place in range(30):
        match.world.spawn("car", (place * 6, 20), dozes=True)
    match.world.spawn("person", (8, 0), move_x=0.3)
    ann.input = Input(throttle=0.9, steer=0.37)
    table = match.server.entity_table
    for _ in steps(match, 3):
        for number in match.world:
            assert table.rows[number].tolist() == row_of(match.world[number], table.layout)


def test_assigning_an_owner_gives_away_even_what_is_dormant_and_only_to_a_player():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    car = match.world[match.world.spawn("car", (0, -30), dozes=True)]
    match.world.doze(car)
    match.run(0.2)
    car.owner = match.world[ann.character]
    match.run(0.2)
    assert car.mode is Mode.DORMANT
    assert ann.client.world[car.id].owner.id == ann.character
    with pytest.raises(WingmirrorError, match="give a player's character"):
        car.owner = car
