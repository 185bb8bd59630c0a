"""The city's collision layers."""

from wingmirror.engine import STATIC

VEHICLES = 2
PEOPLE = 4
PIECES = 8

# What wheels roll on and feet stand on.
SUPPORT = STATIC | VEHICLES
