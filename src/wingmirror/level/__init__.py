"""Levels: their format, their solids and lanes, and the city generator."""

from wingmirror.level.level import Level

__all__ = ["Level"]
