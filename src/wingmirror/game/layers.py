"""The city's collision layers."""

from wingmirror.physics.shapes import STATIC

VEHICLES = 2
PEOPLE = 4

# What wheels roll on and feet stand on.
SUPPORT = STATIC | VEHICLES
