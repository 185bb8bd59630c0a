"""The runner of a server's mods: it loads them, tells them what happens, and sends what they show.

It works once a tick, after the world has been stepped, so a mod never sees half a tick.
"""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import dist
from pathlib import Path

from wingmirror.chat import CHAT, printable
from wingmirror.city.rules.modding import screen
from wingmirror.city.rules.modding.actions import OpenInbox
from wingmirror.city.rules.modding.inbox import Inbox, Pick
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle
from wingmirror.city.rules.vehicles.handling import HANDLING
from wingmirror.engine import DT, Entity, Game, World
from wingmirror.engine.server.commands import Command as LoggedCommand
from wingmirror.engine.server.commands import Join, Leave, Reset, Resume
from wingmirror.engine.server.server import Server
from wingmirror.engine.server.session import Session
from wingmirror.errors import WingmirrorError
from wingmirror.mods import display
from wingmirror.mods.callbacks import Callback, log
from wingmirror.mods.city import ADMIN, City, Presence
from wingmirror.mods.commands import Command, words_of
from wingmirror.mods.handles import Crash, Scope
from wingmirror.mods.loading import SHIPPED, mod_file, run_file
from wingmirror.mods.mod import Mod

ModSource = Mod | str | os.PathLike[str]

# Things that have had their time are hidden, and markers follow, every so many ticks.
_EXPIRY_TICKS, _FOLLOW_TICKS = 6, 30
# A change of velocity (m/s) in one tick that is more than brakes or a bend can make.
_JOLT = 0.25
_IN_A_SEAT = (Stance.BOARDING, Stance.SEATED)


def takes_mods(game: Game) -> bool:
    """Return whether a game is the city, or is made from it."""
    return OpenInbox in game.actions


def check_takes_mods(game: Game) -> None:
    if not takes_mods(game):
        raise WingmirrorError(f"Mods are for the city, not for {game.name}. Leave them out.")


@dataclass(slots=True)
class ModEntry:
    """One of a server's mods. With no `mod`, it has failed to load or has been unloaded."""

    name: str
    path: Path | None
    mod: Mod | None = None
    has_failed: bool = False

    @property
    def state(self) -> str:
        return "running" if self.mod else "failed" if self.has_failed else "stopped"

    @property
    def faults(self) -> int:
        return 0 if self.mod is None else self.mod._callbacks.faults


class ModRunner:
    """A server's mods. `runner[name]` is a running `Mod`."""

    def __init__(
        self,
        server: Server,
        sources: Iterable[ModSource],
        *,
        admins: Iterable[str] = (),
        contain_faults: bool = True,
    ) -> None:
        """Load the mods, which start in the next tick.

        `admins` are the ids of players who have every permission. Without `contain_faults`, what a
        mod raises is passed on.
        """
        check_takes_mods(server.world.game)
        if isinstance(sources, Mod | str | os.PathLike):
            raise WingmirrorError("mods must be a list: write mods=[...]")
        self.city, self.entries = City(server), list[ModEntry]()
        self.city.admins.update(admins)
        self.contain_faults = contain_faults
        self._mods: list[Mod] = []
        self._commands: dict[str, tuple[Mod, Command]] = {}
        self._shortcuts: list[tuple[Command, screen.ShowShortcut]] = []
        self._inbox = server.world.fixture(Inbox)
        self._has_started, self._roster_changed, self._was_reset = False, True, False
        for source in [each if isinstance(each, Mod) else mod_file(each) for each in sources]:
            self._add(source)
        server.executor.observers.append(self._observe)
        server.after_step.append(self._tick)
        # This goes first, so that a save has what the mods do as a player leaves.
        server.roster.before_leave.insert(0, self._before_leave)
        server.after_stop.insert(0, self._stop_all)

    def __getitem__(self, name: str) -> Mod:
        if (mod := self._entry(name).mod) is None:
            raise WingmirrorError(f"The mod {name} is not running. Reload it.")
        return mod

    # Loading, starting and stopping

    def reload(self, name: str) -> None:
        """Run a mod's file again. If that fails, the mod that was running goes on."""
        entry = self._entry(name)
        if entry.path is None:
            raise WingmirrorError(f"The mod {name} has no file to reload. Give it by its path.")
        try:
            mod = run_file(entry.path, self.city)
            self._check_name(mod.name, entry)
        except (Exception, SystemExit) as fault:
            self._log_failure(entry.path, fault)
            outcome = "It is still not running." if entry.mod is None else "The old one runs on."
            raise WingmirrorError(
                f"{entry.path} failed: {type(fault).__name__}: {fault!s:.200}. {outcome} "
                "The log has the traceback."
            ) from fault
        self.unload(name)
        entry.name, entry.mod, entry.has_failed = mod.name, mod, False
        if self._has_started:
            self._start(mod)
        log.info(
            "The mod %s was reloaded", mod.name, extra={"event": "mod_loaded", "mod": mod.name}
        )

    def unload(self, name: str) -> None:
        """Stop a mod, and undo what it has left in the city. `reload` starts it again."""
        entry = self._entry(name)
        mod, entry.mod = entry.mod, None
        if mod is not None and mod in self._mods:
            self._stop(mod)

    def _entry(self, name: str) -> ModEntry:
        for entry in reversed(self.entries):
            if name == entry.name or (entry.path and name == entry.path.name):
                return entry
        names = ", ".join(entry.name for entry in self.entries) or "none"
        raise WingmirrorError(f"There is no mod {name!r:.40}. This server has: {names}.")

    def _add(self, source: Mod | Path) -> None:
        path = source if isinstance(source, Path) else None
        if path is not None and any(entry.path == path for entry in self.entries):
            return
        entry = ModEntry(source.stem if isinstance(source, Path) else source.name, path)
        try:
            mod = run_file(source, self.city) if isinstance(source, Path) else source
            if mod._running is not None:
                raise WingmirrorError(
                    f"the mod {mod.name} is in use: give its file, to run it anew"
                )
            # A mod takes the place of a shipped one of its name, so a copy can be changed.
            shipped = mod_file(mod.name) if mod.name in SHIPPED else None
            self.entries = [each for each in self.entries if not shipped or each.path != shipped]
            self._check_name(mod.name, entry)
            entry.name, entry.mod = mod.name, mod
        except (Exception, SystemExit) as fault:
            if not self.contain_faults:
                raise
            self._log_failure(path, fault)
            entry.has_failed = True
        self.entries.append(entry)

    def _check_name(self, name: str, own: ModEntry) -> None:
        if any(each is not own and each.mod and each.name == name for each in self.entries):
            raise WingmirrorError(
                f"another mod is called {name}: rename one, as they share a store"
            )

    def _log_failure(self, path: Path | None, fault: BaseException) -> None:
        extra = {"event": "mod_failed", "path": str(path)}
        log.error("The mod %s failed to load", path, exc_info=fault, extra=extra)

    def _start(self, mod: Mod) -> None:
        mod._running = Scope(self.city, mod.name)
        mod._callbacks.contain_faults = self.contain_faults
        mod._callbacks.start(self.city.world.tick)
        self._list_mods()
        self._raise(mod, "start")

    def _stop(self, mod: Mod) -> None:
        self._raise(mod, "stop")
        mod._callbacks.cancel_all()
        mod.restore_parking()
        mod._scope.undo()
        mod._running = None
        self._list_mods()

    def _stop_all(self) -> None:
        for entry in self.entries:
            if entry.mod is not None:
                self.unload(entry.name)

    def _list_mods(self) -> None:
        """Note which mods run, and their commands. Of two with one name, the later mod's counts."""
        self._mods = [each.mod for each in self.entries if each.mod and each.mod._running]
        self._commands = {n: (mod, each) for mod in self._mods for n, each in mod._commands.items()}
        self._shortcuts = [
            (each, screen.ShowShortcut(next(self.city.slots), label, f"/{each.name}"))
            for _, each in self._commands.values()
            if each.menu is not None and (label := display.clipped(each.menu, 40, 120))
        ]
        self._refresh_screens()

    def _refresh_screens(self) -> None:
        for presence in self.city.presences.values():
            presence.is_stale = True

    # Permissions

    def grant(self, player_id: str, permission: str) -> None:
        """Give a permission to a player, who need not be here. It is kept in the save."""
        if not re.fullmatch(r"[\w.-]{1,40}", permission):
            raise WingmirrorError(f"{permission!r:.50} cannot be a permission: give one word")
        held = self.city.permissions.get(player_id, [])
        self.city.permissions[player_id] = sorted({*held, permission})
        self._refresh_screens()

    def revoke(self, player_id: str, permission: str) -> None:
        if permission not in (held := self.city.permissions.get(player_id, [])):
            raise WingmirrorError(f"{player_id} does not have the permission {permission!r:.50}.")
        held.remove(permission)
        if not held:
            del self.city.permissions[player_id]
        self._refresh_screens()

    # One tick

    def _tick(self) -> None:
        city, tick = self.city, self.city.world.tick
        if not self._has_started:
            self._has_started = True
            city.act(OpenInbox())
            for mod in [entry.mod for entry in self.entries if entry.mod]:
                self._start(mod)
        for mod in self._mods:
            mod._callbacks.advance(tick)
        if self._roster_changed:
            self._follow_roster()
        self._report_crashes()
        self._report_players()
        while self._inbox.waiting:
            self._answer(*self._inbox.waiting.popleft())
        for mod in self._mods:
            mod._callbacks.run_timers()
        if tick % _EXPIRY_TICKS == 0:
            for audience in self._audiences():
                audience._update(tick, follow=tick % _FOLLOW_TICKS == 0)
            if city.empty_bays:
                city.refill_bays()
        for presence in [each for each in city.presences.values() if each.is_stale]:
            if display.is_due(city, presence):
                display.send_changes(city, presence, self._screen_of(presence))
        city.world.lap("mods")

    def _raise(self, mod: Mod, event: str, *arguments: object) -> None:
        for function in tuple(mod._handlers.get(event, ())):
            mod._callbacks.call(function, *arguments)

    def _raise_for(self, event: str, presence: Presence) -> None:
        for mod in self._mods:
            self._raise(mod, event, mod._scope.player(presence))

    def _audiences(self) -> Iterator[display.Audience]:
        for mod in self._mods:
            yield from [each for each in (mod, *mod._scope.players.values()) if each._shown]

    def _screen_of(self, presence: Presence) -> display.Slots:
        slots: display.Slots = {
            event.slot: (event,)
            for command, event in self._shortcuts
            if self._may_use(presence, command)
        }
        for mod in self._mods:
            for shown in (mod._shown | mod._scope.player(presence)._shown).values():
                slots[shown.slot] = shown.events
        return slots

    # Who is here

    def _observe(self, command: LoggedCommand) -> None:
        if isinstance(command, Join | Leave | Resume | Reset):
            self._roster_changed = True
            self._was_reset |= isinstance(command, Reset)
        if isinstance(command, Resume):
            # The client may be a new one, or may have missed events.
            character = self.city.world.get(command.character)
            if presence := self.city.presence_of(character):
                presence.sent, presence.is_stale = None, True

    def _follow_roster(self) -> None:
        """Notice who has joined, and who has a new character or a new connection."""
        city, was_reset = self.city, self._was_reset
        self._roster_changed = self._was_reset = False
        sessions = {
            each.name: (each, character)
            for each in city.server.sessions
            if isinstance(character := city.world.players.get(each.character), Citizen)
        }
        gone = []
        for name, presence in city.presences.items():
            session, character = sessions.get(name, (None, None))
            if (
                session is None
                or character is None
                or session.player_id != presence.session.player_id
            ):
                gone.append(presence)
            elif character is not presence.character or session is not presence.session:
                presence.session, presence.character = session, character
                presence.sent, presence.is_stale = None, True
                for scope in [m._scope for m in self._mods if presence in m._scope.protected]:
                    scope.player(presence).protected = True
        for presence in gone:
            self._leave(presence)
        if was_reset:
            city.empty_bays.clear()
            for mod in self._mods:
                mod._bays.clear()
                self._raise(mod, "reset")
        for name, (session, character) in sessions.items():
            if name not in city.presences:
                presence = city.presences[name] = Presence(session, character)
                self._raise_for("join", presence)

    def _before_leave(self, session: Session) -> None:
        if (presence := self.city.presences.get(session.name)) is not None:
            # A reset since the last tick has given the player another character.
            if isinstance(character := self.city.world.get(session.character), Citizen):
                presence.character = character
            self._leave(presence)

    def _leave(self, presence: Presence) -> None:
        # The player is already out of `mod.players`, so that a mod does not pick them for anything.
        del self.city.presences[presence.session.name]
        self._raise_for("leave", presence)
        presence.is_here = False
        for mod in self._mods:
            mod._scope.players.pop(presence, None)
            mod._scope.protected.pop(presence, None)
            mod._places.inside.pop(presence, None)

    # What has happened

    def _report_players(self) -> None:
        watching = [mod for mod in self._mods if mod._places.watched]
        for presence in tuple(self.city.presences.values()):
            character = presence.character
            stance, carrier = character.stance, character.carrier
            if carrier is not presence.vehicle or (carrier and stance not in _IN_A_SEAT):
                self._report_vehicle(presence, carrier if stance in _IN_A_SEAT else None)
            if (stance is Stance.DEAD) is not presence.is_dead:
                self._report_life(presence)
            for mod in watching:
                for function in mod._places.newly_reached(presence):
                    mod._callbacks.call(function, mod._scope.player(presence))

    def _report_vehicle(self, presence: Presence, now: Entity | None) -> None:
        before, presence.vehicle = presence.vehicle, now
        for event, entity in (("exit", before), ("enter", now)) if now is not before else ():
            for mod in self._mods:
                if vehicle := mod._scope.vehicle(entity):
                    self._raise(mod, event, mod._scope.player(presence), vehicle)

    def _report_life(self, presence: Presence) -> None:
        presence.is_dead = not presence.is_dead
        if not presence.is_dead:
            self._raise_for("respawn", presence)
            return
        killer = presence.character.killed_by
        for mod in self._mods:
            scope = mod._scope
            self._raise(mod, "death", scope.player(presence), scope.player_of(killer))

    def _report_crashes(self) -> None:
        world = self.city.world
        if not (world.effects and (mods := [m for m in self._mods if m._handlers.get("crash")])):
            return
        crashes = _crashes(world)
        for mod in mods:
            for car, other, speed in crashes:
                if vehicle := mod._scope.vehicle(car):
                    self._raise(mod, "crash", Crash(vehicle, mod._scope.vehicle(other), speed))

    # What players ask

    def _may_use(self, presence: Presence, command: Command) -> bool:
        return command.permission is None or self.city.has_permission(presence, command.permission)

    def _answer(self, character: Entity, request: str | Pick) -> None:
        if not self.city.exists(character) or not (presence := self.city.presence_of(character)):
            return
        if isinstance(request, Pick):
            self._pick(presence, request)
        elif not presence.commands.take(self.city.world.tick * DT):
            if not presence.lines:
                _tell(presence, "That is too many commands: wait a moment.")
        else:
            self._command(presence, words_of(printable(request[1 : CHAT.most_characters])))

    def _pick(self, presence: Presence, pick: Pick) -> None:
        """Take a choice from a menu that is open. Any other is ignored."""
        for mod in self._mods:
            player = mod._scope.player(presence)
            if (menu := player._shown.get("menu")) is not None and menu.slot == pick.slot:
                player.hide("menu")
                if function := dict[int | None, Callback | None](enumerate(menu.options)).get(
                    pick.option
                ):
                    mod._callbacks.call(function, player, reply=player.tell)

    def _command(self, presence: Presence, words: list[str]) -> None:
        lower = [word.lower() for word in words]
        for length in range(len(words), 0, -1):
            if found := self._commands.get(" ".join(lower[:length])):
                self._run(presence, *found, words[length:])
                return
        if lower[:1] == ["reload"] and self.city.has_permission(presence, ADMIN):
            # The host of `wingmirror play` has no console.
            try:
                self.reload(name := " ".join(words[1:]))
                _tell(presence, f"Reloaded {name}.")
            except WingmirrorError as error:
                _tell(presence, str(error))
        else:
            self._help(presence, " ".join(lower[1:] if lower[:1] == ["help"] else lower))

    def _run(self, presence: Presence, mod: Mod, command: Command, words: list[str]) -> None:
        if not self._may_use(presence, command):
            _tell(presence, f"/{command.name} needs the permission '{command.permission}'.")
            return
        player = mod._scope.player(presence)
        mod._callbacks.call(
            lambda: command.function(player, *command.arguments(words, mod.players)),
            reply=player.tell,
        )

    def _help(self, presence: Presence, topic: str) -> None:
        """Describe the commands that start with some words, or else list all their first words."""
        usable = [each for _, each in self._commands.values() if self._may_use(presence, each)]
        topic, first_words = topic.lstrip("/"), sorted({each.name.split()[0] for each in usable})
        for each in (found := [c for c in usable if f"{c.name} ".startswith(f"{topic} ")]):
            _tell(presence, f"{each.usage}  {each.help}")
        if topic and not found:
            close = difflib.get_close_matches(topic.split()[0], first_words, 1)
            hint = f"Try /help {close[0]}" if close else "/help lists them."
            _tell(presence, f"There is no command /{topic[:40]}. {hint}")
        elif not found:
            listed = " ".join(f"/{word}" for word in first_words)
            _tell(
                presence, f"Commands: {listed}. /help NAME says more." if listed else "No commands."
            )


def _tell(presence: Presence, text: str) -> None:
    presence.lines.extend(display.lines_of(text))
    presence.is_stale = True


def _crashes(world: World) -> list[tuple[CityVehicle, CityVehicle | None, float]]:
    """Return each vehicle that crashed in this tick, the one that it met, and how hard.

    That is the nearest which could be touching it, and was jolted too.
    """
    crashed = [
        (car, strength * HANDLING.crash_full)
        for name, number, strength in world.effects
        if name == "crash" and isinstance(car := world.get(number), CityVehicle)
    ]
    # A heavy vehicle that a light one hits has no crash of its own, so all are looked at.
    awake = world.awake(CityVehicle) if crashed else ()
    jolted = [each for each in awake if dist(each.state[7:10], each.velocity_before) > _JOLT]
    crashes = []
    for car, speed in crashed:
        gaps = {each: dist(each.position, car.position) for each in jolted if each is not car}
        near = [
            each for each in gaps if gaps[each] < each.spec.solid.radius + car.spec.solid.radius
        ]
        crashes.append((car, min(near, key=gaps.__getitem__, default=None), speed))
    return crashes
