"""Reads the game for what is shown while playing: speed, health, the prompt and the map."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wingmirror.client.client import Client
from wingmirror.client.frame import Frame
from wingmirror.game import players
from wingmirror.game.interaction import prompt_for
from wingmirror.game.people import FULL_HEALTH, Person, Stance
from wingmirror.game.social import Company
from wingmirror.view.camera import Subject, View
from wingmirror.view.scene import Scene
from wingmirror.view.screens import hud_drawing as drawing
from wingmirror.view.screens import style
from wingmirror.view.screens.keys import KeyNames
from wingmirror.view.screens.layers import Glass
from wingmirror.view.screens.minimap import Mark, Minimap
from wingmirror.view.screens.tags import Tags

_UNITS = {"km/h": 3.6, "mph": 2.23694}
# Faster than this (m/s), the offer to get out would only be in the way.
_PROMPT_SPEED = 3.0
# Seconds between readings. The eye follows no faster, and only the map and the tags must glide.
_READING_INTERVAL = 1 / 15


class Sight(NamedTuple):
    """What has just been drawn in three dimensions."""

    client: Client
    frame: Frame
    scene: Scene
    view: View
    subject: Subject


def is_city(client: Client) -> bool:
    """Only the city's rules act on what the prompt offers."""
    return client.world.game.apply_input is players.apply_input


class Hud:
    def __init__(self, glass: Glass, keys: KeyNames) -> None:
        self._keys = keys
        self._tags = Tags(glass)
        self.minimap = Minimap(glass)
        self._health, self._corner, self._prompt = glass.layer(), glass.layer(), glass.layer()
        self._top, self._credit, self._crosshair = glass.layer(), glass.layer(), glass.layer()
        self._marks: list[tuple[Mark, Sequence[float]]] = []
        self._since_reading = math.inf

    def show(self, sight: Sight, dt: float, units: str, covered: bool, crowded: bool) -> None:
        """It is `covered` by a sheet, and `crowded` when the overlay has the top of the window."""
        client, frame, _, view, subject = sight
        speed = math.hypot(*subject.velocity[:2]) if subject.is_vehicle else 0.0
        self._since_reading += dt
        # A still is drawn with no time passing.
        if self._since_reading >= _READING_INTERVAL or not dt:
            self._since_reading = 0.0
            self._read(sight, speed, units, covered, crowded)

        names = client.world.part(Company).names
        near = {
            id: name for id, name in names.items() if id != client.character and id in client.world
        }
        near = (
            {id: near[id] for id in frame.ids[np.isin(frame.ids, list(near))].tolist()}
            if near
            else {}
        )
        self._tags.show(client, frame, sight.scene, view, {} if covered else near)
        if is_city(client):
            friends = [(Mark.FRIEND, client.world[id].position) for id in near]
            x, y, _ = subject.position.tolist()
            yaw = math.atan2(view.forward[1], view.forward[0])
            self.minimap.zoom(speed, dt)
            self.minimap.show((x, y), yaw, subject.heading, friends + self._marks)
        else:
            self.minimap.clear()

    def _read(self, sight: Sight, speed: float, units: str, covered: bool, crowded: bool) -> None:
        client, world = sight.client, sight.client.world
        character, city = world[client.character], is_city(client)
        health = character.health / FULL_HEALTH if isinstance(character, Person) else None
        self._health.show_if(city and health is not None, drawing.draw_health, health)
        shown = round(speed * _UNITS[units])
        self._corner.show_if(sight.subject.is_vehicle, drawing.draw_speed, shown, units, None)
        self._credit.show_if(world.level.credit, drawing.draw_credit, world.level.credit)

        is_free = city and not covered and speed <= _PROMPT_SPEED
        prompt = prompt_for(world, client.character) if is_free else None
        self._prompt.show_if(
            prompt, drawing.draw_prompt, self._keys.of("use"), prompt and prompt.verb
        )

        banners = []
        if client.reconnecting:
            banners.append(("The server is not answering. Reconnecting…", style.ALERT))
        if isinstance(character, Person) and character.stance == Stance.DEAD:
            banners.append(("You died. You will be back in a moment.", style.ALERT))
        if world.game.caption and (caption := world.game.caption(world, character)):
            banners.append((caption, style.PLATE))
        self._top.show(drawing.draw_top, None, tuple(banners))
