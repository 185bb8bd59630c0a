"""The engine's public names: all that a game, the city included, is written with.

docs/reference.md describes each of them.
"""

from wingmirror.client.client import Client
from wingmirror.client.frame import Drawn, Frame
from wingmirror.errors import WingmirrorError
from wingmirror.live.guest import Guest, connect
from wingmirror.live.host import Host
from wingmirror.live.opening import open_server
from wingmirror.net.settings import ListenerSettings
from wingmirror.physics.body import Body
from wingmirror.physics.geometry import Geometry, Heightfield, Mesh, block
from wingmirror.physics.shapes import BODIES, EVERYTHING, STATIC, Box, Capsule, Solid
from wingmirror.physics.space import GRAVITY, Hit
from wingmirror.physics.wheels import Suspension, Wheel, Wheels
from wingmirror.server.settings import ServerSettings
from wingmirror.world.cells import CellIndex
from wingmirror.world.entity import Entity, Mode
from wingmirror.world.fields import choice, flag, press, real, whole
from wingmirror.world.game import Game, Levels, System
from wingmirror.world.ids import MAX_ENTITIES
from wingmirror.world.kind import Kind
from wingmirror.world.time import DT, TICK_RATE
from wingmirror.world.world import Effect, World

__all__ = [
    "BODIES",
    "DT",
    "EVERYTHING",
    "GRAVITY",
    "MAX_ENTITIES",
    "STATIC",
    "TICK_RATE",
    "Body",
    "Box",
    "Capsule",
    "CellIndex",
    "Client",
    "Drawn",
    "Effect",
    "Entity",
    "Frame",
    "Game",
    "Geometry",
    "Guest",
    "Heightfield",
    "Hit",
    "Host",
    "Kind",
    "Levels",
    "ListenerSettings",
    "Mesh",
    "Mode",
    "ServerSettings",
    "Solid",
    "Suspension",
    "System",
    "Wheel",
    "Wheels",
    "WingmirrorError",
    "World",
    "block",
    "choice",
    "connect",
    "flag",
    "open_server",
    "press",
    "real",
    "whole",
]
