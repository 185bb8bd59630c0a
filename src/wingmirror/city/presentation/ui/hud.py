"""Reads the game for what the HUD shows: speed, health, the prompt, the objective and the map."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from wingmirror.city.presentation.bindings import USE
from wingmirror.city.presentation.ui import hud_drawing as drawing
from wingmirror.city.presentation.ui.minimap import MapMarker, Minimap, minimap_circle
from wingmirror.city.rules.items.bags import AMMUNITION, count_of
from wingmirror.city.rules.messages import Notice, Objective, Outcome, private_state
from wingmirror.city.rules.people.citizen import Citizen, Task
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.players.interaction import Verb, prompt_for
from wingmirror.city.rules.players.whereabouts import Whereabouts
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.vehicle import Vehicle
from wingmirror.engine import TICK_RATE, Client, World
from wingmirror.level import Level
from wingmirror.presentation import Bar, Panel, Text
from wingmirror.presentation.hud import HudElement
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.player_list import names_of

_UNITS = {"km/h": 3.6, "mph": 2.23694}
_TASKS = {Task.PICKING: "Picking the lock", Task.REPAIRING: "Repairing"}
# Above this speed (m/s) the prompt to get out is hidden, as it would only be in the way.
_PROMPT_SPEED = 3.0
# Metres from a camera within which its alarm is shown.
_ALARM_RANGE = 60.0

# The result of a job is shown for this many seconds.
_LINGER = 9.0
_ENDINGS = {Outcome.DONE: ("Done", style.GOOD), Outcome.FAILED: ("Failed", style.BAD)}


def _speed_of(rendered: RenderedFrame) -> float:
    return math.hypot(*rendered.target.velocity[:2]) if rendered.target.is_vehicle else 0.0


class Speedometer(UiPlugin):
    """Shows the speed of the player's vehicle, or the weapon in their hand, in the corner."""

    def __init__(self, ui: GameUi) -> None:
        self._ui, self._corner = ui, ui.ui_root.layer()

    def hud(self, rendered: RenderedFrame) -> list[HudElement]:
        world, units = rendered.client.world, self._ui.preferences.settings.window.units
        target = world[rendered.target.id]
        if isinstance(target, Vehicle):
            health = target.health / FULL_HEALTH if isinstance(target, CityVehicle) else None
            speed = round(_speed_of(rendered) * _UNITS[units])
            self._corner.show(drawing.draw_speed, speed, units, health)
        elif isinstance(target, Citizen) and (weapon := target.weapon) in AMMUNITION:
            rounds = count_of(private_state(world).pockets.stacks, AMMUNITION[weapon])
            self._corner.show(drawing.draw_weapon, weapon.name.lower(), weapon.label, rounds)
        else:
            self._corner.clear()
        self._ui.hud.reserved["bottom right"] = drawing.CORNER_ROOM * bool(self._corner.canvas)
        return []


class CityHud(UiPlugin):
    """Shows the map, the player's health, the prompt, the objective and notices."""

    def __init__(self, ui: GameUi) -> None:
        self._ui = ui
        self.minimap = Minimap(ui.ui_root)
        self._health = ui.ui_root.layer()
        self._objective = ObjectiveReader()

    def load_level(self, world: World) -> None:
        if isinstance(world.level, Level):
            self.minimap.load_level(world.level)

    def on_event(self, client: Client, event: object) -> None:
        if isinstance(event, Notice):
            self._ui.notify(event.text)

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        target, (east, north, _) = rendered.target, rendered.view.forward.tolist()
        at, yaw = target.position.tolist(), math.atan2(north, east)
        self.minimap.show(at, yaw, target.heading, _speed_of(rendered), dt)

    def hud(self, rendered: RenderedFrame) -> Iterator[HudElement | None]:
        client, ui_root = rendered.client, self._ui.ui_root
        _, middle, radius = minimap_circle(ui_root.width, ui_root.height)
        self._ui.hud.reserved["bottom left"] = ui_root.height - style.MARGIN - middle + radius + 6
        self.minimap.mark(rendered.target.position.tolist(), _marks(client))
        yield self._objective.read(client)
        if not isinstance(citizen := client.world[client.character], Citizen):
            self._health.clear()
            return
        self._health.show(drawing.draw_health, citizen.health / FULL_HEALTH)
        if citizen.stance == Stance.DEAD:
            yield Text("You died. You will be back in a moment.", background=style.ALERT[:3])
        elif _hears_alarm(rendered):
            yield Text("Alarm!", background=style.ALERT[:3])
        if self._ui.menu is None and _speed_of(rendered) <= _PROMPT_SPEED:
            yield _prompt(client.world, citizen)


def _prompt(world: World, citizen: Citizen) -> Bar | Text | None:
    if citizen.task:
        return Bar(_TASKS[citizen.task], citizen.progress / 100)
    if (prompt := prompt_for(world, citizen.id)) is None:
        return None
    if prompt.verb == Verb.LOCKED:
        return Text(prompt.verb, "bottom", size=style.LARGE, colour=style.DIM[:3])
    return Text(prompt.verb, "bottom", size=style.LARGE, key=USE)


def _marks(client: Client) -> Iterator[tuple[MapMarker, Sequence[float]]]:
    world = client.world
    for number in names_of(world):
        if number != client.character and (at := place_of_player(world, number)) is not None:
            yield MapMarker.FRIEND, at
    if (goal := goal_of(client)) is not None:
        yield MapMarker.GOAL, goal
    elif isinstance(world.level, Level):
        yield from ((MapMarker.CONTACT, each.contact.at) for each in world.level.missions)


def place_of_player(world: World, character: int) -> tuple[float, float] | None:
    """Return where a player is, or for one who is far off, where the server last said."""
    if (twin := world.get(character)) is not None:
        return twin.state[0], twin.state[1]
    return world.part(Whereabouts).places.get(character)


def _hears_alarm(rendered: RenderedFrame) -> bool:
    ringing = rendered.frame.poses[rendered.frame.field("alarm") > 0, :3]
    gaps = np.linalg.norm(ringing - rendered.target.position, axis=1)
    return bool((gaps < _ALARM_RANGE).any())


def goal_of(client: Client) -> Sequence[float] | None:
    """Return the x and y of the goal of the player's job, or None if there is none."""
    objective = private_state(client.world).objective
    if objective.outcome != Outcome.RUNNING:
        return None
    target = client.world.get(objective.target)
    return objective.goal if target is None else target.position[:2]


class ObjectiveReader:
    def __init__(self) -> None:
        self._last = Objective()
        self._changed_at = 0

    def read(self, client: Client) -> Panel | None:
        """Return the text of the player's job, or None if there is nothing to show."""
        objective = private_state(client.world).objective
        if objective != self._last:
            self._last, self._changed_at = objective, client.tick
        if objective.outcome == Outcome.RUNNING:
            minutes, seconds = divmod(
                max(objective.deadline_tick - client.tick, 0) // TICK_RATE, 60
            )
            note = f"{minutes}:{seconds:02}"
            if (goal := goal_of(client)) is not None:
                metres = math.dist(goal, client.world[client.character].position[:2])
                note = f"{round(metres, -1 if metres > 50 else 0):.0f} m  ·  {note}"
            return Panel(objective.title, objective.text, note=note)
        if objective.outcome in _ENDINGS and client.tick - self._changed_at < _LINGER * TICK_RATE:
            note, colour = _ENDINGS[objective.outcome]
            return Panel(objective.title, objective.text, note=note, colour=colour[:3])
        return None
