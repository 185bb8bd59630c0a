"""Players and vehicles as a mod sees them. Reading one looks at the world; changing one acts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import dist
from types import MappingProxyType
from weakref import WeakValueDictionary

from wingmirror.city.rules.items.bags import LARGEST_STACK, Item
from wingmirror.city.rules.modding import actions, screen
from wingmirror.city.rules.people.person import FULL_HEALTH, Stance
from wingmirror.city.rules.vehicles import locks, parking
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.engine import Entity
from wingmirror.errors import WingmirrorError
from wingmirror.level.format import MAX_LINE_POINTS, Point
from wingmirror.mods.callbacks import Callback, RefusalError, check_callback
from wingmirror.mods.city import City, Presence
from wingmirror.mods.display import Audience, clipped
from wingmirror.mods.names import ITEMS, PAINTS, one_of
from wingmirror.mods.routes import Route, simplified
from wingmirror.mods.values import Where, angle, number, point
from wingmirror.vectors import heading_of

NO_ROOM = "There is no room for that here."


def _health(value: object) -> int:
    return round(min(max(number(value, "health"), 0), FULL_HEALTH))


class Scope:
    """What one mod has of the city: its own players and vehicles, and what to undo at its end."""

    def __init__(self, city: City, name: str) -> None:
        self.city, self.name = city, name
        self.players: dict[Presence, Player] = {}
        self._vehicles: WeakValueDictionary[Entity, Vehicle] = WeakValueDictionary()
        # The vehicles that it has spawned, oldest first; those that go when it stops; and the
        # vehicles and characters that it holds or protects.
        self.spawned: list[CityVehicle] = []
        self.borrowed: dict[CityVehicle, None] = {}
        self.held: dict[CityVehicle, None] = {}
        self.protected: dict[Presence, None] = {}

    def player(self, presence: Presence) -> "Player":
        if presence not in self.players:
            self.players[presence] = Player(self, presence)
        return self.players[presence]

    def player_of(self, character: Entity | None) -> "Player | None":
        presence = self.city.presence_of(character)
        return None if presence is None else self.player(presence)

    def vehicle(self, entity: Entity | None) -> "Vehicle | None":
        if not isinstance(entity, CityVehicle):
            return None
        vehicle = self._vehicles.get(entity)
        if vehicle is None or (self.city.exists(entity) and not vehicle.exists):
            vehicle = self._vehicles[entity] = Vehicle(self, entity)
        return vehicle

    def forget_the_gone(self) -> None:
        exists = self.city.exists
        self.spawned = list(filter(exists, self.spawned))
        self.borrowed = dict.fromkeys(filter(exists, self.borrowed))
        self.held = dict.fromkeys(filter(exists, self.held))

    def undo(self) -> None:
        """Leave no player protected or busy, and no vehicle held or lent, by a mod that is gone."""
        for presence, player in self.players.items():
            if presence in self.protected:
                player.protected = False
            if presence.activity and presence.activity[0] == self.name:
                presence.activity = None
        for entity in list(self.held):
            Vehicle(self, entity).held = False
        for entity in self.borrowed:
            if entity.is_lent or not (
                entity.keeper or entity.left_by or any(r.is_player for r in entity.riders.values())
            ):
                Vehicle(self, entity).remove()


@dataclass(frozen=True, slots=True)
class Whereabouts:
    """Where a player was, and what they were driving. `Player.return_to` takes it."""

    position: Point
    heading: float
    vehicle: "Vehicle | None"


class Player(Audience):
    """A player, from joining to leaving. After that, what is done to them has no effect."""

    __slots__ = ("_presence", "_scope")

    def __init__(self, scope: Scope, presence: Presence) -> None:
        super().__init__()
        self._scope, self._presence = scope, presence

    def __repr__(self) -> str:
        return f"<Player {self.name!r}>"

    def __str__(self) -> str:
        return self.name

    @property
    def _city(self) -> City:
        return self._scope.city

    def _presences(self) -> Iterable[Presence]:
        return (self._presence,)

    def _body(self) -> Entity | None:
        character = self._presence.character
        return (character.carrier or character) if self.is_here else None

    def _act(self, action: type, *arguments: object, **keywords: object) -> object:
        if not self.is_here:
            return None
        return self._city.act(action(self._presence.character.id, *arguments, **keywords))

    # Who they are

    @property
    def id(self) -> str:
        """The player's lasting id. Keep what you store under this, since a name can change."""
        return self._presence.session.player_id

    @property
    def name(self) -> str:
        return self._presence.session.name

    @property
    def is_here(self) -> bool:
        """Whether the player is still on the server."""
        return self._presence.is_here and self._city.exists(self._presence.character)

    @property
    def team(self) -> str | None:
        profile = self._city.world.player_of(self._presence.character) if self.is_here else None
        return None if profile is None else profile.team

    @team.setter
    def team(self, team: str | None) -> None:
        if not (team is None or isinstance(team, str)):
            raise WingmirrorError(f"a team cannot be {team!r:.40}: give its name, or None")
        if team != self.team:
            self._act(actions.JoinTeam, team)

    @property
    def activity(self) -> str | None:
        """What the player is busy with, such as "a race". All mods see it, and so keep apart."""
        return self._presence.activity and self._presence.activity[1]

    @activity.setter
    def activity(self, activity: str | None) -> None:
        mod, (owner, other) = self._scope.name, self._presence.activity or (None, None)
        if owner in (None, mod):
            self._presence.activity = None if activity is None else (mod, str(activity))
        elif activity is not None:
            raise RefusalError(f"{self.name} is busy with {other}.")

    def has_permission(self, permission: str) -> bool:
        return self._city.has_permission(self._presence, permission)

    # What they have

    @property
    def cash(self) -> int:
        """The cash in the player's pockets. Taking more than they have is a refusal."""
        return self._presence.character.bag.count(Item.CASH)

    @cash.setter
    def cash(self, cash: int) -> None:
        wanted, held = min(round(number(cash, "cash")), LARGEST_STACK), self.cash
        if wanted < 0:
            raise RefusalError(f"That costs ${held - wanted:,}, and you have ${held:,}.")
        if wanted != held:
            self._act(actions.ChangeItems, Item.CASH, wanted - held)

    @property
    def items(self) -> Mapping[str, int]:
        """How many of each item the player has, by name. Change it with `give` and `take`."""
        counts = Counter[str]()
        for stack in self._presence.character.bag.stacks:
            counts[stack.item.name.lower()] += stack.count
        return MappingProxyType(counts)

    def give(self, item: str, count: int = 1) -> None:
        """Put items in the player's pockets. Those that do not fit land at their feet."""
        name, count = one_of(item, ITEMS, "item"), round(number(count, "count", 0, LARGEST_STACK))
        self._act(actions.ChangeItems, ITEMS[name], count)

    def take(self, item: str, count: int = 1) -> bool:
        """Take items if the player has that many, and return whether they had."""
        name, count = one_of(item, ITEMS, "item"), round(number(count, "count", 0))
        if not self.is_here or self.items[name] < count:
            return False
        self._act(actions.ChangeItems, ITEMS[name], -count)
        return True

    @property
    def car(self) -> "Vehicle | None":
        """The player's own car, which is saved with them: the last that they drove."""
        return self._scope.vehicle(locks.car_of(self._city.world, self._presence.character))

    @car.setter
    def car(self, vehicle: "Vehicle") -> None:
        if _checked(vehicle).exists and vehicle != self.car:
            self._act(actions.GiveCar, vehicle._entity.id)

    # How they are

    @property
    def health(self) -> int:
        """From 0 to 100. Setting it to 0 kills the player."""
        return self._presence.character.health

    @health.setter
    def health(self, health: int) -> None:
        self._act(actions.ChangePlayer, health=_health(health))

    @property
    def is_alive(self) -> bool:
        return self._presence.character.stance != Stance.DEAD

    @property
    def protected(self) -> bool:
        """Whether nothing takes the player's health."""
        return self._presence.character.is_protected

    @protected.setter
    def protected(self, protected: bool) -> None:
        self._scope.protected.pop(self._presence, None)
        if protected and self.is_here:
            self._scope.protected[self._presence] = None
        if bool(protected) != self.protected:
            self._act(actions.ChangePlayer, is_protected=bool(protected))

    # Where they are

    @property
    def position(self) -> tuple[float, ...]:
        """The x, y and z of the player, or of the vehicle that they are in."""
        return (self._body() or self._presence.character).position

    @property
    def heading(self) -> float:
        return heading_of((self._body() or self._presence.character).rotation)

    @property
    def speed(self) -> float:
        return (self._body() or self._presence.character).speed

    @property
    def vehicle(self) -> "Vehicle | None":
        """The vehicle that the player is in, as its driver or not."""
        character = self._presence.character
        is_in = self.is_here and character.stance in (Stance.BOARDING, Stance.SEATED)
        return self._scope.vehicle(character.carrier) if is_in else None

    @property
    def whereabouts(self) -> Whereabouts:
        driven = self.vehicle if self._presence.character.seat == 0 else None
        return Whereabouts(point(self), self.heading, driven)

    def distance_to(self, where: Where) -> float:
        """Return the distance to a place, a player or a vehicle, as seen from above."""
        return dist(point(self), point(where))

    def move_to(self, where: Where, heading: float | None = None) -> None:
        """Stand the player on the nearest free ground, on foot. A dead one respawns first."""
        heading = angle(self.heading if heading is None else heading)
        if self._act(actions.MovePlayer, point(where), heading) is False:
            raise RefusalError(NO_ROOM)

    def enter(self, vehicle: "Vehicle") -> None:
        """Put the player at the wheel of a vehicle, wherever it is. Its driver is put out."""
        if _checked(vehicle)._entity.is_trailer:
            raise RefusalError("Nobody can drive a trailer.")
        if vehicle.exists:
            self._act(actions.TakeTheWheel, vehicle._entity.id)

    def return_to(self, whereabouts: Whereabouts) -> None:
        """Put the player back at the wheel that they left if it is free, or where they were."""
        car = whereabouts.vehicle
        is_free = car and car.exists and not (car.is_wreck or 0 in car._entity.riders)
        if car and is_free and car.owner in (None, self) and not car._entity.left_by:
            self.enter(car)
        else:
            self.move_to(whereabouts.position, whereabouts.heading)

    def show_menu(
        self,
        title: object,
        options: Mapping[str, Callback | None],
        text: object = "",
        *,
        seconds: float | None = None,
    ) -> None:
        """Open a menu. Choosing an option closes it, and calls that option's function(player)."""
        if not isinstance(options, Mapping) or not 0 < len(options) <= screen.MOST_ROWS:
            raise WingmirrorError(
                f"a menu's options must be a dict of 1 to {screen.MOST_ROWS} labels, each with a "
                "function or None"
            )
        for function in filter(None, options.values()):
            check_callback(function, "a menu's option", "player")
        # Each menu has a new slot, so that a late choice from an earlier one is not taken for it.
        slot = next(self._city.slots)
        events: list[screen.ScreenEvent] = [
            screen.ShowRow(
                slot, index, tuple(clipped(part, 60, 120) for part in str(label).split("\t", 1))
            )
            for index, label in enumerate(options)
        ]
        events.append(
            screen.ShowMenu(slot, clipped(title, 40, 90), clipped(text, 200, 280), len(events))
        )
        self._show("menu", slot, events, seconds).options = list(options.values())


class Vehicle:
    """A vehicle in the city. Once it has ceased to exist, changing it does nothing."""

    __slots__ = ("__weakref__", "_entity", "_resets", "_scope")

    def __init__(self, scope: Scope, entity: CityVehicle) -> None:
        self._scope, self._entity = scope, entity
        # A parked car may outlast a reset, but to a mod it is then a new one.
        self._resets = scope.city.world.resets

    def __repr__(self) -> str:
        return f"<Vehicle {self.paint} {self.model}>"

    def _body(self) -> Entity | None:
        return self._entity if self.exists else None

    def _act(self, action: type, *arguments: object, **keywords: object) -> object:
        if not self.exists:
            return None
        return self._scope.city.act(action(self._entity.id, *arguments, **keywords))

    @property
    def exists(self) -> bool:
        city = self._scope.city
        return city.exists(self._entity) and self._resets == city.world.resets

    @property
    def model(self) -> str:
        return self._entity.kind

    @property
    def position(self) -> tuple[float, ...]:
        return self._entity.position

    @property
    def heading(self) -> float:
        return heading_of(self._entity.rotation)

    @property
    def speed(self) -> float:
        return self._entity.speed

    @property
    def driver(self) -> Player | None:
        """The player at the wheel, if there is one."""
        return self._scope.player_of(self._entity.riders.get(0))

    @property
    def riders(self) -> list[Player]:
        """The players in it, by seat."""
        riders = (self._scope.player_of(rider) for _, rider in sorted(self._entity.riders.items()))
        return [player for player in riders if player is not None and player.vehicle is self]

    @property
    def owner(self) -> Player | None:
        """The player here whose own car it is."""
        city = self._scope.city
        for presence in city.presences.values():
            if locks.car_of(city.world, presence.character) is self._entity:
                return self._scope.player(presence)
        return None

    @property
    def is_abandoned(self) -> bool:
        """Whether no player, here or away, would miss it or anything in its trunk."""
        return parking.is_unclaimed(self._entity)

    @property
    def is_wreck(self) -> bool:
        """Whether it is wrecked, burning, burnt out or sunk."""
        return self._entity.is_wreck

    @property
    def is_damaged(self) -> bool:
        return self._entity.needs_repair or self.is_wreck

    @property
    def health(self) -> int:
        """From 0 to 100. At 0 it is wrecked, and burns. Any more makes a wreck run again."""
        return self._entity.health

    @health.setter
    def health(self, health: int) -> None:
        self._act(actions.ChangeVehicle, health=_health(health))

    @property
    def paint(self) -> str:
        return PAINTS[self._entity.paint]

    @paint.setter
    def paint(self, paint: str) -> None:
        self._act(actions.ChangeVehicle, paint=PAINTS.index(one_of(paint, PAINTS, "paint")))

    @property
    def locked(self) -> bool:
        return self._entity.locked

    @locked.setter
    def locked(self, locked: bool) -> None:
        self._act(actions.ChangeVehicle, locked=bool(locked))

    @property
    def held(self) -> bool:
        """Whether its brakes are on whatever its driver does, as on a starting grid."""
        return self._entity.held

    @held.setter
    def held(self, held: bool) -> None:
        self._scope.held.pop(self._entity, None)
        if held:
            self._scope.held[self._entity] = None
        self._act(actions.ChangeVehicle, held=bool(held))

    def distance_to(self, where: Where) -> float:
        """Return the distance to a place, a player or a vehicle, as seen from above."""
        return dist(point(self), point(where))

    def repair(self) -> None:
        self.health = FULL_HEALTH

    def move_to(self, where: Where, heading: float | None = None) -> None:
        """Stand it on its wheels on the nearest free ground, with its riders."""
        heading = angle(self.heading if heading is None else heading)
        if self._act(actions.MoveVehicle, point(where), heading) is False:
            raise RefusalError(NO_ROOM)

    def remove(self) -> None:
        """Take it out of the city. Players in it are left standing."""
        self._act(actions.RemoveVehicle)

    def drive(self, route: Route | Iterable[Where], skill: float = 1.0) -> None:
        """Have a bot drive it along a route, and stop at the end. `skill` is from 0.1 to 1."""
        points = simplified(route if isinstance(route, Route) else Route(route), MAX_LINE_POINTS)
        self._give_to_bot(skill, route=tuple(points))

    def ram(self, target: Where | None, skill: float = 1.0) -> None:
        """Have a bot drive it into a player, a vehicle or a place, or with None stop."""
        aim: int | Point | None = None
        if isinstance(target, Player):
            aim = target._presence.character.id if target.is_here else None
        elif isinstance(target, Vehicle):
            aim = target._entity.id if target.exists else None
        elif target is not None:
            aim = point(target)
        self._give_to_bot(skill, target=aim)

    def _give_to_bot(self, skill: float, **orders: object) -> None:
        if self._entity.is_trailer:
            raise RefusalError("Nobody can drive a trailer.")
        self._act(actions.DriveBot, number(skill, "skill", 0.1, 1), **orders)
        self._scope.borrowed[self._entity] = None


def _checked(vehicle: Vehicle) -> Vehicle:
    if not isinstance(vehicle, Vehicle):
        raise WingmirrorError(f"{vehicle!r:.40} is not a vehicle: give one from spawn_vehicle")
    return vehicle


@dataclass(frozen=True, slots=True)
class Crash:
    """One vehicle's side of an impact. When two vehicles meet, each has its own."""

    vehicle: Vehicle
    # The vehicle that it met, or None for a wall, the ground or anything else.
    other: Vehicle | None
    # By how much (m/s) its velocity changed, from 1.5 to 15.
    speed: float
