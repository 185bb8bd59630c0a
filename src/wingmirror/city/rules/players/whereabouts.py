"""Where all the players are, for the map. Snapshots tell only of those within 200 m.

A client asks, and asks again only once it has been answered, so a poor link is never flooded.
"""

from dataclasses import dataclass
from math import inf

from wingmirror.chat import Absent, RollCall
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.engine import TICK_RATE, Entity, World

# The server answers one player at most this often.
ANSWER_TICKS = TICK_RATE // 2
_PLAYERS_PER_EVENT = 24


@dataclass(frozen=True, slots=True)
class Locate:
    """A request to be told where every player is."""


@dataclass(frozen=True, slots=True)
class Located:
    """An event with part of the answer to `Locate`: characters' ids, each with whole metres."""

    rows: tuple[tuple[int, int, int], ...]
    is_last: bool


def locate(world: World, asker: Entity, _: Locate) -> None:
    if not isinstance(asker, Citizen) or world.tick - asker.located_at < ANSWER_TICKS:
        return
    asker.located_at = world.tick
    seen = (each for each in world.players.values() if world.can_see(asker, each))
    rows = [(each.id, round(each.state[0]), round(each.state[1])) for each in seen]
    for start in range(0, len(rows), _PLAYERS_PER_EVENT):
        end = start + _PLAYERS_PER_EVENT
        world.send(Located(tuple(rows[start:end]), end >= len(rows)), to=asker)


class Whereabouts:
    """A client's `World.part` with each player's last known place, by character id."""

    def __init__(self, _: World) -> None:
        self.places: dict[int, tuple[int, int]] = {}
        # The client's tick at which the latest answer was complete.
        self.told_at = -inf
        self.arriving: dict[int, tuple[int, int]] = {}


def told(world: World, event: object) -> None:
    match event:
        case RollCall():
            world.part(Whereabouts).places.clear()
        case Absent(character):
            world.part(Whereabouts).places.pop(character, None)
        case Located(rows, is_last):
            known = world.part(Whereabouts)
            known.arriving |= {number: (x, y) for number, x, y in rows}
            if is_last:
                known.places, known.arriving, known.told_at = known.arriving, {}, world.tick
