"""Kernels give the same results as plain Python as they do compiled."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
from xxhash import xxh3_64_hexdigest

from wingmirror import Input, Level
from wingmirror.engine import kernels
from wingmirror.lab import Link, Match
from wingmirror.parts import CITY

# One kernel runs only in a game that hides something.
FOGGY_CITY = replace(CITY, visible=lambda world, viewer, entity: entity.id % 16 > 0)


def play():
    """Return each tick's state hash, datagrams and frame, for a drive into a city's car park."""
    # So late a tick does not fit the 32 bits of an interest stamp.
    match = Match(Level.city(3, blocks=2), seed=1, start_tick=2**40, game=FOGGY_CITY)
    world, step, log = match.world, match.server.step, []

    def step_and_log():
        step()
        sent = [data for each in match.server.sessions for data in each.channel.datagrams_out]
        log.append([str(world.state_hash()), *map(xxh3_64_hexdigest, sent)])

    match.server.step = step_and_log
    ann = match.join("ann", Link(100, 20, 0.2))
    x, y, _ = world[ann.character].position
    world.seat(ann.character, world.spawn("car", (x, y), owner=ann.character, speed=8))
    bob = match.join("bob", Link(60), at=(x, y - 3))
    # There are more of these than one snapshot holds.
    for i in range(60):
        world.spawn("car", (x + 8 + i % 10 * 5.2, y + i // 10 * 3), dozes=True)
    for tick in range(70):
        ann.input = Input(throttle=1, steer=tick % 7 / 30, fire=tick == 30)
        bob.input = Input(move_x=tick // 6 % 2, jump=tick == 9)
        match.step()
        frame = ann.client.frame()
        drawn = frame.poses, frame.field("throttle"), frame.ids
        log.append([xxh3_64_hexdigest(b"".join(column.tobytes() for column in drawn))])
    return log


@pytest.mark.slow
def test_every_kernel_gives_the_same_datagrams_and_states_uncompiled_and_without_numba():
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True)
    uncompiled = json.loads(run.stdout)
    assert uncompiled["log"] == play()
    assert sum(len(tick) > 1 for tick in uncompiled["log"]) > 30
    assert (uncompiled["never_called"], uncompiled["imported_numba"]) == ([], False)


if __name__ == "__main__":
    never_called = set(kernels._kernels)

    def call(kernel, function, *arguments):
        never_called.discard(kernel)
        return function(*arguments)

    kernels.load_kernels()
    for each in kernels._kernels:
        each.run = partial(call, each, each.run)
    result = {"log": play(), "imported_numba": "numba" in sys.modules}
    print(json.dumps(result | {"never_called": [each.__name__ for each in never_called]}))
