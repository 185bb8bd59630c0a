"""A group of bots on real connections, and the statistics that they gather."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from wingmirror.city.bots.bot import Bot
from wingmirror.city.game import CITY
from wingmirror.engine.client.client import Client
from wingmirror.engine.runtime.guest import FRAME, Guest
from wingmirror.engine.runtime.guest_group import GuestGroup
from wingmirror.engine.sim.game import Game
from wingmirror.engine.transport.dialer import SimulatedLink
from wingmirror.engine.transport.invite import Invite
from wingmirror.lab.generic_bot import GenericBot


@dataclass(frozen=True, slots=True)
class BotStats:
    """How a run went. The fields are JSON keys, and the errors are None if none was measured."""

    players: int
    seconds: float
    snapshots: int
    driving: int | None  # These two are None in any game but the city.
    driven_m: float | None
    error_median_m: float | None
    error_p99_m: float | None
    error_worst_m: float | None
    corrections: int
    lead_ticks: float
    frames_per_second: float
    down_bytes_per_second: float  # For each player.
    up_bytes_per_second: float


@dataclass(frozen=True, slots=True)
class BotLog:
    """What happened to one group of bots in a run, as totals that can be added to another's."""

    players: int
    seconds: float
    snapshots: int
    # For each of the city's bots: whether it is driving, and the metres that it has driven.
    driving: list[bool]
    driven_m: list[float]
    errors_m: list[float]
    corrections: int
    frames: int
    lead_ticks: float  # The sum over all those frames.
    down_bytes: int
    up_bytes: int


def stats_of(logs: Sequence[BotLog]) -> BotStats:
    """Return the statistics of some groups that played together."""
    errors = [error for log in logs for error in log.errors_m]
    median, p99, worst = np.percentile(errors, [50, 99, 100]).tolist() if errors else [None] * 3
    player_seconds = sum(log.players * log.seconds for log in logs)
    frames, is_city = sum(log.frames for log in logs), any(log.driving for log in logs)
    return BotStats(
        players=sum(log.players for log in logs),
        seconds=max(log.seconds for log in logs),
        snapshots=sum(log.snapshots for log in logs),
        driving=sum(sum(log.driving) for log in logs) if is_city else None,
        driven_m=sum(sum(log.driven_m) for log in logs) if is_city else None,
        error_median_m=median,
        error_p99_m=p99,
        error_worst_m=worst,
        corrections=sum(log.corrections for log in logs),
        lead_ticks=sum(log.lead_ticks for log in logs) / max(frames, 1),
        frames_per_second=frames / player_seconds,
        down_bytes_per_second=sum(log.down_bytes for log in logs) / player_seconds,
        up_bytes_per_second=sum(log.up_bytes for log in logs) / player_seconds,
    )


class BotGroup:
    def __init__(
        self, game: Game, invite: str, links: Sequence[SimulatedLink | None], first_number: int = 0
    ) -> None:
        """Make one bot for each item of `links`, which is its simulated link or None."""
        self.runner = GuestGroup()
        # This is empty in any game but the city.
        self.drivers: list[Bot] = []
        # These are totals over all the frames of all the bots.
        self._frames, self._lead_sum = 0, 0.0
        # The tag keeps names apart when several groups share a server.
        tag = secrets.token_hex(2)
        for number, own_link in enumerate(links, first_number):
            name, parsed = f"bot{number + 1}-{tag}", Invite.parse(invite)
            # With the user's own id, a bot would walk off with the user's saved things.
            guest = Guest(game, parsed, name, link=own_link, keep_identity=False)
            bot: Bot | GenericBot
            if game is CITY:
                bot = Bot(guest.client, number)
                self.drivers.append(bot)
            else:
                bot = GenericBot(game, guest.client, number)
            self.runner.add(guest, partial(self._think, bot))

    @property
    def best_to_watch(self) -> Client:
        """The client of the bot that has driven furthest, preferring one that still drives."""
        best = max(self.drivers, key=lambda bot: (bot.driving, bot.distance), default=None)
        return self.runner.guests[0].client if best is None else best.client

    def play(self, seconds: float, until: Callable[[], bool] = lambda: False) -> BotStats:
        """Play for a while, and return the statistics of that time."""
        return stats_of([self.record(seconds, until)])

    def record(self, seconds: float, until: Callable[[], bool] = lambda: False) -> BotLog:
        """Play for a while, and return what happened in that time.

        Only the counts of snapshots and of metres driven include what came before.
        """
        stats = [guest.client.stats for guest in self.runner.guests]
        for each in stats:
            each.errors.clear()
        before = self._totals()
        self._frames, self._lead_sum = 0, 0.0
        played = self.runner.run(until, seconds)
        down, up, corrections = (
            now - then for now, then in zip(self._totals(), before, strict=True)
        )
        return BotLog(
            players=len(stats),
            seconds=max(played, FRAME),
            snapshots=sum(each.snapshots for each in stats),
            driving=[bot.driving for bot in self.drivers],
            driven_m=[bot.distance for bot in self.drivers],
            errors_m=[error for each in stats for error in each.errors],
            corrections=int(corrections),
            frames=self._frames,
            lead_ticks=float(self._lead_sum),
            down_bytes=down,
            up_bytes=up,
        )

    def close(self) -> None:
        self.runner.close()

    def _think(self, bot: Bot | GenericBot) -> None:
        self._frames += 1
        self._lead_sum += bot.client.stats.lead_ticks
        bot.think()

    def _totals(self) -> tuple[int, int, int]:
        """Return the bytes down, the bytes up and the corrections so far."""
        guests = self.runner.guests
        return (
            sum(guest.dialer.bytes_down for guest in guests),
            sum(guest.dialer.bytes_up for guest in guests),
            sum(guest.client.stats.corrections for guest in guests),
        )
