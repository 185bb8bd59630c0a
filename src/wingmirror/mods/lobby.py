"""A lobby, in which players gather before an event starts."""

from collections.abc import Iterator

from wingmirror.mods.callbacks import RefusalError
from wingmirror.mods.handles import Player
from wingmirror.mods.mod import Mod
from wingmirror.mods.values import number

# Even an empty lobby lasts this many seconds, so that nobody floods the chat by opening one.
_LEAST_SECONDS = 5.0


class Lobby:
    """Gathers players for some seconds. Each who joins is busy with its `activity`."""

    def __init__(
        self, mod: Mod, title: str, activity: str, *, seconds: float = 30, most: int = 12
    ) -> None:
        self.players: list[Player] = []
        self.is_open = True
        self._mod, self._title, self._activity, self._most = mod, title, activity, most
        self._opened_at, self._ends_at = mod.time, mod.time + number(seconds, "seconds", 0)

    def join(self, player: Player) -> None:
        """Add a player, or raise a `RefusalError` that tells them why not."""
        if player.activity:
            raise RefusalError(f"You are busy with {player.activity}.")
        if not self.is_open:
            raise RefusalError("You are too late: it has started.")
        if len(self.players) >= self._most:
            raise RefusalError("It is full.")
        player.activity = self._activity
        self.players.append(player)

    def leave(self, player: Player) -> None:
        """Let a player go, if they are in it."""
        if player in self.players:
            self.players.remove(player)
            player.activity = None
            player.hide("objective", "table")

    def can_start(self, player: Player) -> bool:
        """Return whether a player may end the wait, as only the first in the lobby may."""
        return self.is_open and self.players[:1] == [player]

    def start(self, player: Player) -> None:
        """End the wait at a player's wish, or raise a `RefusalError`."""
        if not self.can_start(player):
            raise RefusalError("Only the first player in a lobby can start early.")
        self._ends_at = self._mod.time

    def wait(self, hint: str = "") -> Iterator[float]:
        """Show the lobby until its time is up. Use it with `yield from`.

        `hint` tells the first player how to start early.
        """
        while (now := self._mod.time) < self._ends_at:
            if not self.players and now > self._opened_at + _LEAST_SECONDS:
                break
            for player in self.players:
                text = hint if hint and self.can_start(player) else "Waiting for others."
                player.show_objective(self._title, text, until=self._ends_at)
                player.show_table("Lobby", self.players)
            yield 0.2
            self.players = [player for player in self.players if player.is_here]
        self.is_open = False
        for player in self.players:
            player.hide("objective", "table")
