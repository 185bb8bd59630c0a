"""The operator's console commands, such as `kick` and `ban`. Each runs between ticks."""

import gc
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec import structs

from wingmirror.engine.runtime.host import Host
from wingmirror.errors import WingmirrorError
from wingmirror.ops.remote_console import Answer
from wingmirror.settings_file import suggestion

# A command's answer, or else a function that waits for it, which must not run on the main thread.
Outcome = Answer | Callable[[], Answer]


@dataclass(frozen=True, slots=True)
class ConsoleCommand:
    # Its usage, as `help` shows it. Optional arguments are in brackets.
    arguments: str
    meaning: str
    run: Callable[..., Outcome]


def _wait_for_backup(backup: Future[Path]) -> Answer:
    try:
        return Answer(f"Backed up to {backup.result()}")
    except WingmirrorError as error:
        return Answer(str(error), failed=True)


class Console:
    def __init__(
        self,
        host: Host,
        *,
        invite: Callable[[], str],
        new_invite: Callable[[], Answer],
        status: Callable[[], dict[str, object]],
        stop: Callable[[str], None],
        more: Mapping[str, ConsoleCommand] | None = None,
    ) -> None:
        self._host, self._stop = host, stop
        self._commands = {
            "list": ConsoleCommand("", "Lists the players.", self._list),
            "kick": ConsoleCommand(
                "WHO [REASON]", "Removes a player, who may join again.", self._kick
            ),
            "ban": ConsoleCommand("WHO [REASON]", "Removes a player for good.", self._ban),
            "ban-address": ConsoleCommand(
                "WHO [REASON]", "Bans a player and their address.", partial(self._ban, address=True)
            ),
            "unban": ConsoleCommand("WHO", "Lifts a ban.", self._unban),
            "bans": ConsoleCommand("", "Lists the bans.", self._bans),
            "reset": ConsoleCommand("", "Starts the level afresh, with its players.", self._reset),
            "backup": ConsoleCommand("[FILE]", "Copies the save to a new file.", self._back_up),
            **(more or {}),
            "status": ConsoleCommand(
                "", "Gives its port, uptime and tick.", lambda: Answer("Running.", [status()])
            ),
            "invite": ConsoleCommand("", "Gives the invite.", lambda: Answer(invite())),
            "new-invite": ConsoleCommand("", "Ends all earlier invites. Players stay.", new_invite),
            "stop": ConsoleCommand(
                "[REASON]", "Tells the players why, and exits.", self._stop_server
            ),
            "help": ConsoleCommand("", "Lists the commands.", self._help),
        }

    def run(self, words: list[str]) -> Outcome:
        """Run the command that `words` spell. A mistake gives a failed answer."""
        name, *rest = words or ["help"]
        command = self._commands.get(name.lower())
        if command is None:
            fix = suggestion(name.lower(), self._commands, "try `help`.")
            return Answer(f"There is no command {name[:40]!r}: {fix}", failed=True)
        needed = sum(not word.startswith("[") for word in command.arguments.split())
        arguments = rest[:needed]
        if "[REASON]" in command.arguments or "[FILE]" in command.arguments:
            arguments.append(" ".join(rest[needed:]))
        if len(rest) < needed or len(rest) > needed == len(arguments):
            usage = f"{name.lower()} {command.arguments}".strip()
            quoting = ", with a name of several words in quotes" if "WHO" in usage else ""
            return Answer(f"Write it as `{usage}`{quoting}.", failed=True)
        try:
            return command.run(*arguments)
        except WingmirrorError as error:
            return Answer(str(error), failed=True)

    def _list(self) -> Answer:
        players = self._host.players()
        rows = [
            {
                "number": player.number,
                "name": player.name,
                "id": player.id,
                "address": player.address,
                "state": player.state,
                "seconds": round(player.seconds),
                "rtt_ms": round(player.rtt_ms),
                "loss": round(max(player.loss_up, player.loss_down), 3),
            }
            for player in players
        ]
        return Answer(f"{len(rows)} of {self._host.server.settings.max_players} players.", rows)

    def _kick(self, who: str, reason: str) -> Answer:
        return Answer(f"Kicked {', '.join(each.name for each in self._host.kick(who, reason))}.")

    def _ban(self, who: str, reason: str, *, address: bool = False) -> Answer:
        ban = self._host.ban(who, reason, address=address)
        return Answer(f"Banned {ban.name or ban.id}. `unban {ban.id}` lifts it.")

    def _unban(self, who: str) -> Answer:
        ban = self._host.unban(who)
        return Answer(f"{ban.name or ban.id} may join again.")

    def _bans(self) -> Answer:
        rows = [structs.asdict(ban) for ban in self._host.bans()]
        return Answer(f"{len({row['id'] for row in rows})} banned.", rows)

    def _reset(self) -> Answer:
        self._host.reset()
        # Without this, megabytes of garbage from each reset would wait for a rare full collection.
        # It leaves out the heap that was frozen at the start, to walk which would be a long stall.
        gc.collect()
        return Answer("The level has been reset.")

    def _back_up(self, file: str) -> Outcome:
        # No shell has seen a line that was typed at the console.
        path = Path(os.path.expanduser(file))  # noqa: PTH111 - Path's raises for an unknown user
        if (checkpoints := self._host.server.checkpoints) is not None:
            dated = checkpoints.path.with_suffix(f".{datetime.now(UTC):%Y%m%d-%H%M%S}.sqlite")
            if not file:
                path = dated
            elif os.path.isdir(path):  # noqa: PTH112 - Path's raises if it may not look
                path /= dated.name
        return partial(_wait_for_backup, self._host.back_up(path))

    def _stop_server(self, reason: str) -> Answer:
        self._stop(f"The server has shut down: {reason}" if reason else "The server has shut down.")
        return Answer("Stopping.")

    def _help(self) -> Answer:
        rows = [
            {"command": f"{name} {command.arguments}".strip(), "meaning": command.meaning}
            for name, command in self._commands.items()
        ]
        return Answer("WHO is a player's number, id or name, as `list` shows them.", rows)
