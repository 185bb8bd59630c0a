"""Levels: the city's level format, with its checks, its generator and its map importer.

`format` defines the parts, and `level` the class that loads, saves and generates them. `solids`
derives the static colliders from a level, and `lanes` the graph that traffic follows.
"""

from wingmirror.level.format import (
    Bay,
    Building,
    Camera,
    Container,
    Door,
    Footway,
    Lot,
    Mission,
    Park,
    Pavement,
    Piece,
    Place,
    Railway,
    Ramp,
    Road,
    Sign,
    Signal,
    Spawn,
    Terminal,
    Terrain,
    Wall,
    Water,
)
from wingmirror.level.level import Level

__all__ = [
    "Bay",
    "Building",
    "Camera",
    "Container",
    "Door",
    "Footway",
    "Level",
    "Lot",
    "Mission",
    "Park",
    "Pavement",
    "Piece",
    "Place",
    "Railway",
    "Ramp",
    "Road",
    "Sign",
    "Signal",
    "Spawn",
    "Terminal",
    "Terrain",
    "Wall",
    "Water",
]
