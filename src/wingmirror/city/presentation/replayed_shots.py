"""Works out the shots and blasts of a recording, which holds only the effects that they raised."""

from collections.abc import Iterable

import numpy as np

from wingmirror.city.rules.collision import TARGETS
from wingmirror.city.rules.combat.weapon_effects import WeaponEffect
from wingmirror.city.rules.combat.weapons import WEAPONS, direction_of, muzzle, point_along
from wingmirror.engine import Effect, Frame, World
from wingmirror.engine.physics import rays


def weapon_effects_of(effects: Iterable[Effect], frame: Frame, world: World) -> list[WeaponEffect]:
    """Rebuild the shots and blasts of recorded effects. A live client gets them from its twins."""
    weapon_effects = []
    for name, entity, _ in effects:
        if name == "blast" and entity in frame:
            weapon_effects.append(
                WeaponEffect(name, frame[entity].position, frame[entity].position)
            )
        elif name in ("shot", "launch") and entity in frame:
            weapon_effects.append(_shot(name, entity, frame, world))
    return weapon_effects


def _shot(name: str, shooter: int, frame: Frame, world: World) -> WeaponEffect:
    row = np.searchsorted(frame.ids, shooter)
    direction = direction_of(frame.field("aim_yaw")[row], frame.field("aim_pitch")[row])
    start = muzzle(frame[shooter].position)
    if name == "launch":
        return WeaponEffect(name, start, start, shooter)
    reach, struck = world.static_distance(start, direction, WEAPONS.gun_range), None
    kinds = world.game.kinds
    widest = max(kind.solid.radius for kind in kinds)
    near = rays.passes_near(frame.poses[:, :3], start, direction, reach, widest)
    for index in np.arange(len(frame))[near].tolist():
        solid = kinds[frame.kinds[index]].solid
        if index != row and frame.carriers[index] < 0 and solid.layer & TARGETS:
            found = rays.cross(solid, frame.poses[index].tolist(), start, direction)
            if found is not None and found[0] < reach:
                reach, struck = found[0], int(frame.ids[index])
    return WeaponEffect(name, start, point_along(start, direction, reach), shooter, struck)
