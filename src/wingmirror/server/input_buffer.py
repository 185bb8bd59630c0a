"""One player's inputs, waiting for their ticks."""

from itertools import count

from wingmirror.server.settings import ServerSettings
from wingmirror.wire.inputs import InputCodec, Steps
from wingmirror.wire.messages import InputPacket
from wingmirror.world.hindsight import View


class InputBuffer:
    """Gives one input for each tick, so sending them faster gains a client nothing."""

    def __init__(self, codec: InputCodec, settings: ServerSettings) -> None:
        self._codec = codec
        self._settings = settings
        self._waiting: dict[int, Steps] = {}
        # By tick, for the server to take.
        self.views: dict[int, View] = {}
        self._newest_tick = 0
        # The newest input, and the numbers that a packet has for it.
        self._newest, self._spelt = codec.neutral, codec.pack([codec.neutral])
        self._restarts = 0
        self._steps = codec.neutral
        self._held = codec.neutral
        self._held_ticks = settings.lapse_ticks
        # Ticks whose input had not arrived, and those of them on which the one before was held.
        self.misses = self.late = 0

    def add(self, packet: InputPacket, next_tick: int) -> None:
        if packet.restarts != self._restarts:
            self._restarts, self._newest_tick = packet.restarts, 0
            self._waiting.clear()
            self.views.clear()
        newest = packet.ack + packet.lead
        if newest > next_tick + self._settings.buffer_ticks:
            return
        if packet.views:
            for age, view in reversed(packet.views):
                if newest - age > self._newest_tick:
                    self.views[max(newest - age, next_tick)] = view
        numbers = packet.inputs
        if not numbers or newest <= self._newest_tick:
            return
        # Even the newest may be too late for its own tick, but fresher than the one being held.
        tick = newest if newest > next_tick else next_tick
        if newest == self._newest_tick + 1 and numbers[: len(self._spelt)] == self._spelt:
            # As is usual, one more of the same.
            self._waiting[tick] = self._newest
        else:
            inputs = self._codec.unpack(
                numbers, max(newest - max(self._newest_tick, next_tick - 1), 1)
            )
            self._waiting.update(zip(count(tick, -1), inputs))
            self._newest, self._spelt = inputs[0], self._codec.first_in(numbers)
        self._newest_tick = newest

    def take(self, tick: int) -> Steps:
        """The input for a tick, with each press as 0 or 1."""
        steps = self._waiting.pop(tick, None)
        if steps is None:
            self.misses += 1
            self._held_ticks += 1
            if self._held_ticks > self._settings.lapse_ticks:
                return self._codec.neutral
            self.late += 1
            return self._held
        self._held_ticks = 0
        if steps == self._steps:
            return self._held
        before, self._steps = self._steps, steps
        self._held = self._codec.for_one_tick(steps, steps)
        return self._codec.for_one_tick(steps, before)
