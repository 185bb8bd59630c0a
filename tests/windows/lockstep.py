"""The benchmarks' scenes, with the measured client in another process, which may be of Windows.

`lockstep.py server FILE` runs each scene's `Match` and writes the figures to the file.
`lockstep.py client` runs the first player's `Client`. Each one's output must be the other's input.
They take turns, a frame at a time, on the match's virtual clock, so a slow machine changes nothing.
"""

import json
import os
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import msgspec

from wingmirror.bench import encounters, prediction
from wingmirror.city.game import CITY
from wingmirror.engine import Client, Mode
from wingmirror.engine.protocol.channel import Channel
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.lab import match

SEEDS = range(3)


def send(message):
    data = msgspec.msgpack.encode(message)
    sys.stdout.buffer.write(len(data).to_bytes(4) + data)
    sys.stdout.buffer.flush()


def receive():
    size = int.from_bytes(sys.stdin.buffer.read(4))
    return msgspec.msgpack.decode(sys.stdin.buffer.read(size)) if size else None


def copy_into(channel, state):
    for field in fields(Channel):
        if isinstance(old := getattr(channel, field.name), list | bytearray):
            old[:] = state[field.name]
        else:
            setattr(channel, field.name, state[field.name])


class Twins(dict):
    """What a `Probe` reads of a client's world: its tick, and its simulated twins by id."""

    def __init__(self, tick, twins):
        self.tick = tick
        for number, generation, teleports, position in twins:
            state = {"generation": generation, "teleports": teleports, "position": position}
            self[number] = SimpleNamespace(mode=Mode.SIMULATED, **state)


class FarClient:
    """Stands in a match for the client that the other process runs."""

    def __init__(self, channel, name, credentials):
        self._channel, self.input, self.on_tick = channel, CITY.input(), []
        self._hello = {"name": name, "token": credentials.token}

    def update(self, now):
        send({"new": self._hello, "now": now, "input": self.input, "channel": self._channel})
        answer, self._hello = receive(), None
        copy_into(self._channel, answer.pop("channel"))
        for predicted in answer.pop("predicted"):
            self.world = Twins(*predicted)
            for call in self.on_tick:
                call()
        vars(self).update(answer)


def run_client():
    predicted = []

    def note():
        twins = (client.world[number] for number in client.world)
        simulated = (twin for twin in twins if twin.mode is Mode.SIMULATED)
        rows = [(each.id, each.generation, each.teleports, each.position) for each in simulated]
        predicted.append((client.world.tick, rows))

    while message := receive():
        if new := message["new"]:
            channel, credentials = Channel(), Credentials(token=new["token"])
            client = Client(CITY, channel, new["name"], credentials=credentials)
            client.on_tick.append(note)
        else:
            copy_into(channel, message["channel"])
        client.input = CITY.input(**message["input"])
        client.update(message["now"])
        state = {"ready": client.ready, "ended": client.ended, "channel": channel}
        counts = {"snapshots": client.stats.snapshots, "replays": client.stats.replays}
        send(state | counts | {"tick": client.tick if client.ready else 0, "predicted": predicted})
        predicted.clear()


def measure(scene):
    """Run a scene, and return its p99 error and its client's counts of snapshots and replays."""
    far = []

    def make_client(game, channel, name, **options):
        if far:
            return Client(game, channel, name, **options)
        far.append(FarClient(channel, name, options["credentials"]))
        return far[0]

    with (
        patch.object(match, "Client", make_client),
        patch.object(encounters, "drawn_overlap", lambda *_: 0.0),
    ):
        return scene().p99, far[0].snapshots, far[0].replays


def run_server(path):
    cases = {
        name: ([partial(scene, seed) for seed in SEEDS], target)
        for name, (scene, target) in prediction.CASES.items()
    }
    for name, (scene, speeds, target) in encounters.CASES.items():
        setups = [encounters.CrashSetup(seed=seed) for seed in SEEDS]
        cases[name] = [partial(scene, each, speed) for each in setups for speed in speeds], target
    figures = {}
    for name, (scenes, target) in cases.items():
        errors, snapshots, replays = zip(*map(measure, scenes), strict=True)
        replayed = sum(replays) / sum(snapshots)
        figures[name] = {"p99_m": max(errors), "target_m": target, "replayed": replayed}
    Path(path).write_text(json.dumps(figures), "utf-8")
    os.close(sys.stdout.fileno())


if __name__ == "__main__":
    run_client() if sys.argv[1] == "client" else run_server(sys.argv[2])
