"""Plugins: code of a game's own that runs inside the window, for what cannot be declared.

A `Presentation` names each as "module:name". There are three sorts, for the scene, the screen and
the sound, and each method that a subclass leaves out does nothing.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from panda3d.core import NodePath

from wingmirror.engine import STATIC, Client, Effect, Frame, Game, World
from wingmirror.errors import WingmirrorError
from wingmirror.presentation import Presentation
from wingmirror.presentation.hud import HudElement
from wingmirror.vectors import ZERO, Vec
from wingmirror.viewer.audio.mixer import Falloff, Mix
from wingmirror.viewer.audio.synthesis import Clip
from wingmirror.viewer.camera import CameraTarget, CameraView
from wingmirror.viewer.netcode_overlay import HeightAt
from wingmirror.viewer.render.lighting import PointLights
from wingmirror.viewer.render.quads import QuadBatch
from wingmirror.viewer.ui.menu import Menu, MenuItem
from wingmirror.viewer.ui.name_tags import Projection

P = TypeVar("P")

# Given a frame and indices into it, it returns an RGBA highlight for each of those entities.
Highlighter = Callable[[Frame, np.ndarray], np.ndarray]


@dataclass
class Stage:
    """What the plugins of one scene share."""

    root: NodePath
    # Another world on the same level may be assigned here later.
    world: World
    presentation: Presentation
    # Transparent quads and point lights, each of which is added again in every frame.
    lines: QuadBatch
    lights: PointLights
    # It is called with the fraction of the level that has been built.
    progress: Callable[[float], object]
    # The indices of the kinds that nothing draws yet, and whether anything draws the level. A
    # plugin takes what it draws, and the rest is drawn as its colliders.
    undrawn_kinds: set[int]
    is_level_drawn: bool = False
    # The layers that the camera keeps out of, as well as large bodies.
    camera_mask: int = STATIC
    # The height at which to draw on the floor, if a plugin knows it better than a ray does.
    floor_height: HeightAt | None = None
    # A line for the corner of the window, which says whose the level is.
    credit: str = ""

    def static_distance(self, origin: Vec, direction: Vec, limit: float) -> float:
        return self.world.static_distance(origin, direction, limit)


class SceneFrame(NamedTuple):
    """What to draw now, and from where."""

    frame: Frame
    view: CameraView
    # The angle from the centre of the view to its corners, and the distance of its far plane.
    half_angle: float
    draw_distance: float
    # Draw ranges centre on this point.
    focus: np.ndarray
    seconds: float
    # The client, or None in a replay.
    client: Client | None = None
    # While the netcode overlay is on, this gives each entity's tint.
    highlighter: Highlighter | None = None
    # The id of an entity to leave out, because the camera is inside it.
    hidden: int = -1
    # The step that each entity on a moving floor, by its id, has made over it in this frame.
    steps: Mapping[int, Vec] = {}


class RenderedFrame(NamedTuple):
    """The frame that has just been drawn in 3D, for the HUD, the audio and aiming to read."""

    client: Client
    frame: Frame
    view: CameraView
    target: CameraTarget
    project: Projection


class PlayerScores(NamedTuple):
    """The numbers for the list of players, which is sorted by the first column."""

    columns: Sequence[str]
    by_character: Mapping[int, Sequence[int]]


class ScenePlugin:
    """Draws in 3D, in play and in replays. One is made for each level."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    def warm_up(self) -> None:
        """Show each mesh until the next update, so that the driver uploads it ahead of play."""

    def find_events(
        self, client: Client | None, frame: Frame, effects: list[Effect]
    ) -> Iterable[object]:
        """Return events that follow from the frame, for all plugins to get with the server's."""
        return ()

    def add_events(self, effects: list[Effect], events: list[object]) -> None:
        """Take note of what has happened since the last frame."""

    def update(self, shot: SceneFrame) -> None:
        """Pose what this draws."""


class UiPlugin:
    """Adds to the screen, the menus and the controls. It is given the window's `GameUi`."""

    # A menu that the plugin opens by itself, which has the keys while no other is open.
    menu: Menu | None = None

    def __init__(self, ui: Any) -> None:
        pass

    def load_level(self, world: World) -> None:
        """Prepare for the level of this world, which may still be empty."""

    def hud(self, rendered: RenderedFrame) -> Iterable[HudElement | None]:
        """Return elements for the HUD. It is called 12 times a second."""
        return ()

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        """Update the plugin's own layers, in each frame."""

    def on_event(self, client: Client, event: object) -> None:
        """Take note of an event."""

    def act(self, client: Client, action: str) -> bool:
        """Handle the press of the action with this name, and return whether that used it up."""
        return False

    def adjust_input(self, rendered: RenderedFrame, player_input: Any, now: float) -> Any:
        """Return the input to send, given the one that the bindings have made."""
        return player_input

    def pause_items(self, client: Client) -> Iterable[MenuItem]:
        """Return items for the main menu."""
        return ()

    def scores(self, client: Client) -> PlayerScores | None:
        """Return the scores for the list of players."""
        return None

    def close_menu(self) -> None:
        self.menu = None


class SoundPlugin:
    """Decides what is heard. A new one is made whenever a replay seeks."""

    # How each clip fades with distance, by the last word of its name.
    falloffs: ClassVar[Mapping[str, Falloff]] = {}

    def __init__(self, game: Game) -> None:
        pass

    @staticmethod
    def clips() -> dict[str, Clip]:
        """Return all of the plugin's clips, by name."""
        return {}

    def add_events(
        self, mix: Mix, frame: Frame, effects: Iterable[Effect], events: Iterable[object]
    ) -> None:
        """Add the sounds of the effects and events that have just arrived."""

    def add_sounds(self, mix: Mix, frame: Frame, dt: float) -> None:
        """Add the sounds that follow from the entities' state over the last `dt` seconds."""

    def velocity_of(self, entity: int | None) -> Sequence[float]:
        """Return the velocity of the entity that the listener follows, for the Doppler shift."""
        return ZERO


def plugins_of(presentation: Presentation, sort: type[P]) -> list[type[P]]:
    """Import a presentation's plugins, and return those of one sort."""
    return [each for each in map(_imported, presentation.plugins) if issubclass(each, sort)]


def _imported(reference: str) -> type:
    module, _, name = reference.partition(":")
    try:
        found = getattr(import_module(module), name, None)
    except ModuleNotFoundError as error:
        # If the missing module is one that the plugin itself imports, keep the traceback.
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        found = None
    if not (isinstance(found, type) and issubclass(found, ScenePlugin | UiPlugin | SoundPlugin)):
        raise WingmirrorError(
            f"there is no plugin {reference}: name a subclass of ScenePlugin, UiPlugin or "
            "SoundPlugin, in a module that can be imported"
        )
    return found
