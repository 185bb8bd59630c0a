"""Reads the game for what the HUD shows: speed, health, the prompt, the objective and the map."""

import math
from collections.abc import Sequence

import numpy as np

from wingmirror.chat import ChatState
from wingmirror.city.presentation.scene import RenderedFrame, is_city
from wingmirror.city.presentation.ui import hud_drawing as drawing
from wingmirror.city.presentation.ui.hud_drawing import ObjectiveText
from wingmirror.city.presentation.ui.minimap import MapMarker, Minimap
from wingmirror.city.rules.items.bags import AMMUNITION, count_of
from wingmirror.city.rules.messages import Objective, Outcome, private_state
from wingmirror.city.rules.people.citizen import Citizen, Task
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.players.interaction import Verb, prompt_for
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import TICK_RATE, Client, Entity
from wingmirror.viewer.controls import KeyNames
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.layers import UiRoot
from wingmirror.viewer.ui.name_tags import NameTags

_UNITS = {"km/h": 3.6, "mph": 2.23694}
_TASKS = {Task.PICKING: "Picking the lock", Task.REPAIRING: "Repairing"}
# Above this speed (m/s) the prompt to get out is hidden, as it would only be in the way.
_PROMPT_SPEED = 3.0
# Metres from a camera within which its alarm is shown.
_ALARM_RANGE = 60.0
# Seconds between readings of the game. Only the minimap and the name tags move in every frame.
_READING_INTERVAL = 1 / 12

# The result of a job is shown for this many seconds.
_LINGER = 9.0
_ENDINGS = {Outcome.DONE: ("Done", style.GOOD), Outcome.FAILED: ("Failed", style.BAD)}


class Hud:
    def __init__(self, ui_root: UiRoot, keys: KeyNames) -> None:
        self._keys = keys
        self._tags = NameTags(ui_root)
        self.minimap = Minimap(ui_root)
        self._health, self._corner, self._prompt = ui_root.layer(), ui_root.layer(), ui_root.layer()
        self._top, self._credit, self._crosshair = ui_root.layer(), ui_root.layer(), ui_root.layer()
        self._objective = ObjectiveReader()
        self._since_reading = math.inf

    def show(
        self, rendered: RenderedFrame, dt: float, units: str, covered: bool, crowded: bool
    ) -> None:
        """Update the HUD for a frame.

        It is `covered` while a menu is open, and `crowded` while the netcode overlay takes the top
        left.
        """
        client, frame, scene, view, target, _ = rendered
        speed = math.hypot(*target.velocity[:2]) if target.is_vehicle else 0.0
        self._since_reading += dt
        # A screenshot is drawn with no time passing, and needs a fresh reading too.
        if self._since_reading >= _READING_INTERVAL or not dt:
            self._since_reading = 0.0
            character = client.world[client.character]
            citizen = character if isinstance(character, Citizen) and is_city(client) else None
            self._read_corners(rendered, citizen, round(speed * _UNITS[units]), units)
            self._read_middle(client, None if covered or speed > _PROMPT_SPEED else citizen)
            self._read_top(rendered, character, crowded)
            self._read_markers(rendered, covered)

        self._crosshair.show_if(rendered.aiming and not covered, drawing.draw_crosshair)
        self._tags.show(frame, scene.project)
        if is_city(client):
            east, north, _ = view.forward.tolist()
            at, yaw = target.position.tolist(), math.atan2(north, east)
            self.minimap.show(at, yaw, target.heading, speed, dt)
        else:
            self.minimap.clear()

    def _read_corners(
        self, rendered: RenderedFrame, citizen: Citizen | None, speed: int, units: str
    ) -> None:
        world = rendered.client.world
        self._health.show_if(citizen, drawing.draw_health, citizen and citizen.health / FULL_HEALTH)
        self._credit.show_if(world.level.credit, drawing.draw_credit, world.level.credit)
        if rendered.target.is_vehicle:
            vehicle = world[rendered.target.id]
            health = vehicle.health / FULL_HEALTH if isinstance(vehicle, CityVehicle) else None
            self._corner.show(drawing.draw_speed, speed, units, health)
        elif citizen is not None and (weapon := citizen.weapon) in AMMUNITION:
            rounds = count_of(private_state(world).pockets.stacks, AMMUNITION[weapon])
            self._corner.show(drawing.draw_weapon, weapon.name.lower(), weapon.label, rounds)
        else:
            self._corner.clear()

    def _read_middle(self, client: Client, citizen: Citizen | None) -> None:
        if citizen is not None and citizen.task:
            self._prompt.show(drawing.draw_task, _TASKS[citizen.task], citizen.progress / 100)
        elif citizen is not None and (prompt := prompt_for(client.world, citizen.id)):
            key = "" if prompt.verb == Verb.LOCKED else self._keys.of("use")
            self._prompt.show(drawing.draw_prompt, key, prompt.verb)
        else:
            self._prompt.clear()

    def _read_top(self, rendered: RenderedFrame, character: Entity, crowded: bool) -> None:
        client, world, banners = rendered.client, rendered.client.world, []
        if client.reconnecting:
            banners.append(("The server is not answering. Reconnecting…", style.ALERT))
        if isinstance(character, Citizen) and character.stance == Stance.DEAD:
            banners.append(("You died. You will be back in a moment.", style.ALERT))
        elif is_city(client) and _hears_alarm(rendered):
            banners.append(("Alarm!", style.ALERT))
        if world.game.caption and (caption := world.game.caption(world, character)):
            banners.append((caption, style.PLATE))
        objective = self._objective.read(client)
        self._top.show(drawing.draw_top, None if crowded else objective, tuple(banners))

    def _read_markers(self, rendered: RenderedFrame, covered: bool) -> None:
        client, world, goal = rendered.client, rendered.client.world, goal_of(rendered.client)
        names = world.part(ChatState).names
        friends = {
            n: (names[n], world[n].position) for n in names if n != client.character and n in world
        }
        self._tags.choose(rendered.view, world.static_distance, {} if covered else friends)
        marks: list[tuple[MapMarker, Sequence[float]]] = []
        marks += [(MapMarker.FRIEND, position) for _, position in friends.values()]
        if goal is None:
            marks += [(MapMarker.CONTACT, each.contact.at) for each in world.level.missions]
        else:
            marks.append((MapMarker.GOAL, goal))
        if is_city(client):
            self.minimap.mark(rendered.target.position.tolist(), marks)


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

    def read(self, client: Client) -> ObjectiveText | None:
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
            return ObjectiveText(objective.title, objective.text, note, style.ACCENT)
        if objective.outcome in _ENDINGS and client.tick - self._changed_at < _LINGER * TICK_RATE:
            return ObjectiveText(objective.title, objective.text, *_ENDINGS[objective.outcome])
        return None
