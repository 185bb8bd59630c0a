"""Levels from OpenStreetMap data."""

from wingmirror.level.osm.bounds import Bounds
from wingmirror.level.osm.importer import import_map
from wingmirror.level.osm.summary import Summary

__all__ = ["Bounds", "Summary", "import_map"]
