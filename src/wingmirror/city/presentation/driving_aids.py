"""The keys that look behind, and that recover a stuck vehicle."""

from collections.abc import Iterable
from functools import partial

from wingmirror.city.rules.vehicles.unsticking import Recover
from wingmirror.engine import Client
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import MenuItem


class DrivingAids(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._ui = ui

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        ui = self._ui
        is_held = ui.controls.holds("look_behind")
        ui.camera.looks_behind = is_held and not (ui.busy or ui.camera.aiming)

    def act(self, client: Client, action: str) -> bool:
        if is_ours := action == "recover" and Recover in client.world.game.requests:
            self._recover(client)
        return is_ours

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        # A gamepad has no button to spare for it.
        is_driving = client.controlled not in (None, client.character)
        if is_driving and Recover in client.world.game.requests:
            yield MenuItem("Recover your vehicle", partial(self._recover, client))

    def _recover(self, client: Client) -> None:
        client.request(Recover())
        self._ui.menus.close_all()
