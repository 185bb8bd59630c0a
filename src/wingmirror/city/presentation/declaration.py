"""The city's `Presentation`. Its plugins are only named here, so this imports no Panda3D."""

from wingmirror.city.presentation import bindings
from wingmirror.presentation import Presentation

_HERE = "wingmirror.city.presentation"
# These draw and sound the city's level format, vehicles and people, in any game that has them.
PARTS_PLUGINS = (f"{_HERE}.scene:CityScene", f"{_HERE}.audio.soundscape:CitySoundscape")
SPEEDOMETER = f"{_HERE}.ui.hud:Speedometer"

PRESENTATION = Presentation(
    title="Wingmirror",
    help=(
        "Walk up to a car and press {use} to drive it. "
        "The yellow dots on the map are people with a job for you. "
        "The menu has races, a derby and a dealer."
    ),
    bindings=bindings.BINDINGS,
    actions=dict.fromkeys(bindings.OTHER_ACTIONS),
    shakes={"crash": 1.0, "knock": 0.8, "launch": 0.3, "pop": 0.25, "shot": 0.08},
    plugins=(
        *PARTS_PLUGINS,
        SPEEDOMETER,
        f"{_HERE}.ui.hud:CityHud",
        f"{_HERE}.ui.street_names:StreetName",
        f"{_HERE}.ui.panels:Panels",
        f"{_HERE}.ui.mods:ModScreens",
        f"{_HERE}.effects.mod_markers:ModMarkers",
        f"{_HERE}.ui.friends:Friends",
        f"{_HERE}.ui.full_map:FullMap",
        f"{_HERE}.ui.scores:Scores",
        f"{_HERE}.ui.wardrobe:Wardrobe",
        f"{_HERE}.driving_aids:DrivingAids",
        f"{_HERE}.aiming:Aiming",
    ),
)
