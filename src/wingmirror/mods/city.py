"""The city as all of a server's mods share it: its world, and the players who are present."""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from wingmirror.city.rules.modding.actions import RefillBays
from wingmirror.city.rules.modding.screen import ScreenEvent
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.vehicles.autopilot import lanes_of
from wingmirror.engine import Entity
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.session import Session
from wingmirror.level import Bay
from wingmirror.level.lanes.routes import RouteFinder
from wingmirror.token_bucket import TokenBucket

# Whoever has this permission has every other.
ADMIN = "admin"
# A player's chat log may be this many lines behind. Older lines are dropped.
_MOST_WAITING_LINES = 64
# This many bays are refilled at a time, so that no tick is slow.
_BAYS_AT_A_TIME = 4


@dataclass(slots=True, eq=False)
class Presence:
    """One player, from joining to leaving. It outlasts a new character and a new connection."""

    session: Session
    character: Citizen
    is_here: bool = True
    # The name of the mod that has set the player's activity, and that activity.
    activity: tuple[str, str] | None = None
    # What the mods were last told of the player.
    vehicle: Entity | None = None
    is_dead: bool = False
    commands: TokenBucket = field(default_factory=lambda: TokenBucket(per_second=4, burst=12))
    # The lines that wait for the chat log, and the events that made each slot of the screen. With
    # None, the client's screen is unknown and must be emptied first.
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING_LINES))
    sent: dict[int, tuple[ScreenEvent, ...]] | None = None
    is_stale: bool = True
    next_send_tick: int = 0


class City:
    def __init__(self, server: Server) -> None:
        self.server, self.world = server, server.world
        # These are by name, which is unique on a server, in the order of joining.
        self.presences: dict[str, Presence] = {}
        # The ids of the players who have every permission for this run only.
        self.admins: set[str] = set()
        self.permissions = self.world.store.table("mods.permissions", recorded=False)
        self.slots = count()
        # The bays that mods have finished with, which wait for a new vehicle.
        self.empty_bays: deque[Bay] = deque()

    @cached_property
    def route_finder(self) -> RouteFinder:
        return RouteFinder(self.world.fixture(lanes_of))

    def act(self, action: object) -> Any:
        return self.server.act(action)

    def exists(self, entity: Entity) -> bool:
        return self.world.get(entity.id) is entity

    def presence_of(self, character: Entity | None) -> Presence | None:
        """Return the player whose character an entity is, if it is anyone's."""
        return next((each for each in self.presences.values() if each.character is character), None)

    def has_permission(self, presence: Presence, permission: str) -> bool:
        player_id = presence.session.player_id
        granted = self.permissions.get(player_id, ())
        return player_id in self.admins or ADMIN in granted or permission in granted

    def refill_bays(self) -> None:
        """Park vehicles in a few of the empty bays. Those that are blocked go to the back."""
        bays = self.empty_bays
        batch = tuple(bays.popleft() for _ in range(min(len(bays), _BAYS_AT_A_TIME)))
        bays.extend(self.act(RefillBays(batch)))
