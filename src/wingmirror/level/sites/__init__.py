"""Gives any level things to do: buildings to enter, containers to open, and the missions."""

from wingmirror.level.sites.furnishing import furnish

__all__ = ["furnish"]
