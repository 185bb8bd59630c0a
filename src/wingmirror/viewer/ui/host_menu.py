"""The menu of the player whose window started the server, and their warning before quitting."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial

from wingmirror.engine import Client
from wingmirror.ops.host_requests import HostRequest, HostState, Verb
from wingmirror.presentation import Text
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import Callback, MenuColumn, MenuItem, Page

# The server is asked how things stand this often, in seconds.
_LOOK_INTERVAL = 1.0
_ROUTER_TROUBLE = "The router has not renewed the port, so friends may be unable to join."


class HostMenu(UiPlugin):
    """`ask` sends the server a request, and returns at once with the future of its answer."""

    def __init__(self, ui: GameUi, ask: Callable[[HostRequest], Future[HostState]]) -> None:
        self._ui, self._menus, self._ask = ui, ui.menus, ask
        self._state = HostState()
        self._answers: list[Future[HostState]] = []
        self._waited = _LOOK_INTERVAL
        ui.menus.quit_warning = self._quit_warning

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        while self._answers and self._answers[0].done():
            # If the server has died, the window is about to say so.
            if (answer := self._answers.pop(0)).exception() is None:
                self._take(answer.result())
        self._waited += dt
        if self._waited >= _LOOK_INTERVAL and not self._answers:
            self._send("look")

    def _take(self, state: HostState) -> None:
        if state.message:
            self._ui.notify(state.message)
        if self._menus.invite not in (None, state.invite):
            self._menus.invite = state.invite
            self._ui.notify("Your public address has changed. Send your friends the invite again.")
        self._state = state

    def hud(self, rendered: RenderedFrame) -> Iterable[Text]:
        if trouble := self._state.save_trouble or self._state.recording_trouble:
            yield Text(trouble, background=style.ALERT[:3])
        elif self._state.has_router_trouble:
            yield Text(_ROUTER_TROUBLE, background=style.ALERT[:3])
        elif self._state.is_recording:
            yield Text("Recording", "top right", size=style.SMALL, background=style.ALERT[:3])

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        yield MenuItem("Host", partial(self._menus.open, self._page))

    def _send(self, verb: Verb, argument: object = "") -> None:
        if (client := self._ui.client) is not None:
            self._waited = 0.0
            self._answers.append(self._ask(HostRequest(verb, client.character, str(argument))))

    def _send_and(self, then: Callback, verb: Verb, argument: object = "") -> None:
        self._send(verb, argument)
        then()

    def _page(self) -> Page:
        state, menus = self._state, self._menus
        items: dict[Verb, MenuItem] = {
            "kick": MenuItem(
                "Kick or ban", partial(menus.open, self._guests), str(len(state.guests))
            ),
            "unban": MenuItem("Lift a ban", partial(menus.open, self._bans), str(len(state.bans))),
            "gather": MenuItem(
                "Gather everyone", partial(self._send_and, menus.close_all, "gather")
            ),
            "announce": MenuItem("Announce", self._announce),
            "damage": MenuItem(
                "Player damage",
                partial(self._send, "damage"),
                "On" if state.player_damage else "Off",
            ),
            "record": MenuItem(
                "Record", partial(self._send, "record"), "On" if state.is_recording else "Off"
            ),
        }
        return self._list("Host", [item for verb, item in items.items() if verb in state.verbs])

    def _list(self, title: str, rows: Sequence[MenuItem], if_empty: str = "") -> Page:
        back = MenuItem("Back", self._menus.back)
        return Page(title, (MenuColumn(tuple(rows), if_empty=if_empty),), buttons=(back,))

    def _announce(self) -> None:
        self._menus.close_all()
        self._ui.compose(partial(self._send, "announce"))

    def _guests(self) -> Page:
        rows = [
            MenuItem(name, partial(self._menus.open, partial(self._guest, number, name)))
            for number, name in self._state.guests
        ]
        return self._list("Kick or ban", rows, "Nobody else is here.")

    def _guest(self, number: int, name: str) -> Page:
        """Return one player's own page, so that a change in the list cannot move the choice."""
        back = self._menus.back
        buttons = (
            MenuItem("Back", back),
            MenuItem("Kick", partial(self._send_and, back, "kick", number)),
            MenuItem("Ban", partial(self._send_and, back, "ban", number)),
        )
        text = "A player who is kicked may join again. A ban lasts until you lift it."
        return Page(name, text=text, buttons=buttons, width=460)

    def _bans(self) -> Page:
        rows = [
            MenuItem(name or banned, partial(self._send_and, self._menus.back, "unban", banned))
            for banned, name in self._state.bans
        ]
        return self._list("Lift a ban", rows, "Nobody is banned.")

    def _quit_warning(self) -> str | None:
        state, count = self._state, len(self._state.guests)
        if not count:
            return state.save_trouble or None
        others = state.guests[0][1] if count == 1 else f"{count} other players"
        fate = "Progress is saved." if state.keeps_save else "Nothing is saved."
        return (
            f"You are the host, so quitting ends the game for {others} too. "
            f"{state.save_trouble or fate}"
        )
