"""`wingmirror replay`: watch a recording, or run it again and compare."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.cli.options import GameOption
from wingmirror.cli.terminal import inert, print_json, prints_to_stderr, say
from wingmirror.errors import WingmirrorError

if TYPE_CHECKING:
    from wingmirror.engine import Game
    from wingmirror.engine.recording.reader import Recording

# While verifying, this many seconds of the recording pass between lines of progress.
_PROGRESS_SECONDS = 60


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What serve --record wrote.")],
    verify: Annotated[
        bool,
        typer.Option(
            "--verify",
            help="With no window: run it again, and name the first tick that differs. "
            "This alone needs the build that recorded it.",
        ),
    ] = False,
    game: GameOption = None,
    json: Annotated[
        bool, typer.Option("--json", help="With no window: print one JSON object about it.")
    ] = False,
) -> None:
    """Watch a recording, or verify it."""
    from wingmirror.cli.games import load_game
    from wingmirror.engine.recording.reader import format_time, open_recording

    with open_recording(file) as recording:
        if not recording.complete:
            fault = f"is damaged ({recording.damage})" if recording.damage else "is cut short"
            say(f"{file} {fault} after {format_time(recording.seconds)}. It is read up to there.")
        if json and not verify:
            print_json(_facts(recording))
            return
        rules = load_game(game)
        if game is None and recording.header.game != rules.name:
            raise WingmirrorError(
                f"{file} is a recording of the game {recording.header.game[:60]!r}. "
                "Say where that is, with --game MODULE:NAME."
            )
        if verify:
            _verify(recording, rules, json)
        else:
            _watch(recording, rules)


def _facts(recording: Recording) -> dict[str, object]:
    header = recording.header
    return {
        "game": header.game,
        "build": header.build,
        "start_tick": header.start_tick,
        "ticks": recording.ticks,
        "seconds": recording.seconds,
        "complete": recording.complete,
        "damage": recording.damage,
    }


def _verify(recording: Recording, game: Game, json: bool) -> None:
    from wingmirror.engine.recording.build import differences, this_build
    from wingmirror.engine.recording.reader import format_time
    from wingmirror.engine.recording.verify import verify

    def progress(seconds: int) -> None:
        if seconds % _PROGRESS_SECONDS == 0 and seconds < len(recording):
            say(f"The same up to {format_time(seconds)} of {format_time(recording.seconds)}.")

    if changed := differences(recording.header.build, this_build(game)):
        say(
            f"Another build made this recording (it differs in {', '.join(changed)}). Verifying "
            "needs the same build, so a difference here may mean nothing. Watching does not."
        )
    with prints_to_stderr():
        result = verify(recording, game, progress)
    verified = result.differs_at is None and recording.damage is None
    if json:
        found = {"verified": verified, "ticks_verified": result.ticks, "same_build": not changed}
        print_json(_facts(recording) | found | {"first_differing_tick": result.differs_at})
    if result.differs_at is not None:
        when = format_time(result.ticks / recording.header.tick_rate)
        fix = (
            "Verify it with the build that recorded it."
            if changed
            else "The build is the same: see docs/recordings.md for what a game must avoid."
        )
        raise WingmirrorError(
            f"Tick {result.differs_at} ({when}) is the first that differs: {result.how}. {fix}"
        )
    if not verified:
        raise WingmirrorError(
            f"The first {result.ticks} ticks are the same, but the rest of {recording.name} is "
            "damaged. Copy it again from the server."
        )
    if not json:
        said = f"all {result.ticks} ticks ({format_time(recording.seconds)}) are the same"
        print(inert(f"{recording.name} is verified: {said}."))


def _watch(recording: Recording, game: Game) -> None:
    from wingmirror.city.presentation.reuse import with_city_looks
    from wingmirror.cli.windows import preferences_for
    from wingmirror.engine import World
    from wingmirror.engine.recording.playback import Playback
    from wingmirror.engine.recording.reader import level_of
    from wingmirror.viewer.display import require_display

    game = with_city_looks(game)
    level = level_of(recording, game)
    require_display()
    from wingmirror.viewer.replay_window import run_replay

    playback = Playback(recording, game)
    world = World(playback.game, level, authoritative=False)
    run_replay(playback, world, preferences_for(game).settings, say)
