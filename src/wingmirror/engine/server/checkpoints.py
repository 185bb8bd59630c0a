"""Checkpoints: the moments, between commands, at which the game is written to its save.

All that has changed since the last one is written together or not at all. So after a crash the game
is as it was at one moment, and an item that changed hands is in exactly one of them.
"""

from concurrent.futures import Future
from pathlib import Path

from wingmirror.engine.server.command_executor import NOBODY, CommandExecutor
from wingmirror.engine.server.commands import Save
from wingmirror.engine.server.roster import log
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.engine.sim.time import DT, TICK_RATE
from wingmirror.errors import WingmirrorError

CHECKPOINT_TICKS = 2 * TICK_RATE


class Checkpoints:
    """Keeps a server's save up to date."""

    def __init__(self, executor: CommandExecutor, file: SaveFile) -> None:
        self.path = file.path
        self._executor, self._file = executor, file
        self._ticks_since = 0.0
        self._fault: str | None = None
        self._is_closed = False

    @property
    def problem(self) -> str | None:
        """Why the save is falling behind the game, if it is."""
        if self._executor.is_torn:
            return "an exception has cut a tick short"
        return self._fault or self._file.problem

    def tick(self) -> None:
        """Count a tick, and make a checkpoint if one is due."""
        self._ticks_since += 1
        if self._ticks_since >= CHECKPOINT_TICKS:
            self.make()

    def note_tick_time(self, seconds: float) -> None:
        """Count the time by which a tick overran, so that a slow server saves no less often."""
        self._ticks_since += max(seconds / DT - 1, 0.0)

    def make(self) -> None:
        """Have the game fill the store, and start writing what has changed."""
        self._ticks_since = 0.0
        # After a crash in the middle of a tick, the previous checkpoint is the sound one.
        if self._is_closed or self._executor.is_torn:
            return
        self._executor.apply(Save())
        fault = self._executor.faults.get(NOBODY)
        if fault is None:
            self._file.write(self._executor.world.store.take_changes())
        elif self._fault is None:
            # Half of the players may be in the store, so none is written until all are.
            extra = {"event": "save_failed"}
            log.error("Nothing is saved while the game's save fails", exc_info=fault, extra=extra)
        self._fault = None if fault is None else f"the game's save raised {fault!r:.200}"

    def back_up(self, path: Path | str) -> Future[Path]:
        """Make a checkpoint, and start writing the whole save to a new file."""
        self.make()
        return self._file.back_up(path)

    def close(self) -> None:
        """Make the last checkpoint and close the file. This raises if that cannot be written."""
        if self._is_closed:
            return
        try:
            self.make()
        finally:
            self._is_closed = True
            self._file.close()
        if self._fault:
            raise WingmirrorError(f"the save {self.path} is out of date, as {self._fault}: fix it")
