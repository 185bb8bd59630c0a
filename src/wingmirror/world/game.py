"""What the engine needs to know about a game."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wingmirror.physics.geometry import Geometry
from wingmirror.world.entity import Entity, Kind

if TYPE_CHECKING:
    from wingmirror.world.world import World


@dataclass(frozen=True, slots=True)
class System:
    """One rule, run once a tick. Clients run it too if it is `predicted`."""

    run: Callable[[World], None]
    predicted: bool


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    kinds: tuple[Kind, ...]
    before_physics: tuple[System, ...]
    after_physics: tuple[System, ...]

    # A frozen dataclass of declared fields, neutral by default.
    input: type
    # What a character's input moves at the moment: itself, a vehicle or nothing.
    controlled: Callable[[Entity], Entity | None]
    apply_input: Callable[[World, Entity, Any], None]

    # The engine never looks inside a level.
    geometry: Callable[[Any], Geometry]
    pack_level: Callable[[Any], bytes]
    unpack_level: Callable[[bytes], Any]

    # On the server: fill a new world, and make a player's character, at a place if one is given.
    populate: Callable[[World], None]
    join: Callable[[World, tuple[float, float] | None], int]

    @cached_property
    def kind_numbers(self) -> dict[str, int]:
        return {kind.name: number for number, kind in enumerate(self.kinds)}
