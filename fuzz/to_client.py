"""All that a server can send to a real client of the city, which predicts and draws as it reads.

The seeds are what a real server sent. In the script, a snapshot's body is a list of its masks that
are bytes and then its numbers, and its exact states are floats, so that one value can change while
the counts still match.
"""

from functools import cache
from typing import Any

import numpy as np
from msgspec import structs

from fuzz import trees
from fuzz.examples import example_of
from fuzz.levels import sample
from fuzz.strictness import check_message
from wingmirror import Input, Level
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.protocol import chunked_transfer, delta_compression, delta_decoding, messages
from wingmirror.engine.protocol.channel import MAX_DATAGRAM_BYTES, Channel
from wingmirror.engine.protocol.delta_compression import (
    FIRST_DELTA,
    GAP_SHIFT,
    LEAD_BYTES,
    MASK_BITS,
)
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS
from wingmirror.level import packing

MAX_STEPS, MAX_FRAMES = 40, 120
# Levels have a target of their own, so this one is the quickest to build.
_packed = cache(lambda: packing.pack(Level.flat(128)))


class Story:
    def __init__(self) -> None:
        self.channel, self.frames = Channel(), 0
        self.client = Client(CITY, self.channel, "ann")
        self.client.input = Input(throttle=1.0, move_x=1.0)

    def act(self, verb: str, what: Any) -> None:
        channel, client = self.channel, self.client
        match verb:
            case "stream":
                channel.stream_in += trees.framed(what)
            case "datagram":
                channel.datagrams_in.append(trees.bytes_of(what))
            case "level":
                channel.stream_in += messages.framed(messages.Welcome(len(_packed())))
                channel.datagrams_in.append(chunked_transfer.chunk(_packed(), 0, 1))
                self.frame()
            case "snapshot" if isinstance(what, dict):
                channel.datagrams_in.append(_encoded(what))
            case "set" if client.ready:
                channel.datagrams_in.append(self._snapshot(_setting(client, what)))
            case "event" if client.ready and isinstance(what, list) and len(what) == 2:
                kind = what[0] % 256 if isinstance(what[0], int) else 0
                event = bytes([kind]) + trees.bytes_of(what[1])
                first = client._reliable.received
                channel.datagrams_in.append(
                    self._snapshot({"first_message": first, "messages": [event]})
                )
            case "press" if isinstance(what, str) and what in client._press_counts:
                client.input = Input(throttle=1.0, **{what: True})
        for _ in range(min(what, 30) if verb == "wait" and isinstance(what, int) else 2):
            self.frame()

    def frame(self) -> None:
        client = self.client
        if self.frames < MAX_FRAMES:
            self.frames += 1
            client.update(self.frames * DT)
            if client.ready and client.ended is None:
                assert np.isfinite(client.frame().poses).all(), "a pose cannot be drawn"

    def _snapshot(self, fields: dict[str, Any]) -> bytes:
        tick = self.client._playing.replica.tick + SNAPSHOT_INTERVAL_TICKS
        empty = messages.Snapshot(tick, self.client.character, 0, 0, 0, True, [], b"", 0, b"")
        return _encoded(structs.asdict(empty) | fields)


def run(data: bytes) -> None:
    story = play(data)
    assert all(len(each) <= MAX_DATAGRAM_BYTES for each in story.channel.datagrams_out)
    if story.client.ended is not None:
        check_message(story.client.ended)


def play(data: bytes) -> Story:
    story = Story()
    for verb, what in trees.steps_of(data, MAX_STEPS):
        story.act(verb, what)
    return story


def _setting(client: Client, what: Any) -> dict[str, Any]:
    """For [id, column, value], return snapshot fields that resend the entity with that change."""
    replica = client._playing.replica
    if not (isinstance(what, list) and [type(each) for each in what] == [int] * 3):
        return {}
    number, column, value = what
    row = replica.rows[number].copy() if number in replica else np.zeros(replica.layout.width, int)
    row[column % len(row)] = max(min(value, 2**52), -(2**52))
    code = FIRST_DELTA + int((1 << MASK_BITS[np.flatnonzero(row)]).sum())
    body = [
        number << GAP_SHIFT,
        code,
        *(delta_compression.zigzag(n) - 1 for n in row.tolist() if n),
    ]
    return {"count": 1, "body": body}


def _encoded(snapshot: dict[str, Any]) -> bytes:
    fields = dict(snapshot)
    if isinstance(body := fields.get("body"), list):
        spelt, end = np.zeros(len(body) * delta_compression.MAX_NIBBLES, np.uint8), 0
        for number in [n % 2**54 for n in body if isinstance(n, int)]:
            end = delta_compression.write_varint(spelt, end, number)
        masks = b"".join(each for each in body if isinstance(each, bytes))
        lead = (len(masks) % 256**LEAD_BYTES).to_bytes(LEAD_BYTES, "big")
        fields["body"] = lead + masks + spelt[: (end + 1) // 2].tobytes()
    if isinstance(states := fields.get("exact_states"), list):
        with np.errstate(over="ignore"):
            floats = np.array([x for x in states if isinstance(x, float)]).astype("<f4")
        fields["exact_states"] = floats.tobytes()
    return trees.encode(list(fields.values()))


def _step_for(datagram: bytes) -> list[Any]:
    snapshot = messages.read_snapshot(datagram)
    body = snapshot.body
    start = LEAD_BYTES + int.from_bytes(body[:LEAD_BYTES], "big")
    numbers = np.empty(2 * len(body), np.int64)
    count = delta_decoding.read_varints(np.frombuffer(bytearray(body[start:]), np.uint8), numbers)
    opened = {
        "body": [body[LEAD_BYTES:start], *numbers[:count].tolist()],
        "exact_states": np.frombuffer(snapshot.exact_states, "<f4").tolist(),
    }
    return ["snapshot", structs.asdict(snapshot) | opened]


def overheard(kinds: list[str], *, driving: bool) -> list[list[Any]]:
    """Return what a real server sends to a player who has these kinds close by."""
    server, story, far_end = Server(CITY, structs.replace(sample(), traffic=0)), Story(), Channel()
    session, world = server.accept(far_end, at=(0.0, -2.0)), server.world
    for number, kind in enumerate(kinds):
        world.spawn(kind, at=(4.0 * number + 2.0, 0.0))
    steps: list[list[Any]] = [["level", 0]]
    story.act(*steps[0])
    far_end.stream_in += story.channel.stream_out
    while len(steps) < 5:
        far_end.datagrams_in += story.channel.datagrams_out
        story.channel.datagrams_out.clear()
        server.step()
        if driving and session.character in world and world[session.character].carrier is None:
            world.seat(session.character, world.spawn("car", at=(-4.0, 0.0), speed=10.0))
        snapshots = [
            d for d in far_end.datagrams_out if not chunked_transfer.is_chunk_or_receipt(d)
        ]
        far_end.datagrams_out.clear()
        steps += map(_step_for, snapshots)
        story.channel.datagrams_in += snapshots
        story.frame()
    return steps


def seeds() -> list[bytes]:
    level = ["level", 0]
    welcome = ["stream", messages.Welcome(len(_packed()), 60.0)]
    scripts: list[list[Any]] = [
        [welcome, ["datagram", chunked_transfer.chunk(_packed(), 0, 1)]],
        [
            ["stream", messages.Welcome(3000)],
            ["datagram", chunked_transfer.chunk(bytes(3000), 2, 1)],
        ],
        [["stream", messages.Goodbye("Bye.", dict(list(CITY.declaration.items())[:3]))]],
        [level, ["stream", messages.framed(messages.Goodbye("Bye."))]],
    ]
    kinds = [kind.name for kind in CITY.kinds]
    for first in range(0, len(kinds), 4):
        steps = overheard(kinds[first : first + 4], driving=first % 8 == 0)
        own = steps[-1][1]["character"]
        changes = [["set", [n, column, 1]] for n in (own, own - 1) for column in (-6, -4, 13 + n)]
        scripts += [steps, [*steps[:3], *changes, ["wait", 6]]]
    start = overheard(["car"], driving=False)[:3]
    scripts += [[*start, ["event", [n, example_of(cls)]]] for n, cls in enumerate(CITY.events)]
    scripts += [[*start, ["press", name], ["wait", 4]] for name in Story().client._press_counts]
    return [trees.encode(script) for script in scripts]
