"""Measuring prediction against the truth, which in a match is at hand."""

from collections.abc import Callable, Iterable
from math import dist

import numpy as np

from wingmirror.lab.match import Match, Player
from wingmirror.world.entity import Entity, Mode
from wingmirror.world.time import TICK_RATE

# The worst error is also reported for this long on each side of a contact.
CONTACT_TICKS = TICK_RATE // 2
# Metres. Bodies nearer than this count as being in contact.
CONTACT_GAP = 0.03


class Probe:
    """The error of some of one player's twins, at every tick for which they were simulated.

    That is the distance from where the client first put a twin at a tick to where the server put
    the entity at that tick. Call `observe` after each step of the match.
    """

    def __init__(self, match: Match, player: Player, ids: Iterable[int]) -> None:
        self._match, self._player = match, player
        self._ids = list(ids)
        self._guesses: dict[tuple[int, int], tuple[float, ...]] = {}
        self._errors: list[tuple[int, float]] = []
        self.contact_ticks: list[int] = []
        self.leads: list[int] = []
        player.client.on_tick.append(self._guess)

    def _guess(self) -> None:
        world = self._player.client.world
        for number in self._ids:
            if number in world and world[number].mode is Mode.SIMULATED:
                self._guesses.setdefault((world.tick, number), world[number].position)

    def observe(self) -> None:
        world = self._match.world
        self.leads.append(self._player.client.tick - world.tick)
        for number in self._ids:
            guess = self._guesses.pop((world.tick, number), None)
            if guess is not None:
                self._errors.append((world.tick, dist(guess, world[number].position)))
                if self._touches(world[number]):
                    self.contact_ticks.append(world.tick)

    def _touches(self, entity: Entity) -> bool:
        body = entity.body
        near = self._match.world.space.within(
            body.solid, entity.state, CONTACT_GAP, body.solid.hits
        )
        return any(key not in (None, entity.id) for key in near)

    def run(self, seconds: float, each_step: Callable[[], None] | None = None) -> None:
        for _ in range(round(seconds * TICK_RATE)):
            if each_step is not None:
                each_step()
            self._match.step()
            self.observe()

    @property
    def errors(self) -> list[float]:
        return [error for _, error in self._errors]

    @property
    def p99(self) -> float:
        return float(np.percentile(self.errors, 99))

    @property
    def worst_at_contact(self) -> float:
        contacts = np.array(self.contact_ticks)
        return max(
            (
                error
                for tick, error in self._errors
                if (abs(contacts - tick) <= CONTACT_TICKS).any()
            ),
            default=0.0,
        )
