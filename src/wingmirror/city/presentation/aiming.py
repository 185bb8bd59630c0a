"""Aims the player's weapon at what is under the crosshair, and has blasts shake the camera."""

import math
from collections.abc import Iterable
from dataclasses import replace

from wingmirror.city.rules.collision import TARGETS
from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.city.rules.combat.weapons import WEAPONS, aim_at, point_along
from wingmirror.city.rules.input import Input
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.people.person import Stance
from wingmirror.engine import Client
from wingmirror.presentation import Crosshair
from wingmirror.viewer.camera import CameraRig
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui.game_ui import GameUi

# After a shot, the camera stays over the shoulder for this many seconds.
_AIM_AFTER_FIRING = 2.0
# A blast shakes the camera from up to this many metres away.
_BLAST_RANGE = 45.0


class Aiming(UiPlugin):
    def __init__(self, ui: GameUi) -> None:
        self._ui, self._fired_at = ui, -math.inf

    def adjust_input(self, rendered: RenderedFrame, player_input: Input, now: float) -> Input:
        client, aim, fire = rendered.client, player_input.aim, player_input.fire
        if client.controlled != client.character:
            # A driver's walking direction is unused, and sending it as the camera turns would waste
            # bandwidth.
            player_input = replace(player_input, move_x=0.0, move_y=0.0)
        armed = not self._ui.busy and is_armed(rendered)
        if armed and fire:
            self._fired_at = now
        self._ui.camera.aiming = armed and (aim or now - self._fired_at < _AIM_AFTER_FIRING)
        if not (aim or fire):
            return player_input
        if not armed:
            return replace(player_input, aim=False, fire=False)
        yaw, pitch = aim_of(rendered, exactly=fire)
        return replace(player_input, aim_yaw=yaw, aim_pitch=pitch)

    def hud(self, rendered: RenderedFrame) -> Iterable[Crosshair]:
        return [Crosshair()] * self._ui.camera.aiming

    def on_event(self, client: Client, event: object) -> None:
        shake_for_blast(self._ui.camera, event)


def shake_for_blast(camera: CameraRig, event: object) -> None:
    if isinstance(event, WeaponEffect) and event.name == "blast" and camera.target is not None:
        camera.shake(1 - math.dist(event.start, camera.target.position) / _BLAST_RANGE)


def is_armed(rendered: RenderedFrame) -> bool:
    """Return whether the player is on their feet with a weapon drawn."""
    character = rendered.client.world.get(rendered.client.character)
    if not isinstance(character, Citizen):
        return False
    return character.stance == Stance.STANDING and bool(character.weapon)


def aim_of(rendered: RenderedFrame, exactly: bool) -> tuple[float, float]:
    """Return the yaw and pitch at which a weapon hits what is under the crosshair.

    With `exactly`, it casts a ray through the drawn frame to find that point. Only a shot needs it.
    """
    position, view = rendered.target.position, rendered.view
    x, y, z = view.forward.tolist()
    # The ray starts level with the character, so that it skips anything nearer to the camera.
    start = point_along(view.eye.tolist(), (x, y, z), float((position - view.eye) @ view.forward))
    hit = rendered.client.ray(start, (x, y, z), WEAPONS.gun_range, TARGETS) if exactly else None
    # Aim a little way into a body, so that a shot from one side does not graze past it.
    distance = WEAPONS.gun_range if hit is None else hit.distance + 0.05
    return aim_at(position.tolist(), point_along(start, (x, y, z), distance))
