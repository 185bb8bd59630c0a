"""Checks determinism, by running a recording's command log again and comparing each tick's hash."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from wingmirror.engine.protocol.rows import RowLayout
from wingmirror.engine.recording.format import FormatError
from wingmirror.engine.recording.reader import Recording, level_of, open_recording
from wingmirror.engine.recording.tick_hash import TickHasher
from wingmirror.engine.server.capture import EntityTable
from wingmirror.engine.server.command_executor import CommandExecutor
from wingmirror.engine.server.commands import Command
from wingmirror.engine.sim.game import Game
from wingmirror.engine.sim.store import Store
from wingmirror.engine.sim.world import World
from wingmirror.errors import WingmirrorError

# The limit for one tick is twice what a full server's players may request at once.
_COMMANDS = msgspec.msgpack.Decoder(Annotated[list[Command], msgspec.Meta(max_length=1 << 16)])


@dataclass(frozen=True, slots=True)
class Verification:
    # How many ticks matched, and the world after those and any tick that did not.
    ticks: int
    world: World
    # The first world tick that differs, if any, and how it does.
    differs_at: int | None = None
    how: str = ""


def verify(
    recording: Recording, game: Game, progress: Callable[[int], None] = lambda _: None
) -> Verification:
    """Run a recording again up to the first difference. `progress` is given the seconds done."""
    header = recording.header
    if header.mid_game:
        raise WingmirrorError(
            f"{recording.name} was begun during a game, so it can be watched but not run again: "
            "for one that can, start the server with `wingmirror serve --record FILE`"
        )
    with recording.reporting_errors("in its header"):
        if not (header.seed.isascii() and header.seed.removeprefix("-").isdigit()):
            raise FormatError("its seed is not a whole number")
    level, seed = level_of(recording, game), int(header.seed)
    store = Store()
    store.supply(header.saved)
    world = World(game, level, seed=seed, secret=header.secret, tick=header.start_tick, store=store)
    executor, table = CommandExecutor(world), EntityTable(RowLayout(game))
    hasher = TickHasher(executor, table)
    executor.observers.append(hasher.observe)
    ticks = 0
    for index in range(len(recording)):
        second = recording.second(index)
        for commands, recorded in zip(second.commands, second.hashes, strict=True):
            try:
                for command in _COMMANDS.decode(commands):
                    executor.apply(command)
                table.capture(world, executor.take_changed())
                how = "" if hasher.finish_tick().hash == recorded else "its hash does not match"
            except Exception as error:
                # Commands from another build, or a damaged file, can make a game raise anything.
                how = f"it cannot be run ({type(error).__name__}: {error})"[:300]
            if how:
                return Verification(ticks, world, header.start_tick + ticks + 1, how)
            world.outbox.clear()
            ticks += 1
        progress(index + 1)
    return Verification(ticks, world)


def verify_recording(path: Path | str, game: Game) -> World:
    """Run a recording again and return its last world, or raise `WingmirrorError` if it differs."""
    with open_recording(Path(path)) as recording:
        result = verify(recording, game)
        if result.differs_at is not None:
            raise WingmirrorError(
                f"tick {result.differs_at} of {path} is the first that differs ({result.how}): "
                "give the game that recorded it, and see docs/recordings.md for what it must avoid"
            )
        if recording.damage is not None:
            raise WingmirrorError(f"{path} is damaged ({recording.damage}): copy it again")
    return result.world
