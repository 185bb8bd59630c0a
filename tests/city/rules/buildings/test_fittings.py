"""A reset keeps the fittings that are as the level made them, and replaces the others."""

import pytest
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.city.game import CITY
from wingmirror.city.rules.buildings.fittings import CameraStatus, Fitting, Lock, Sites
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.engine import World
from wingmirror.level import format as parts

SITE = replace(
    Level.flat(),
    buildings=(parts.Building(((10, -9), (15, -9), (15, 9), (10, 9)), height=5, hollow=True),),
    doors=(parts.Door((10, 0), 0, "key", "depot"),),
    cameras=(parts.Camera((20, 0), site="depot"),),
    containers=(parts.Container((30, 0), site="depot"),),
)
DOOR, CAMERA, BOX = range(3)
CHANGES = {
    "opened": (DOOR, lambda world, door: door.swing(world, to_open=True)),
    "unlocked": (DOOR, lambda world, door: setattr(door, "lock", Lock.NONE)),
    "wrecked": (CAMERA, lambda world, camera: setattr(camera, "status", CameraStatus.WRECKED)),
    "moved": (BOX, lambda world, box: world.teleport(box, (40, 0))),
    "despawned": (BOX, World.despawn),
    "emptied": (BOX, lambda world, box: setattr(box, "stocked_at", 0)),
    "filled": (BOX, lambda world, box: box.bag.add(Stack(Item.KEY, 1))),
}


@pytest.mark.parametrize(("which", "change"), CHANGES.values(), ids=CHANGES)
def test_a_reset_replaces_a_fitting_that_has_changed_and_no_other(which, change):
    world = World(CITY, SITE)
    before = world.every(Fitting)
    states = [each.state for each in before]
    change(world, before[which])
    world.spawn("container", (50, 0))
    for _ in range(2):
        world.reset()
        after = world.every(Fitting)
        assert [n for n, each in enumerate(after) if each is not before[n]] == [which]
        assert [each.state for each in after] == states
        assert world.part(Sites).fittings == {1: after}
        assert world.part(Sites).cameras.touching(20, 0, 1) == {after[CAMERA].id}
