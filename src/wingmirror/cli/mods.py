"""The mods that `serve` and `play` run: their options, and the console's commands for them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingmirror.errors import WingmirrorError

if TYPE_CHECKING:
    from wingmirror.engine import Game, Host
    from wingmirror.mods.runner import ModRunner
    from wingmirror.ops.console import ConsoleCommand

ModOption = Annotated[
    list[Path] | None,
    typer.Option("--mod", metavar="FILE", help="Run this mod on the server. It can be repeated."),
]
NoModOption = Annotated[
    list[str] | None,
    typer.Option(
        "--no-mod", metavar="NAME", help="Turn off races, derby or dealer. It can be repeated."
    ),
]


def chosen_mods(game: "Game", files: Sequence[str], left_out: Sequence[str]) -> list[Path] | None:
    """Return the files of the mods to run, shipped ones first, or None if the game takes none."""
    from wingmirror.mods.loading import SHIPPED, mod_file
    from wingmirror.mods.runner import check_takes_mods, takes_mods

    left_out = [name.strip().lower() for name in left_out]
    for name in left_out:
        if name not in SHIPPED:
            raise WingmirrorError(
                f"No mod called {name!r:.40} is on by default. Choose: {', '.join(SHIPPED)}."
            )
    if not (files or takes_mods(game)):
        return None
    check_takes_mods(game)
    return [mod_file(each) for each in (*(n for n in SHIPPED if n not in left_out), *files)]


def console_commands(host: "Host", runner: "ModRunner") -> dict[str, "ConsoleCommand"]:
    from wingmirror.ops.console import ConsoleCommand
    from wingmirror.ops.remote_console import Answer

    permissions = runner.city.permissions

    def list_mods() -> Answer:
        rows = [
            {"mod": each.name, "state": each.state, "errors": each.faults, "file": str(each.path)}
            for each in runner.entries
        ]
        return Answer(f"{sum(each.mod is not None for each in runner.entries)} running.", rows)

    def reload(name: str) -> Answer:
        runner.reload(name)
        return Answer(f"Reloaded {name}.")

    def unload(name: str) -> Answer:
        runner.unload(name)
        return Answer(f"Stopped {name}. `reload {name}` starts it again.")

    def id_of(who: str) -> str:
        # What looks like a number or an id is never taken for a name, which anyone can choose.
        if re.fullmatch("[0-9a-f]{16}", who):
            return who
        for player in host.players():
            if who == (str(player.number) if re.fullmatch("[0-9]+", who) else player.name):
                return player.id
        raise WingmirrorError(f"No player here is {who!r:.40}: give a number, an id or a name.")

    def grant(who: str, permission: str) -> Answer:
        runner.grant(player_id := id_of(who), permission)
        return Answer(f"{player_id} has: {', '.join(permissions[player_id])}.")

    def revoke(who: str, permission: str) -> Answer:
        runner.revoke(player_id := id_of(who), permission)
        return Answer(f"{player_id} has: {', '.join(permissions.get(player_id, ['nothing']))}.")

    def list_permissions() -> Answer:
        rows = [{"id": who, "permissions": " ".join(held)} for who, held in permissions.items()]
        return Answer(f"{len(rows)} with permissions.", list(rows))

    return {
        "mods": ConsoleCommand("", "Lists the mods.", list_mods),
        "reload": ConsoleCommand("MOD", "Runs a mod's file again. Players stay.", reload),
        "unload": ConsoleCommand("MOD", "Stops a mod.", unload),
        "grant": ConsoleCommand("WHO PERMISSION", "Allows a player a mod's commands.", grant),
        "revoke": ConsoleCommand("WHO PERMISSION", "Takes a permission away.", revoke),
        "permissions": ConsoleCommand("", "Lists who has which.", list_permissions),
    }
