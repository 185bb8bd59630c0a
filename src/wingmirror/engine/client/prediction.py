"""Client-side prediction: running the player's inputs at once, ahead of the server.

The client steps its own world with the very code that the server runs, so the player sees the
result of a key press in the next frame. Each tick's input is kept until a snapshot confirms that
tick, both to send it again in case it was lost, and to resimulate it after a rollback.

Other players keep the controls that the snapshot gave them, until an input that the server
has shared changes them (`server/shared_inputs.py`).
"""

from collections import deque
from functools import lru_cache
from typing import Any, NamedTuple

from wingmirror.engine.client.misprediction import MispredictionCheck
from wingmirror.engine.client.settings import ClientSettings
from wingmirror.engine.protocol.inputs import (
    MAX_INPUT_BYTES,
    MAX_INPUTS,
    InputCodec,
    SharedInput,
    Steps,
)
from wingmirror.engine.protocol.messages import MAX_VIEWS, encode
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.entity_states import Mode
from wingmirror.engine.sim.lag_compensation import DrawnTimes, ViewTimes
from wingmirror.engine.sim.world import Effect, World
from wingmirror.vectors import State

# Effects that nobody takes are forgotten, the oldest first.
EFFECTS_KEPT = 256


class _TickInput(NamedTuple):
    """The input of one predicted tick."""

    # As it is sent, and as the game's input class. The second is made from the first, so that
    # the client predicts with just the values that the server will get.
    steps: Steps
    value: Any
    # What was on the screen, if the tick has an aimed press.
    view: ViewTimes | None


class Predictor:
    def __init__(
        self, world: World, codec: InputCodec, settings: ClientSettings, check: MispredictionCheck
    ) -> None:
        self.character = -1
        # The times that were drawn at an aimed press on which no tick has acted yet.
        self.aimed_at: DrawnTimes | None = None
        # Each input is for the tick this many after the one that is predicted as it is given.
        self.input_delay_ticks = settings.input_delay_ticks
        # The tick of the newest input.
        self.input_tick = 0
        # The states of the simulated twins a tick ago, for drawing between two ticks.
        self.previous: dict[Entity, State] = {}
        self.effects: deque[Effect] = deque(maxlen=EFFECTS_KEPT)
        self._world, self._codec, self._settings, self._check = world, codec, settings, check
        self._history: dict[int, _TickInput] = {}
        self._last_steps = codec.neutral
        # An input is mostly the same as the one before it.
        self._to_input = lru_cache(1)(codec.to_input)
        # The tick at which each effect of each entity was last raised.
        self._raised_at: dict[tuple[str, int], int] = {}
        self._changed: frozenset[int] = frozenset()
        # Rivals' inputs, by tick and character, and whether the prediction was made without some.
        self._shared: dict[int, dict[int, Any]] = {}
        self.has_news_of_rivals = False
        # The server's tick in the newest datagram that could have had shared inputs.
        self._shared_at = 0

    def share(self, tick: int, inputs: list[SharedInput]) -> None:
        """Store the inputs that rivals had waiting in the server's buffers at a tick."""
        shared = {due: each for due, each in self._shared.items() if due <= tick}
        for character, ticks_ahead, value in inputs:
            shared.setdefault(tick + ticks_ahead, {})[character] = value
        if tick < self._shared_at:
            # A newer datagram has overtaken this one, so it can only fill in the earlier ticks.
            shared = {due: each for due, each in shared.items() if due <= self._shared_at}
            shared |= self._shared
        self.has_news_of_rivals |= shared != self._shared
        self._shared, self._shared_at = shared, max(tick, self._shared_at)

    def predict_tick(self, steps: Steps) -> None:
        """Schedule an input, and run one new tick. A press acts in the first tick that has it."""
        tick = self._world.tick + 1
        for due in range(max(self.input_tick + 1, tick), tick + self.input_delay_ticks + 1):
            value = self._to_input(steps, self._last_steps)
            view = self.aimed_at.relative_to(due) if self.aimed_at else None
            self._history[due] = _TickInput(steps, value, view)
            self.input_tick, self._last_steps, self.aimed_at = due, steps, None
        self._step(self._history[tick].value)

    def resimulate(self, snapshot_tick: int) -> None:
        """Run the kept inputs again, on twins that have just been restored to a snapshot."""
        world, until_tick = self._world, self._world.tick
        self._check.forget()
        world.tick, self.previous, self.has_news_of_rivals = snapshot_tick, {}, False
        while world.tick < until_tick:
            self._step(self._history[world.tick + 1].value)

    def _step(self, value: Any) -> None:
        world = self._world
        self.previous = {twin: twin.state for twin in world.awake(Entity)}
        inputs = {self.character: value} if self.character in world else {}
        self._changed |= world.step(inputs, shared=self._inputs_of_rivals(world.tick + 1))
        # The check knows only the awake, so it cannot vouch for a tick that changed anything else.
        if not self._changed and not self._settings.always_replay:
            self._check.remember_prediction()
        # Resimulation may emit an effect again, perhaps a tick or two from where it first fell.
        for effect in world.effects:
            key = (effect.name, effect.entity)
            last = self._raised_at.get(key)
            if last is None or world.tick - last > self._settings.effect_ticks:
                self.effects.append(effect)
                self._raised_at[key] = world.tick

    def _inputs_of_rivals(self, tick: int) -> dict[int, Any]:
        """Return the shared inputs that begin at a tick, of the players who are simulated."""
        if not (inputs := self._shared.get(tick)):
            return {}
        rivals = filter(None, map(self._world.get, inputs))
        return {
            rival.id: inputs[rival.id]
            for rival in rivals
            if rival.is_player and rival.id != self.character and rival.mode is Mode.SIMULATED
        }

    def trim_history(self, confirmed_tick: int) -> None:
        """Forget the inputs up to a tick, which a snapshot has now covered."""
        self._history = {
            tick: kept for tick, kept in self._history.items() if tick > confirmed_tick
        }
        self._shared = {tick: each for tick, each in self._shared.items() if tick > confirmed_tick}
        oldest = confirmed_tick - self._settings.effect_ticks
        self._raised_at = {key: tick for key, tick in self._raised_at.items() if oldest < tick}

    def changed_ids(self) -> frozenset[int]:
        """Return the twins that have changed since the last snapshot, other than by moving.

        A rollback must undo these too: what prediction has woken, spawned, despawned or set.
        """
        self._changed |= self._world.entities.dirty.take()
        return self._changed

    def forget_changes(self) -> None:
        """Start `changed_ids` afresh, once the twins have been restored."""
        self._world.entities.dirty.take()
        self._changed = frozenset()

    def inputs_after(self, tick: int) -> list[int]:
        """Return the inputs after a tick, packed for sending: the newest first, as many as fit."""
        inputs = [kept.steps for kept in self._after(tick)]
        while len(encode(numbers := self._codec.pack(inputs))) > MAX_INPUT_BYTES:
            del inputs[len(inputs) * 3 // 4 :]
        return numbers

    def views_after(self, tick: int) -> list[tuple[int, ViewTimes]]:
        """Return the newest view times after a tick, each with its age in ticks."""
        inputs = enumerate(self._after(tick))
        return [(age, kept.view) for age, kept in inputs if kept.view][:MAX_VIEWS]

    def _after(self, tick: int) -> list[_TickInput]:
        newest = self.input_tick
        ticks = range(newest, max(tick, newest - MAX_INPUTS), -1)
        return [self._history[each] for each in ticks if each in self._history]
