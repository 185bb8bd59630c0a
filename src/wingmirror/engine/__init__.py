"""The engine's public names: all that a game, the city included, is written with.

docs/reference.md describes each of them. Each is imported on first use, because Python runs this
file before any module under it, and `wingmirror --help`, the console and the QUIC process need a
few of those modules without waiting for NumPy, Numba and Rapier to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wingmirror.engine.client.client import Client
    from wingmirror.engine.client.frame import Drawn, Frame
    from wingmirror.engine.client.settings import ClientSettings
    from wingmirror.engine.physics.body import Body
    from wingmirror.engine.physics.geometry import Geometry, Heightfield, Locator, Mesh, block
    from wingmirror.engine.physics.shapes import (
        BODIES,
        EVERYTHING,
        STATIC,
        Box,
        Capsule,
        Cylinder,
        Hull,
        Solid,
    )
    from wingmirror.engine.physics.space import GRAVITY, Hit
    from wingmirror.engine.physics.wheels import Suspension, Wheel, Wheels
    from wingmirror.engine.recording.recorder import Recorder
    from wingmirror.engine.recording.verify import verify_recording
    from wingmirror.engine.runtime.guest import Guest, connect
    from wingmirror.engine.runtime.host import Host, open_server
    from wingmirror.engine.server.admission_hook import Applicant
    from wingmirror.engine.server.settings import ServerSettings
    from wingmirror.engine.sim.compound_fields import reference, vector
    from wingmirror.engine.sim.contacts import Contact
    from wingmirror.engine.sim.entity import Entity, Kind
    from wingmirror.engine.sim.entity_states import Mode
    from wingmirror.engine.sim.fields import choice, flag, press, real, whole
    from wingmirror.engine.sim.game import Game, Levels, System, shares_input
    from wingmirror.engine.sim.ids import MAX_ENTITIES
    from wingmirror.engine.sim.joint_types import Ball, Fixed, Hinge, Motor, Slider, Spring
    from wingmirror.engine.sim.joints import Joint
    from wingmirror.engine.sim.large_fields import records, text
    from wingmirror.engine.sim.prediction_set import reach
    from wingmirror.engine.sim.profiles import Profile
    from wingmirror.engine.sim.sensors import Crossing
    from wingmirror.engine.sim.spatial_hash import CellIndex, close_pairs
    from wingmirror.engine.sim.store import Store, Table
    from wingmirror.engine.sim.time import DT, TICK_RATE
    from wingmirror.engine.sim.world import Effect, World
    from wingmirror.engine.transport.invite_sharing import read_invite, share_invite
    from wingmirror.engine.transport.settings import ListenerSettings
    from wingmirror.errors import WingmirrorError

__all__ = [
    "BODIES",
    "DT",
    "EVERYTHING",
    "GRAVITY",
    "MAX_ENTITIES",
    "STATIC",
    "TICK_RATE",
    "Applicant",
    "Ball",
    "Body",
    "Box",
    "Capsule",
    "CellIndex",
    "Client",
    "ClientSettings",
    "Contact",
    "Crossing",
    "Cylinder",
    "Drawn",
    "Effect",
    "Entity",
    "Fixed",
    "Frame",
    "Game",
    "Geometry",
    "Guest",
    "Heightfield",
    "Hinge",
    "Hit",
    "Host",
    "Hull",
    "Joint",
    "Kind",
    "Levels",
    "ListenerSettings",
    "Locator",
    "Mesh",
    "Mode",
    "Motor",
    "Profile",
    "Recorder",
    "ServerSettings",
    "Slider",
    "Solid",
    "Spring",
    "Store",
    "Suspension",
    "System",
    "Table",
    "Wheel",
    "Wheels",
    "WingmirrorError",
    "World",
    "block",
    "choice",
    "close_pairs",
    "connect",
    "flag",
    "open_server",
    "press",
    "reach",
    "read_invite",
    "real",
    "records",
    "reference",
    "share_invite",
    "shares_input",
    "text",
    "vector",
    "verify_recording",
    "whole",
]

# The imports above, in a form that can be followed at run time. A test checks that they agree.
_NAMES_BY_MODULE = {
    "wingmirror.engine.client.client": ("Client",),
    "wingmirror.engine.client.frame": ("Drawn", "Frame"),
    "wingmirror.engine.client.settings": ("ClientSettings",),
    "wingmirror.engine.physics.body": ("Body",),
    "wingmirror.engine.physics.geometry": ("Geometry", "Heightfield", "Mesh", "Locator", "block"),
    "wingmirror.engine.physics.shapes": (
        "BODIES",
        "EVERYTHING",
        "STATIC",
        "Box",
        "Capsule",
        "Cylinder",
        "Hull",
        "Solid",
    ),
    "wingmirror.engine.physics.space": ("GRAVITY", "Hit"),
    "wingmirror.engine.physics.wheels": ("Suspension", "Wheel", "Wheels"),
    "wingmirror.engine.recording.recorder": ("Recorder",),
    "wingmirror.engine.recording.verify": ("verify_recording",),
    "wingmirror.engine.runtime.guest": ("Guest", "connect"),
    "wingmirror.engine.runtime.host": ("Host", "open_server"),
    "wingmirror.engine.server.admission_hook": ("Applicant",),
    "wingmirror.engine.server.settings": ("ServerSettings",),
    "wingmirror.engine.sim.compound_fields": ("reference", "vector"),
    "wingmirror.engine.sim.contacts": ("Contact",),
    "wingmirror.engine.sim.entity": ("Entity", "Kind"),
    "wingmirror.engine.sim.entity_states": ("Mode",),
    "wingmirror.engine.sim.fields": ("choice", "flag", "press", "real", "whole"),
    "wingmirror.engine.sim.game": ("Game", "Levels", "System", "shares_input"),
    "wingmirror.engine.sim.ids": ("MAX_ENTITIES",),
    "wingmirror.engine.sim.joint_types": ("Ball", "Fixed", "Hinge", "Motor", "Slider", "Spring"),
    "wingmirror.engine.sim.joints": ("Joint",),
    "wingmirror.engine.sim.large_fields": ("records", "text"),
    "wingmirror.engine.sim.prediction_set": ("reach",),
    "wingmirror.engine.sim.profiles": ("Profile",),
    "wingmirror.engine.sim.sensors": ("Crossing",),
    "wingmirror.engine.sim.spatial_hash": ("CellIndex", "close_pairs"),
    "wingmirror.engine.sim.store": ("Store", "Table"),
    "wingmirror.engine.sim.time": ("DT", "TICK_RATE"),
    "wingmirror.engine.sim.world": ("Effect", "World"),
    "wingmirror.engine.transport.invite_sharing": ("read_invite", "share_invite"),
    "wingmirror.engine.transport.settings": ("ListenerSettings",),
    "wingmirror.errors": ("WingmirrorError",),
}

# Type checkers must not see this, or they would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                value = globals()[name] = getattr(import_module(module), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
