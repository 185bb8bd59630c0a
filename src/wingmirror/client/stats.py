"""How well prediction is going, as far as the client itself can tell."""

from collections import deque
from math import dist

from wingmirror.client.replica import Replica
from wingmirror.wire.rows import CARRIER, GENERATION, TELEPORTS
from wingmirror.world.entity import Entity

# Ten minutes of snapshots.
ERRORS_KEPT = 18_000


class Stats:
    def __init__(self) -> None:
        self.snapshots = 0
        self.malformed = 0
        # Replays that moved the player's own body.
        self.corrections = 0
        self.replay_ticks = 0
        # How far the client's present is ahead of the server's.
        self.lead_ticks = 0.0
        # For each snapshot: metres from where the controlled body was first put to where it was.
        self.errors: deque[float] = deque(maxlen=ERRORS_KEPT)
        self._guesses: dict[int, tuple[Entity, int, tuple[float, ...]]] = {}

    def guess(self, tick: int, twin: Entity) -> None:
        self._guesses.setdefault(tick, (twin, twin.teleports, twin.position))

    def judge(self, replica: Replica) -> None:
        """Compare the newest snapshot with the guess for its tick."""
        guess = self._guesses.get(replica.tick)
        self._guesses = {tick: kept for tick, kept in self._guesses.items() if tick > replica.tick}
        if guess is not None and guess[0].id in replica:
            twin, teleports, position = guess
            row = replica.rows[twin.id]
            # A body that was replaced, teleported or seated was not there to be predicted.
            if (row[GENERATION], row[TELEPORTS], row[CARRIER]) == (twin.generation, teleports, 0):
                self.errors.append(dist(position, replica.states[twin.id, :3]))
