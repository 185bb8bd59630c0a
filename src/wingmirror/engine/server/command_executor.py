"""The command executor, which is the one way in which a server changes its world.

The same commands make the same world again, so a recording need only keep a log of them. The
executor also pins each exception in the game's code on the player whom the command was for.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import msgspec

from wingmirror.engine.protocol.inputs import InputCodec, Steps
from wingmirror.engine.server.commands import (
    Act,
    Command,
    HandleRequest,
    Join,
    Leave,
    Load,
    Reset,
    Resume,
    Save,
    Shed,
    StepWorld,
)
from wingmirror.engine.sim.entity import Entity
from wingmirror.engine.sim.world import World
from wingmirror.errors import ProtocolError, WingmirrorError

# In place of a character's id: there is none.
NOBODY = -1


class CommandExecutor:
    def __init__(self, world: World, *, contain_faults: bool = True) -> None:
        """With `contain_faults`, what the game raises over one player is kept in `faults`."""
        self.world = world
        # Each is called with every command, once it has been applied.
        self.observers: list[Callable[[Command], None]] = []
        # What the game raised during the last command, by character.
        self.faults: dict[int, Exception] = {}
        # The character that the last command made, if it was a `Join`.
        self.newcomer = NOBODY
        # The ids that the commands have changed, as `World.step` counts them, until they are taken.
        self.changed: frozenset[int] = frozenset()
        # Whether a command was cut short by an exception, and may have left its work half done.
        self.is_torn = False
        self.contains_faults = contain_faults
        self._actions = {cls.__name__: cls for cls in world.game.actions}
        # What the handler of the last `Act` returned, and what it raised.
        self._outcome: tuple[Any, Exception | None] = (None, None)
        self._to_input = lru_cache(1024)(InputCodec(world.game.input).of_one_tick)
        # The last tick's inputs by character, as they came and as the game takes them.
        self._last_inputs: tuple[dict[int, Steps], dict[int, Any]] = {}, {}

    def apply(self, command: Command) -> None:
        """Apply a command. One that no server would make only raises `ProtocolError`."""
        world = self.world
        if not self._is_possible(command):
            raise ProtocolError(f"a {command.__struct_config__.tag} does not fit the world")
        self.faults, self.newcomer = {}, NOBODY
        was_torn, self.is_torn = self.is_torn, True
        match command:
            case StepWorld():
                self.changed |= world.step(self._decode(command.inputs), command.views, self._blame)
            case Reset():
                world.reset()
            case Load():
                world.store.supply(command.reads)
            case Save():
                try:
                    world.game.save(world)
                except Exception as error:
                    self._blame(NOBODY, error)
            case Shed():
                world.ambient_share = command.share
            case Act():
                self._act(command)
            case _:
                for fault in self._faults_of(command):
                    self._blame(
                        self.newcomer if isinstance(command, Join) else command.character, fault
                    )
        self.is_torn = was_torn
        # What the command read from a save goes into the log ahead of it.
        reads = world.store.take_reads()
        for each in (Load(reads), command) if reads else (command,):
            for observer in self.observers:
                observer(each)

    def _decode(self, inputs: dict[int, Steps]) -> dict[int, Any]:
        """Return a tick's inputs as the game's objects. Most are the very ones of the last tick."""
        steps_before, before = self._last_inputs
        decoded = {
            each: before[each] if steps_before.get(each) is steps else self._to_input(steps)
            for each, steps in inputs.items()
        }
        self._last_inputs = inputs, decoded
        return decoded

    def act(self, action: object) -> Any:
        """Apply one of the game's actions as a command, and return what its handler returns.

        What the handler raises is raised only once the command is in the log, since the handler may
        have changed the world before that.
        """
        name = type(action).__name__
        if self._actions.get(name) is not type(action):
            raise WingmirrorError(
                f"{name} is not among the game's actions: list it in Game(actions=...)"
            )
        try:
            command = Act(name, msgspec.msgpack.encode(action))
            msgspec.msgpack.decode(command.data, type=type(action))
        except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
            raise WingmirrorError(f"this {name} does not match its annotations: {error}") from None
        self.apply(command)
        (result, fault), self._outcome = self._outcome, (None, None)
        if fault is not None:
            raise fault
        return result

    def _act(self, command: Act) -> None:
        cls, tracker = self._actions[command.name], self.world.entities.dirty
        # The handler gets a decoded copy, which is just what it gets when a recording is verified.
        action: object = msgspec.msgpack.decode(command.data, type=cls)
        tracker.author = NOBODY
        try:
            self._outcome = self.world.game.actions[cls](self.world, action), None
        except Exception as fault:
            self._outcome = None, fault
        finally:
            tracker.author = None
            illegal = tracker.undo_illegal_values()
        if illegal and self._outcome[1] is None:
            self._outcome = None, illegal[NOBODY]

    def take_changed(self) -> frozenset[int]:
        """Return the ids that have changed since the last call, in a step or outside one."""
        changed, self.changed = self.changed, frozenset()
        return changed | self.world.entities.dirty.take()

    def _is_possible(self, command: Command) -> bool:
        players = self.world.players.keys()
        match command:
            case StepWorld():
                return command.inputs.keys() <= players and command.views.keys() <= players
            case Leave() if command.character == NOBODY:
                return self.world.entities.profiles.without_character(command.name) is not None
            case Leave() | Resume() | HandleRequest():
                return command.character in players
            case Act():
                return command.name in self._actions
            case Shed():
                return 0 <= command.share <= 1
        return True

    def _blame(self, character: int, fault: Exception) -> None:
        if not self.contains_faults:
            raise fault
        self.faults[character] = fault

    def _faults_of(self, command: Join | Leave | Resume | HandleRequest) -> list[Exception]:
        """Apply one player's command. Return the illegal values that it left and what it raised."""
        tracker, raised = self.world.entities.dirty, []
        tracker.author = NOBODY if isinstance(command, Join) else command.character
        try:
            self._apply_for_one(command)
        except Exception as fault:
            raised.append(fault)
        finally:
            tracker.author = None
            illegal = tracker.undo_illegal_values()
        return raised or list(illegal.values())

    def _apply_for_one(self, command: Join | Leave | Resume | HandleRequest) -> None:
        world, game = self.world, self.world.game
        match command:
            case Join():
                self._join(command)
            case Resume():
                game.resumed(world, world[command.character])
            case HandleRequest():
                request = game.request_registry.decode(command.data)
                game.requests[type(request)](world, world[command.character], request)
            case Leave() if command.character == NOBODY:
                profiles = world.entities.profiles
                profiles.remove(profiles.without_character(command.name))
            case Leave():
                self._leave(world[command.character])

    def _leave(self, character: Entity) -> None:
        world, profiles = self.world, self.world.entities.profiles
        with ExitStack() as afterwards:
            afterwards.callback(profiles.remove, profiles.of(character))
            try:
                world.game.leave(world, character)
            finally:
                if world.get(character.id) is character:
                    world.despawn(character.id)

    def _join(self, join: Join) -> None:
        world = self.world
        number = world.game.join(world, join.name)
        character = world.get(number) if isinstance(number, int) else None
        if character is None or character.is_player or not character.spec.has_body:
            raise WingmirrorError(
                f"the game's join returned {number!r}: return the id of a new entity with a body"
            )
        self.newcomer = number
        world.entities.profiles.give_character(join.name, join.player_id, character)
        world.entities.mark_player(character)
        if join.at is not None:
            world.teleport((character.carrier or character).id, join.at)
        world.game.joined(world, character, join.name)
