"""Shows the name of the street that the player is in, and writes the names on the full map."""

from collections.abc import Iterator

from wingmirror.engine import World
from wingmirror.level import Level
from wingmirror.level.street_names import StreetNames
from wingmirror.presentation import Text
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui.game_ui import GameUi

# A new name must be found this many times running, or it would flicker at every junction.
_STEADY = 6


class StreetName(UiPlugin):
    """Shows the name over the minimap."""

    def __init__(self, ui: GameUi) -> None:
        self._names: StreetNames | None = None
        self._shown, self._found, self._times = "", "", 0

    def load_level(self, world: World) -> None:
        self._names = StreetNames(world.level) if isinstance(world.level, Level) else None
        self._shown = ""

    def hud(self, rendered: RenderedFrame) -> Iterator[Text]:
        if not self._names:
            return
        x, y, _ = rendered.target.position.tolist()
        name = self._names.at(x, y)
        self._found, self._times = name, self._times + 1 if name == self._found else 1
        if self._times >= _STEADY or not self._shown:
            self._shown = name
        if self._shown:
            yield Text(self._shown, "bottom left", size=17)
