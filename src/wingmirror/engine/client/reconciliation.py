"""Server reconciliation: correcting the client's prediction by each snapshot.

The client runs ahead of the server, so a snapshot always describes a tick that the client
predicted some time ago. `Reconciler.reconcile` rolls the world back to that tick and runs the
inputs since then again. It is the heart of the client, and the place to start reading it.
"""

from collections.abc import Callable
from math import dist, floor

from wingmirror.engine.client.clock_sync import Clock
from wingmirror.engine.client.mirror import Mirror
from wingmirror.engine.client.misprediction import MispredictionCheck
from wingmirror.engine.client.prediction import Predictor
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.client.selection import NO_TWINS, PredictionSet, other_players, select
from wingmirror.engine.client.settings import ClientSettings, Remotes
from wingmirror.engine.client.stats import Stats
from wingmirror.engine.client.timelines import Focus, Timelines
from wingmirror.engine.protocol.inputs import InputCodec, Steps
from wingmirror.engine.protocol.rows import DORMANT, RowLayout
from wingmirror.engine.sim.entity import Entity, joined_to
from wingmirror.engine.sim.entity_states import Change, SimState
from wingmirror.engine.sim.time import DT, SNAPSHOT_INTERVAL_TICKS
from wingmirror.engine.sim.world import World


class Reconciler:
    """Keeps a client's world in step with the server's, once the level has arrived."""

    def __init__(
        self, world: World, codec: InputCodec, stats: Stats, settings: ClientSettings
    ) -> None:
        self.world = world
        self.replica = Replica(RowLayout(world.game))
        self._check = MispredictionCheck(world, self.replica)
        self.predictor = Predictor(world, codec, settings, self._check)
        self.timelines = Timelines(world, self.replica, self.predictor, settings)
        # What the player's input moves. Only a snapshot changes that, so it is never mispredicted.
        self.controlled: Entity | None = None
        self._mirror = Mirror(world, self.replica)
        self._stats = stats
        self._settings = settings
        self._prediction_set = NO_TWINS
        # The player's character, what it controls, and what is joined to that, unless a passenger.
        self._own: set[int] = set()
        self._remotes: Remotes = "predicted"

    def reconcile(self, character: int, clock: Clock, remotes: Remotes, gap_ticks: float) -> None:
        """Correct the world by the newest snapshot, which is already in the replica.

        `gap_ticks` is how much newer that is than the time since the last frame explains.
        """
        predicted_tick, present_tick = self.world.tick, floor(clock.present)
        horizon = (max(present_tick - self.replica.tick, 0) + SNAPSHOT_INTERVAL_TICKS) * DT
        controlled = self.controlled
        position = controlled.position if controlled else ()
        self._remotes = remotes

        # 1. Did we predict just what the server says? Those twins need no rollback.
        confirmed = self._compare(character, horizon)
        # 2. Put all other twins back as the server had them, and choose which to simulate.
        confirmed = self._restore(character, confirmed, horizon)
        # 3. Run the inputs that the server had yet to see, to get back to the present.
        self._resimulate(confirmed)
        # 4. The simulation may have jumped. Keep the picture where it was, and ease it over.
        self._smooth(gap_ticks)

        if controlled and controlled is self.controlled and self.world.tick == predicted_tick:
            self._stats.correction = dist(position, controlled.position)
            self._stats.corrections += self._stats.correction > self._settings.correction_distance

    def _compare(self, character: int, horizon: float) -> set[int]:
        """Return the simulated twins if the snapshot confirms their prediction, or else none."""
        self._stats.measure_error(self.replica)
        if character != self.predictor.character or self.predictor.has_news_of_rivals:
            return set()
        return self._check.confirmed(horizon, self.predictor.changed_ids())

    def _restore(self, character: int, confirmed: set[int], horizon: float) -> set[int]:
        """Give the snapshot's state to every twin that is not confirmed. Return those that are."""
        self._mirror.restore_fields(confirmed, self.predictor.changed_ids())
        self._prediction_set = self._select(character, horizon)
        if confirmed and confirmed != self._prediction_set.simulated:
            # The prediction was right, but other twins are to be simulated from now on.
            confirmed = set()
            self._mirror.restore_fields(confirmed, self.predictor.changed_ids())
        self._mirror.restore_bodies(self._prediction_set, confirmed)
        self.predictor.forget_changes()
        self._take_control(character)
        return confirmed

    def _resimulate(self, confirmed: set[int]) -> None:
        """Step from the snapshot's tick back up to the present, unless that was confirmed."""
        self.predictor.trim_history(self.replica.tick)
        if not confirmed:
            self.predictor.resimulate(self.replica.tick)
            self._stats.replays += 1
        self._stats.replay_ticks = self.world.tick - self.replica.tick

    def _smooth(self, gap_ticks: float) -> None:
        """Choose the time that each entity is drawn in, and hide what the rollback moved."""
        chosen = self._prediction_set
        focus = Focus(self._own, chosen.present | self._woken(), chosen.obstacles, self._remotes)
        self.timelines.reconciled(focus, gap_ticks)

    def advance(
        self, clock: Clock, seconds: float, steps: Steps, on_tick: Callable[[], None]
    ) -> None:
        """Predict up to the clock's present on an input, and move the picture on by some time."""
        while self.world.tick < floor(clock.present):
            self.predictor.predict_tick(steps)
            if self.controlled is not None:
                self._stats.note_prediction(self.world.tick, self.controlled)
            on_tick()
        self.timelines.advance(clock, seconds, self._woken())
        self._mirror.forget_departed()

    def _select(self, character: int, horizon: float) -> PredictionSet:
        if character not in self.world:
            return NO_TWINS
        excluded = set()
        if self._remotes == "interpolated":
            excluded = self._with_linked(other_players(self.replica, character))
        blend = self.timelines.blend_seconds
        chosen = select(self.replica, character, horizon, blend, excluded, self._settings)
        return chosen._replace(simulated=self._with_linked(chosen.simulated))

    def _with_linked(self, ids: set[int]) -> set[int]:
        """Return some ids together with those of the awake bodies that are joined to them.

        Nothing is passed on through a body that cannot be moved.
        """
        ids, replica = set(ids), self.replica
        waiting = [twin for twin in map(self.world.get, ids) if twin and not twin.body.is_immovable]
        for twin in waiting:
            for other in joined_to(twin):
                is_new = other.id not in ids and other.id in replica and not other.spec.fixed
                if is_new and not replica.rows[other.id, DORMANT]:
                    ids.add(other.id)
                    waiting += [] if other.body.is_immovable else [other]
        return ids

    def _take_control(self, number: int) -> None:
        """Decide where the input goes, and which entities are the player's own."""
        self.predictor.character, self.controlled, self._own = number, None, set()
        character = self.world.get(number)
        if character is None or character.sim_state is SimState.STRANDED:
            return
        if character.carrier is not None:
            self.world.entities.transition(character, Change.PREDICT_RIDE)
        self.controlled = self.world.game.controlled(character)
        if self.controlled is not None:
            self._own = self._with_linked({self.controlled.id}) | {number}
        elif character.carrier is None:
            self._own = {number}

    def _woken(self) -> set[int]:
        """Return the twins that prediction has woken or spawned, to be drawn in the present."""
        return {twin.id for twin in self.world.awake(Entity)} - self._prediction_set.simulated
