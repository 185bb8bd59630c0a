"""The load test's clients, and the bots that choose their inputs.

A real client costs more than the server spends on twenty of them, so a hundred would take minutes
for each second measured. These have no world and predict nothing.
"""

from collections import deque
from math import atan2, ceil, cos, dist, sin, tau
from random import Random
from typing import Any

from wingmirror.city.rules.input import Input
from wingmirror.city.rules.vehicles.autopilot import Route, aim_distance, bearing, lanes_of, pursue
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import BODIES, Entity, World
from wingmirror.engine.client.handshake import Handshake
from wingmirror.engine.protocol import bundles, chunked_transfer, messages
from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.protocol.inputs import MAX_INPUTS, InputCodec, Steps
from wingmirror.engine.protocol.reliable_messages import ReliableMessages
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS, TICK_RATE
from wingmirror.engine.transport.dialer import Dialer, SimulatedLink
from wingmirror.engine.transport.invite import Invite
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import Point

# On the poor link, a real client sends its inputs this many ticks earlier than they are needed.
_MARGIN_TICKS = 3

# One player in this many is on foot.
ON_FOOT_ONE_IN = 4
# Metres from the middle of the square to its sides.
SQUARE_HALF_WIDTH = 45.0
# The speed of the players who drive in the square.
SQUARE_SPEED = 10.0
# A driver who has not moved for `STUCK_TICKS` reverses for `REVERSE_TICKS`.
STUCK_TICKS, REVERSE_TICKS = 2 * TICK_RATE, TICK_RATE


class LoadClient:
    """A client that sends all that a real one sends, so that the server cannot tell them apart."""

    def __init__(
        self, game: Game, invite: Invite, name: str, link: SimulatedLink, up_delay: float
    ) -> None:
        """Start to connect. `up_delay` is the seconds until the server reads a sent input."""
        self.dialer = Dialer(invite, link)
        self.character = -1
        credentials = Credentials(fingerprint=invite.fingerprint, secret=invite.secret)
        self._handshake = Handshake(game, self.dialer.channel, name, credentials)
        self._codec, self._reliable = InputCodec(game.input), ReliableMessages()
        self._steps = self._codec.neutral
        self._inputs: deque[Steps] = deque(maxlen=MAX_INPUTS)
        self._lead = ceil(up_delay * TICK_RATE) + _MARGIN_TICKS
        self._sequence = self._echo = self._ack = self._ack_bits = 0

    def set_input(self, player_input: Any) -> None:
        """Send this input from now on, without its presses."""
        self._steps = self._codec.to_steps(player_input, dict.fromkeys(self._codec.presses, 0))

    def step(self, tick: int) -> None:
        """Run one frame, just after the server has run `tick`."""
        dialer, channel = self.dialer, self.dialer.channel
        dialer.poll(tick * DT)
        if ended := self._handshake.read_stream() or channel.lost:
            raise WingmirrorError(f"a player of the load was dropped: {ended}")
        for datagram in channel.datagrams_in:
            if bundles.is_bundle_or_receipt(datagram):
                self._reliable.receive(datagram, self._sequence)
            elif not (
                chunked_transfer.is_chunk_or_receipt(datagram) or messages.is_input_news(datagram)
            ):
                self._acknowledge(messages.read_snapshot(datagram))
        channel.datagrams_in.clear()
        if channel.hello_again is not None:
            self._send(tick + self._lead)
        dialer.flush(tick * DT)

    def _acknowledge(self, snapshot: messages.Snapshot) -> None:
        if snapshot.tick > self._ack:
            intervals = min((snapshot.tick - self._ack) // SNAPSHOT_INTERVAL_TICKS, 64)
            bits = (self._ack_bits << 1 | 1) << intervals >> 1
            self._ack, self._ack_bits = snapshot.tick, bits % (1 << messages.ACK_BITS)
            self.character, self._echo = snapshot.character, snapshot.echo
            self._reliable.read(snapshot)

    def _send(self, tick: int) -> None:
        self._sequence += 1
        self._inputs.appendleft(self._steps)
        unconfirmed = list(self._inputs)[: self._sequence - self._echo] if self._ack else []
        lead = tick - self._ack if self._ack else 0
        packet = messages.InputPacket(
            self._sequence, self._ack, self._ack_bits, lead, self._codec.pack(unconfirmed)
        )
        self._reliable.fill(packet)
        self.dialer.channel.datagrams_out.append(messages.encode_datagram(packet))
        if self._reliable.is_busy:
            self.dialer.channel.datagrams_out += self._reliable.due(self._sequence)


class LoadBot:
    """Chooses one client's inputs, by reading the server's world.

    It drives or walks about the city, or in a square if one is given. Drivers never brake for
    anything, so they crash into the traffic and each other.
    """

    def __init__(self, world: World, number: int, square: Point | None) -> None:
        self._world, self._square = world, square
        self._rng = Random(f"mind {number}")
        self._walks = number % ON_FOOT_ONE_IN == ON_FOOT_ONE_IN - 1
        self._car: CityVehicle | None = None
        self._route: Route | None = None
        self._goal = (0.0, 0.0)
        self._character: Entity | None = None
        self._moved_at = self._backing_until = 0

    def think(self, character: int) -> Input:
        """Return the next input for a character. A driver who has lost their car gets a new one."""
        me = self._world.players.get(character)
        if me is None:
            return Input()
        lost_car = self._car is not None and (me.carrier is not self._car or self._car.condition)
        if me is not self._character or (lost_car and not getattr(me, "is_lying", False)):
            self._character = me
            self._start(character)
        if self._car is not None:
            return self._drive(self._car)
        x, y = me.state[:2]
        if dist(self._goal, (x, y)) < 2 or self._rng.random() < 0.02:
            self._goal = self._somewhere_near(self._square or (x, y))
        heading = atan2(self._goal[1] - y, self._goal[0] - x)
        return Input(move_x=cos(heading), move_y=sin(heading), sprint=character % 2 == 0)

    def _somewhere_near(self, middle: tuple[float, ...]) -> Point:
        x, y = (
            middle[i] + self._rng.uniform(-SQUARE_HALF_WIDTH, SQUARE_HALF_WIDTH) for i in range(2)
        )
        return x, y

    def _free_place(self) -> tuple[Point, float]:
        """Return a random position and heading where there is room for a car."""
        world, graph = self._world, self._world.fixture(lanes_of)
        world.refresh_queries()
        while True:
            if self._square is None:
                number = self._rng.randrange(len(graph.lanes))
                along = self._rng.uniform(0, graph.lanes[number].length)
                self._route = Route(graph, number, along, self._rng)
                (x, y), (a, b) = self._route.point(0), self._route.point(1)
                heading = atan2(b - y, a - x)
            else:
                (x, y), heading = self._somewhere_near(self._square), self._rng.uniform(0, tau)
            state = world.standing("car", (x, y), heading)
            guided = world.guided.states[world.guided.ids, :2]
            if (
                not world.space.within(world.game.kind("car").solid, state, 1.0, BODIES)
                and (((guided - (x, y)) ** 2).sum(axis=1) > 7**2).all()
            ):
                return (x, y), heading

    def _start(self, character: int) -> None:
        world = self._world
        self._goal, heading = self._free_place()
        world.teleport(character, self._goal, heading)
        if not self._walks:
            car = world[world.spawn("car", self._goal, heading, dozes=True)]
            assert isinstance(car, CityVehicle)
            world.seat(character, car)
            self._car, self._moved_at = car, world.tick

    def _drive(self, car: CityVehicle) -> Input:
        tick = self._world.tick
        if self._square is not None:
            if dist(self._goal, car.state[:2]) < 8:
                self._goal = self._somewhere_near(self._square)
            speed = SQUARE_SPEED
        else:
            assert self._route is not None
            self._route.follow(car.state[0], car.state[1])
            self._goal = self._route.point(1.5 * aim_distance(car))
            speed = self._route.speed_limit()
        if car.speed > 1 or tick < self._backing_until:
            self._moved_at = tick
        elif tick - self._moved_at > STUCK_TICKS:
            self._backing_until = tick + REVERSE_TICKS
        if tick < self._backing_until:
            return Input(throttle=-0.7, steer=-1 if bearing(car, self._goal) > 0 else 1)
        return pursue(car, self._goal, speed)
