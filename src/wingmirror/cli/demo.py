"""`wingmirror demo`: bots play through a poor link, with no display, and the result is shown."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.cli.hosting import DEFAULT_MAX_PLAYERS, HostOptions
from wingmirror.cli.options import (
    ForceOption,
    GameOption,
    JsonOption,
    LevelOption,
    check_seconds,
)
from wingmirror.cli.outputs import Output
from wingmirror.cli.terminal import print_json, print_table, prints_to_stderr, say

if TYPE_CHECKING:
    from wingmirror.cli.bot_group import BotGroup, BotStats
    from wingmirror.cli.report import ServerSummary
    from wingmirror.engine import Game

RTT_MS = 150
JITTER_MS = 20
LOSS = 0.05
# Bots share a process, so each one's loading freezes the others. This lets their clocks recover.
SETTLING_TIME = 2.0


def demo(
    seconds: Annotated[
        float, typer.Option(callback=check_seconds, help="How long to play, once all have joined.")
    ] = 20,
    bots: Annotated[int, typer.Option(min=1, max=DEFAULT_MAX_PLAYERS, help="How many bots.")] = 8,
    game: GameOption = None,
    level: LevelOption = None,
    as_json: JsonOption = False,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save a bot's view as a PNG.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Let bots play over a poor link, and report how it went. Needs no display."""
    from wingmirror.cli.games import game_file, load_game
    from wingmirror.cli.report import COLUMNS, bot_keys, bot_rows, server_keys, server_rows

    loaded = load_game(game)
    if screenshot is not None:
        from wingmirror.city.presentation.reuse import with_city_looks
        from wingmirror.viewer.screenshot import Screenshotter

        picture = Output(screenshot, "the screenshot", force, [level, game_file(game)])
        screenshotter = Screenshotter(with_city_looks(loaded))
    options = HostOptions(game, level, throwaway=True)
    with prints_to_stderr():
        group, stats, server = _play(loaded, options, bots, seconds, quietly=as_json)
    if screenshot is not None:
        # Drawing is slow, so it waits until nothing is being timed.
        with prints_to_stderr():
            png = screenshotter.png(group.best_to_watch)
        picture.write(png)
    if as_json:
        link = {"rtt_ms": RTT_MS, "jitter_ms": JITTER_MS, "loss": LOSS}
        print_json(bot_keys(stats) | server_keys(server) | link)
    else:
        title = (
            f"{stats.seconds:.0f} s over QUIC, with a {RTT_MS} ms round trip, "
            f"{JITTER_MS} ms of jitter and {LOSS:.0%} loss each way"
        )
        print_table(title, COLUMNS, bot_rows(stats) + server_rows(server))


def _play(
    game: "Game", options: HostOptions, bots: int, seconds: float, *, quietly: bool
) -> "tuple[BotGroup, BotStats, ServerSummary]":
    from wingmirror.cli.bot_group import stats_of
    from wingmirror.cli.bot_process import BotProcess, one_core_each, share_out
    from wingmirror.cli.report import summarise
    from wingmirror.cli.server_process import ServerProcess

    own_share, *other_shares = share_out(bots, RTT_MS, JITTER_MS, LOSS)
    with ServerProcess(options) as server, ExitStack() as stack:
        invite = server.invites.for_this_machine
        others = [stack.enter_context(BotProcess(options.game, invite, s)) for s in other_shares]
        stack.enter_context(one_core_each(others))
        group = stack.enter_context(closing(own_share.group(game, invite)))

        def wait_for_the_others() -> None:
            group.runner.run(until=lambda: all(other.has_replied() for other in others))

        if not quietly:
            say("The server is up. The bots are joining through a poor link...")
        group.runner.join()
        wait_for_the_others()
        if not quietly:
            say(f"All have joined. Playing for {seconds:g} s...")
        group.runner.run(limit=SETTLING_TIME)
        server.take_stats()
        for other in others:
            other.play(seconds)
        log = group.record(seconds)
        server_stats = server.take_stats()
        wait_for_the_others()
        return group, stats_of([log, *(other.log for other in others)]), summarise(server_stats)
