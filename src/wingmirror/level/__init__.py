"""Levels: their format, their solids and lanes, and the city generator."""

from wingmirror.level.format import (
    Bay,
    Building,
    Footway,
    Lot,
    Park,
    Pavement,
    Piece,
    Ramp,
    Road,
    Spawn,
    Terrain,
    Wall,
    Water,
)
from wingmirror.level.level import Level

__all__ = [
    "Bay",
    "Building",
    "Footway",
    "Level",
    "Lot",
    "Park",
    "Pavement",
    "Piece",
    "Ramp",
    "Road",
    "Spawn",
    "Terrain",
    "Wall",
    "Water",
]
