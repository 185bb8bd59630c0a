"""Many vehicles are driven and read in bulk, and must come out just as they do one at a time."""

from math import inf
from random import Random

from wingmirror import Input, Level
from wingmirror.city.rules.vehicles import driving
from wingmirror.city.rules.vehicles.vehicle import hitch
from wingmirror.engine.physics import body
from wingmirror.engine.physics.bulk_reading import is_layout_known
from wingmirror.lab import Match


def drive_about():
    """Return each tick's state hash, for vehicles in every condition that are driven at random."""
    world, random, hashes = Match(Level.flat()).world, Random(1), []
    vehicles = []
    for index in range(36):
        x, y = index % 6 * 14, index // 6 * 5
        kind, speed = random.choice(["car", "van", "truck"]), random.choice([0, 0.5, 12])
        vehicle = world[world.spawn(kind, (x, y), 0.0, speed, flat_tyres=index % 16)]
        world.seat(world.spawn("person", (x, y)), vehicle)
        vehicles.append(vehicle)
        if index % 6 == 0:
            hitch(world, vehicle, world[world.spawn("trailer", (x - 7, y))])
    for tick in range(150):
        for vehicle in vehicles[tick % 12 :: 12]:
            throttle, steer = (random.choice([0, 0, 1, -1, 0.25]) for _ in range(2))
            brake, handbrake = random.choice([0, 0, 0.5]), random.random() < 0.2
            vehicle.control(Input(throttle=throttle, steer=steer, brake=brake, handbrake=handbrake))
        if tick % 10 == 0:
            pushed = random.choice(vehicles)
            pushed.body.set_motion((0, 2, 3), (6, 0, 0))
        world.step()
        hashes.append(world.state_hash())
    return hashes


def test_vehicles_move_the_same_to_the_last_bit_in_bulk_and_one_at_a_time(monkeypatch):
    assert is_layout_known()
    singly, drive_one = [], driving._drive_one
    monkeypatch.setattr(driving, "_drive_one", lambda *both: singly.append(drive_one(*both)))
    in_bulk, exceptions = drive_about(), len(singly)
    monkeypatch.setattr(driving, "_LEAST_IN_BULK", inf)
    monkeypatch.setattr(body, "_LEAST_IN_BULK", inf)
    singly.clear()
    assert drive_about() == in_bulk
    assert 0 < exceptions < 0.7 * len(singly)
