"""The `Mod`: what a mod's file declares, and its way into the city."""

import re
from cmath import phase, rect
from collections import defaultdict
from collections.abc import Callable, Iterable, MutableMapping
from contextvars import ContextVar
from itertools import count
from math import dist
from typing import Any, TypeVar, overload

from wingmirror.city.rules.modding import actions
from wingmirror.city.rules.vehicles import parking
from wingmirror.engine import DT, CellIndex
from wingmirror.errors import WingmirrorError
from wingmirror.level import Bay, Level
from wingmirror.mods.callbacks import Callback, Callbacks, RefusalError, Timer, check_callback
from wingmirror.mods.city import City, Presence
from wingmirror.mods.commands import Command, declare
from wingmirror.mods.display import Audience
from wingmirror.mods.handles import NO_ROOM, Player, Scope, Vehicle
from wingmirror.mods.names import MODELS, PAINTS, one_of
from wingmirror.mods.routes import Route
from wingmirror.mods.values import Where, angle, number, point

F = TypeVar("F", bound=Callback)

# Past this many vehicles from one mod, the oldest that nobody uses makes way for a new one.
MOST_VEHICLES = 256
# While a mod's file runs, this is the city that it is being loaded for.
loading_for: ContextVar[City | None] = ContextVar("loading_for", default=None)


def _check_wait(seconds: object, timer: str) -> None:
    if callable(seconds):
        raise WingmirrorError(f"mod.{timer} needs its seconds first: write @mod.{timer}(1)")
    number(seconds, "seconds", 0)


class Places:
    """The circles that a mod watches, and which of them each player is in."""

    def __init__(self) -> None:
        self.watched: dict[int, tuple[tuple[float, float], float, Callback, Timer]] = {}
        self.inside: dict[Presence, set[int]] = {}
        self._index, self._keys = CellIndex(), count()

    def add(self, at: tuple[float, float], radius: float, function: Callback) -> Timer:
        for key in [key for key, (*_, timer) in self.watched.items() if timer._cancelled]:
            del self.watched[key]
            self._index.remove(key)
        key, timer = next(self._keys), Timer(lambda _: None)
        self.watched[key] = at, radius, function, timer
        self._index.add(key, *at, radius)
        return timer

    def newly_reached(self, presence: Presence) -> Iterable[Callback]:
        """Yield the function of each circle that a player has entered since the last call."""
        x, y = (presence.character.carrier or presence.character).state[:2]
        near = self._index.touching(x, y, 0.0)
        now = {key for key in near if dist((x, y), self.watched[key][0]) <= self.watched[key][1]}
        before, self.inside[presence] = self.inside.get(presence, set()), now
        for key in sorted(now - before):
            if key in self.watched and not self.watched[key][3]._cancelled:
                yield self.watched[key][2]


class Mod(Audience):
    """A mod. Its file makes one, and gives it functions to call. What it shows, everyone sees."""

    __slots__ = ("_bays", "_callbacks", "_commands", "_handlers", "_places", "_running", "name")

    def __init__(self, name: str) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"[\w-]{1,40}", name)):
            raise WingmirrorError(
                f"a mod cannot be called {name!r:.50}: give up to 40 letters, digits, _ and -"
            )
        super().__init__()
        self.name = name
        self._callbacks, self._places = Callbacks(name), Places()
        self._commands: dict[str, Command] = {}
        self._handlers: defaultdict[str, list[Callback]] = defaultdict(list)
        # The bays that `clear_parking` has emptied.
        self._bays: list[Bay] = []
        self._running: Scope | None = None

    def __repr__(self) -> str:
        return f"<Mod {self.name!r}>"

    @property
    def _scope(self) -> Scope:
        if self._running is None:
            raise WingmirrorError(
                f"the mod {self.name} is not running: do this in a function under @mod.on_start"
            )
        return self._running

    @property
    def _city(self) -> City:
        return (self._running is None and loading_for.get()) or self._scope.city

    def _presences(self) -> Iterable[Presence]:
        return self._city.presences.values()

    # Commands and events

    @overload
    def command(self, name: F, /) -> F: ...

    @overload
    def command(
        self,
        name: str | None = None,
        /,
        help: str | None = None,
        *,
        permission: str | None = None,
        menu: str | None = None,
    ) -> Callable[[F], F]: ...

    def command(
        self,
        name: str | F | None = None,
        /,
        help: str | None = None,
        *,
        permission: str | None = None,
        menu: str | None = None,
    ) -> F | Callable[[F], F]:
        """Decorate a function(player, ...), which "/name ..." in the chat then calls.

        Its help is its docstring, unless one is given. With `menu`, the game's menu offers it too.
        """

        def add(function: F) -> F:
            words = name if isinstance(name, str) else function.__name__
            command = declare(words, function, help, permission, menu)
            if command.name in self._commands:
                raise WingmirrorError(f"the mod has two commands /{command.name}: rename one")
            self._commands[command.name] = command
            return function

        return add if name is None or isinstance(name, str) else add(name)

    def _on(self, event: str, function: F, *parameters: str) -> F:
        check_callback(function, f"@mod.on_{event}", *parameters)
        self._handlers[event].append(function)
        return function

    def on_start(self, function: F) -> F:
        """Call function() when the mod starts, which after a reload is with players present."""
        return self._on("start", function)

    def on_stop(self, function: F) -> F:
        """Call function() before the mod is reloaded or unloaded, or the server stops."""
        return self._on("stop", function)

    def on_reset(self, function: F) -> F:
        """Call function() after a reset of the level, which has removed every vehicle."""
        return self._on("reset", function)

    def on_join(self, function: F) -> F:
        """Call function(player) when a player has joined, and their saved state is back."""
        return self._on("join", function, "player")

    def on_leave(self, function: F) -> F:
        """Call function(player) as a player leaves. What it changes is saved with them."""
        return self._on("leave", function, "player")

    def on_death(self, function: F) -> F:
        """Call function(player, killer) when a player dies. The killer is a player or None."""
        return self._on("death", function, "player", "killer")

    def on_respawn(self, function: F) -> F:
        """Call function(player) when a dead player is back."""
        return self._on("respawn", function, "player")

    def on_enter(self, function: F) -> F:
        """Call function(player, vehicle) when a player gets into a vehicle."""
        return self._on("enter", function, "player", "vehicle")

    def on_exit(self, function: F) -> F:
        """Call function(player, vehicle) when a player is no longer in a vehicle."""
        return self._on("exit", function, "player", "vehicle")

    def on_crash(self, function: F) -> F:
        """Call function(crash) for each impact of any vehicle, the traffic's too."""
        return self._on("crash", function, "crash")

    @overload
    def on_reach(self, at: Where, radius: float = 5.0) -> Callable[[Callback], Timer]: ...

    @overload
    def on_reach(self, at: Where, radius: float, function: Callback) -> Timer: ...

    def on_reach(
        self, at: Where, radius: float = 5.0, function: Callback | None = None
    ) -> Timer | Callable[[Callback], Timer]:
        """Call function(player) each time that a player comes within a radius of a point."""
        centre, radius = point(at), number(radius, "radius", 0.1, 1000)

        def add(function: Callback) -> Timer:
            check_callback(function, "mod.on_reach", "player")
            return self._places.add(centre, radius, function)

        return add if function is None else add(function)

    # Time

    @property
    def time(self) -> float:
        """The seconds of play since the server started."""
        return self._city.world.tick * DT

    @overload
    def after(self, seconds: float, /) -> Callable[[Callback], Timer]: ...

    @overload
    def after(self, seconds: float, function: Callback, /, *arguments: object) -> Timer: ...

    def after(self, seconds: float, /, *call: Any) -> Timer | Callable[[Callback], Timer]:
        """Call function(*arguments) once, after so many seconds."""
        _check_wait(seconds, "after")

        def add(function: Callback, *arguments: object) -> Timer:
            check_callback(function, "mod.after", *["argument"] * len(arguments))
            return self._callbacks.later(seconds, function, *arguments, again=False)

        return add(*call) if call else add

    @overload
    def every(self, seconds: float) -> Callable[[Callback], Timer]: ...

    @overload
    def every(self, seconds: float, function: Callback) -> Timer: ...

    def every(
        self, seconds: float, function: Callback | None = None
    ) -> Timer | Callable[[Callback], Timer]:
        """Call function() every so many seconds. With 0, that is in every tick."""
        _check_wait(seconds, "every")

        def add(function: Callback) -> Timer:
            check_callback(function, "mod.every")
            return self._callbacks.later(seconds, function, again=True)

        return add if function is None else add(function)

    # The city

    @property
    def store(self) -> MutableMapping[str, Any]:
        """The mod's own dict, which is kept in the server's save. It holds what JSON can."""
        return self._city.world.store.table(f"mod.{self.name}", recorded=False)

    @property
    def level(self) -> Level:
        level: Level = self._city.world.level
        return level

    @property
    def players(self) -> list[Player]:
        """The players on the server, in the order that they joined."""
        if self._running is None:
            return []
        return [self._running.player(presence) for presence in self._presences()]

    def spawn_vehicle(
        self,
        model: str,
        near: Where,
        heading: float | None = None,
        *,
        paint: str | None = None,
        lent: bool = False,
    ) -> Vehicle:
        """Park a new vehicle on the nearest free ground.

        One that is `lent` never becomes a player's own car, and goes when the mod stops. Any other
        is towed away once it has been abandoned.
        """
        scope, at = self._scope, point(near)
        model = one_of(model, MODELS, "vehicle")
        heading = angle(getattr(near, "heading", 0.0) if heading is None else heading)
        colour = None if paint is None else PAINTS.index(one_of(paint, PAINTS, "paint"))
        scope.forget_the_gone()
        # Players' own cars do not count, or a dealer would have to close once it had sold so many.
        spawned_cars = [each for each in scope.spawned if not (each.keeper or each.left_by)]
        if len(spawned_cars) >= MOST_VEHICLES:
            oldest = next(filter(parking.is_unclaimed, spawned_cars), None)
            if oldest is None:
                raise RefusalError(f"The mod {self.name} has {MOST_VEHICLES} vehicles in use.")
            scope.city.act(actions.RemoveVehicle(oldest.id))
        action = actions.SpawnVehicle(model, at, heading, colour, bool(lent))  # type: ignore[arg-type]
        if (spawned := scope.city.act(action)) is None:
            raise RefusalError(NO_ROOM)
        vehicle = scope.vehicle(scope.city.world[spawned])
        assert vehicle is not None
        scope.spawned.append(vehicle._entity)
        if lent:
            scope.borrowed[vehicle._entity] = None
        return vehicle

    def find_place(self, near: Where) -> tuple[float, float]:
        """Return the nearest point at which a player could stand: dry, and in no wall or car."""
        place: tuple[float, float] | None = self._scope.city.act(actions.FindPlace(point(near)))
        if place is None:
            raise RefusalError(NO_ROOM)
        return place

    def find_route(self, start: Where, *onward: Where) -> Route | None:
        """Return the shortest way over the lanes past each place in turn, if there is one."""
        if not onward:
            raise WingmirrorError("a route needs a start and an end: give two places or more")
        points = self._city.route_finder.through([point(each) for each in (start, *onward)])
        return Route(points) if points else None

    def find_loop(self, near: Where, length: float) -> Route | None:
        """Return a tour of the lanes that starts near a place, of about so many metres."""
        start, length = complex(*point(near)), number(length, "length", 100, 20_000)
        roads = [complex(*each) for road in self.level.roads for each in road.points] or [start]
        # It heads round a circle that lies towards the middle of the town. Streets make a detour of
        # any circle, which is why that is smaller than the length would suggest.
        inward, routes = phase(sum(roads) / len(roads) - start), []
        for radius in (rect(length / 9, inward + turn) for turn in (0, 1, -1)):
            places = [start + radius - radius * 1j**quarter for quarter in range(5)]
            routes.append(self.find_route(*((each.real, each.imag) for each in places)))
        best = min(filter(None, routes), key=lambda each: abs(each.length - length), default=None)
        return best and best.part(0, min(best.length, 1.25 * length))

    def clear_parking(self, at: Where, radius: float) -> None:
        """Remove the parked vehicles in a circle, but for those that a player here would miss."""
        action = actions.ClearParking(point(at), number(radius, "radius", 0, 200))
        city = self._scope.city
        # Bays that are still waiting from an earlier time must not be refilled meanwhile.
        waiting = [bay for bay in city.empty_bays if dist(bay.at, action.at) < radius]
        for bay in waiting:
            city.empty_bays.remove(bay)
        self._bays += waiting + city.act(action)

    def restore_parking(self) -> None:
        """Refill the bays that `clear_parking` emptied, each as soon as it is free."""
        self._scope.city.empty_bays.extend(self._bays)
        self._bays.clear()
