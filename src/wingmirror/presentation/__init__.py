"""Declares how a game looks, sounds and is controlled in our window. It imports no Panda3D.

docs/presentation.md describes each of these names.
"""

from wingmirror.presentation.bindings import Action, Aim, Axis, Move
from wingmirror.presentation.cameras import Chase, FirstPerson, TopDown, Viewpoint
from wingmirror.presentation.declaration import Presentation
from wingmirror.presentation.drawn_entity import DrawnEntity
from wingmirror.presentation.hud import Bar, Crosshair, Marker, Panel, Table, Text
from wingmirror.presentation.models import Clip, Model, Shape, Show, Slide, Turn
from wingmirror.presentation.sounds import Sound

__all__ = [
    "Action",
    "Aim",
    "Axis",
    "Bar",
    "Chase",
    "Clip",
    "Crosshair",
    "DrawnEntity",
    "FirstPerson",
    "Marker",
    "Model",
    "Move",
    "Panel",
    "Presentation",
    "Shape",
    "Show",
    "Slide",
    "Sound",
    "Table",
    "Text",
    "TopDown",
    "Turn",
    "Viewpoint",
]
