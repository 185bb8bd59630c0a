import pytest
from stories import new_match

from wingmirror.engine import Mode
from wingmirror.engine.sim.entity import states_of
from wingmirror.engine.sim.quantisation import quantise
from wingmirror.errors import WingmirrorError

CHANGES = {
    "a field": lambda world, car, player: setattr(world[car], "paint", 3),
    "a reference": lambda world, car, player: setattr(world[car], "keeper", world[player]),
    "the owner": lambda world, car, player: world.give(car, player),
    "the owner, assigned": lambda world, car, player: setattr(world[car], "owner", world[player]),
    "a teleport": lambda world, car, player: world.teleport(car, (0, -50)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_capture_follows_a_change_to_an_entity_that_had_only_been_moving(change):
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    car, table = match.world.spawn("car", (0, -30), speed=9), match.server.entity_table
    match.run(0.2)
    change(match.world, car, ann.character)
    match.step()
    assert match.world[car].mode is Mode.SIMULATED
    cars = [match.world[car]]
    row = [*quantise(states_of(cars))[0], *table.layout.capture_values(cars)[0]]
    assert table.rows[car].tolist() == row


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
