"""A game as the engine sees it: its kinds, input, systems, hooks, requests and events."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from wingmirror.engine.physics.geometry import Geometry
from wingmirror.engine.sim.entity import AnyWorld, Entity, Kind
from wingmirror.engine.sim.fields import input_fields
from wingmirror.engine.sim.joints import JOINT_KINDS
from wingmirror.engine.sim.rpc_registry import RpcRegistry
from wingmirror.errors import WingmirrorError

ApplyInput = Callable[[AnyWorld, Any, Any], None]
F = TypeVar("F", bound=ApplyInput)


class Sharing(NamedTuple):
    """The input fields that other clients are told of, and what those clients do with them."""

    fields: tuple[str, ...]
    apply: ApplyInput


def shares_input(*fields: str, apply: ApplyInput | None = None) -> Callable[[F], F]:
    """Decorate a game's `apply_input`, to let clients learn these fields of their rivals' inputs.

    At each tick at which they change, a client calls `apply`, or else the decorated function, for
    that rival. The other fields have their defaults. The declaration goes with the function, so a
    game that replaces it shares nothing until it says so again.
    """
    if not (fields and all(isinstance(name, str) for name in fields)):
        raise WingmirrorError('name the fields to share, as in @shares_input("throttle", "steer")')

    if not (apply is None or callable(apply)):
        raise WingmirrorError(f"apply cannot be {apply!r}: give a function like apply_input")

    def decorate(apply_input: F) -> F:
        vars(apply_input)["sharing"] = Sharing(fields, apply or apply_input)
        return apply_input

    return decorate


@dataclass(frozen=True, slots=True)
class System:
    """A rule that runs once a tick. If it is `predicted`, clients run and resimulate it too."""

    run: Callable[[AnyWorld], None]
    predicted: bool = field(kw_only=True)

    @property
    def name(self) -> str:
        return getattr(self.run, "__name__", type(self.run).__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Levels:
    """The functions of a game's own level format. The engine never looks inside a level."""

    default: Callable[[], Any]
    geometry: Callable[[Any], Geometry]
    # These turn a level into the bytes that each client is sent, and back. Do not trust the bytes.
    pack: Callable[[Any], bytes]
    unpack: Callable[[bytes], Any]
    # This reads the file that `--level` names.
    load: Callable[[Path], Any] | None = None


def _itself_or_its_vehicle(character: Entity) -> Entity | None:
    if character.carrier is None:
        return character
    return character.carrier if character.seat == 0 else None


def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    """All that makes one game. The server and its clients are given the same one."""

    name: str
    kinds: Sequence[Kind]
    # Static geometry that both ends have in their code, or levels that the server sends.
    level: Geometry | Levels
    before_physics: Sequence[System] = ()
    after_physics: Sequence[System] = ()

    # A frozen dataclass of declared fields, and the function that applies one player's input to
    # their character at the start of a tick.
    input: type
    apply_input: ApplyInput
    # What a character's input moves at the moment, which its client then draws as its own.
    controlled: Callable[[Any], Entity | None] = _itself_or_its_vehicle
    # On the server: given the world, a player's character and an entity, whether that player may
    # know of it. It only reads the world. Without it, each player knows of all that is in range.
    visible: Callable[[AnyWorld, Any, Any], bool] | None = None

    # On the server: fill a new world; spawn the character of a player with a name, and return its
    # id; greet that character once it is the player's, and so can own things and be sent events;
    # and see to a character that is about to be despawned because its player has left.
    populate: Callable[[AnyWorld], None] = _nothing
    join: Callable[[AnyWorld, str], int]
    joined: Callable[[AnyWorld, Any, str], None] = _nothing
    leave: Callable[[AnyWorld, Any], None] = _nothing
    # A player has their character back on a new connection, and may have missed events.
    resumed: Callable[[AnyWorld, Any], None] = _nothing
    # Copy what is to last from the entities into `world.store`, before a checkpoint or a reset.
    save: Callable[[AnyWorld], None] = _nothing

    # What clients may ask, each with what the server does about it given the asker's character;
    # and what the server may tell them. All are dataclasses.
    requests: Mapping[type, Callable[[AnyWorld, Any, Any], None]] = field(default_factory=dict)
    events: Sequence[type] = ()
    # What the program that runs the server may do to the world with `Server.act`, each with its
    # handler. They are dataclasses too, and clients know nothing of them.
    actions: Mapping[type, Callable[[AnyWorld, Any], Any]] = field(default_factory=dict)
    # On a client: take note of an event, before reconciling with the snapshot that brought it.
    told: Callable[[AnyWorld, Any], None] = _nothing

    # For the command line: a headless player's input, and a line for the top of the window. Both
    # are given a client's world and its character.
    bot: Callable[[AnyWorld, Any], Any] | None = None
    caption: Callable[[AnyWorld, Any], str] | None = None
    # A `wingmirror.presentation.Presentation`, for our window. The engine never looks inside it.
    presentation: Any = None

    def __post_init__(self) -> None:
        if not self.kinds or not all(isinstance(kind, Kind) for kind in self.kinds):
            raise WingmirrorError("a game's kinds must be a list of one or more Kind(name, ...)")
        names = [kind.name for kind in self.all_kinds]
        if twice := [name for name in names if names.count(name) > 1]:
            raise WingmirrorError(f"two kinds are named {twice[0]!r}: rename one, or list it once")
        for system in (*self.before_physics, *self.after_physics):
            if not isinstance(system, System):
                name = getattr(system, "__name__", repr(system))
                raise WingmirrorError(
                    f"{name} is not a system: write System({name}, predicted=True), or "
                    "predicted=False if only the server is to run it"
                )
        if not isinstance(self.level, Geometry | Levels):
            raise WingmirrorError(
                f"a game's level cannot be a {type(self.level).__name__}: give a Geometry or "
                "Levels, as wingmirror.parts.levels makes from a function that returns a Level"
            )
        if not (self.visible is None or callable(self.visible)):
            raise WingmirrorError(
                f"visible cannot be {self.visible!r:.40}: give a function of the world, a player's "
                "character and an entity, which says whether that player may know of it"
            )
        if not isinstance(self.requests, Mapping):
            raise WingmirrorError("a game's requests must be a dict from each class to its handler")
        if not isinstance(self.actions, Mapping):
            raise WingmirrorError("a game's actions must be a dict from each class to its handler")
        # A recording names an action by its class, so each needs a name of its own.
        RpcRegistry("action", self.actions)
        # Working it out checks the input, the requests and the events.
        _ = self.declaration

    @cached_property
    def levels(self) -> Levels:
        level = self.level
        if isinstance(level, Levels):
            return level
        return Levels(
            default=_nothing, geometry=lambda _: level, pack=lambda _: b"", unpack=_nothing
        )

    @cached_property
    def aimed_presses(self) -> list[str]:
        """The names of the input's presses that are lag compensated."""
        return [name for name, each in input_fields(self.input).items() if each.aimed]

    @cached_property
    def sharing(self) -> Sharing:
        """What `shares_input` has declared, which may be no fields."""
        sharing = getattr(self.apply_input, "sharing", Sharing((), _nothing))
        declared = input_fields(self.input)
        for name in sharing.fields:
            if name not in declared:
                known = ", ".join(declared)
                raise WingmirrorError(f"the input has no field {name!r} to share: use {known}")
            if declared[name].aimed:
                raise WingmirrorError(
                    f"the aimed press {name!r} cannot be shared, since only the server knows what "
                    "its player saw: leave it out"
                )
        return sharing

    @cached_property
    def all_kinds(self) -> tuple[Kind, ...]:
        """The game's own kinds, and then the engine's."""
        return *self.kinds, *JOINT_KINDS

    @cached_property
    def kind_numbers(self) -> dict[str, int]:
        return {kind.name: number for number, kind in enumerate(self.all_kinds)}

    def kind(self, name: str) -> Kind:
        if isinstance(name, Kind):
            raise WingmirrorError(f"a kind goes by its name here: give {name.name!r}")
        if name not in self.kind_numbers:
            known = ", ".join(kind.name for kind in self.kinds)
            raise WingmirrorError(f"there is no kind {name!r}: use one of {known}")
        return self.all_kinds[self.kind_numbers[name]]

    @cached_property
    def request_registry(self) -> RpcRegistry:
        return RpcRegistry("request", self.requests)

    @cached_property
    def event_registry(self) -> RpcRegistry:
        return RpcRegistry("event", self.events)

    @cached_property
    def declaration(self) -> dict[str, str]:
        """A description of all that a server and a client must agree on to read each other."""
        lines = {"the game's name": self.name}
        if isinstance(self.level, Geometry) and (fingerprint := self.level.fingerprint):
            lines["the hash of the level's glTF file"] = fingerprint
        for kind in self.kinds:
            lines[f"kind {kind.name}"] = "a body" if kind.has_body else "no body"
            sent = ((n, f) for n, f in kind.cls.declared.items() if f.seen_by != "server")
            lines |= {f"field {kind.name}.{name}": str(each) for name, each in sent}
        for name, each in input_fields(self.input).items():
            lines[f"input {name}"] = f"{each}{', shared' * (name in self.sharing.fields)}"
        lines |= {f"request {n}": shape for n, shape in self.request_registry.shapes.items()}
        return lines | {f"event {n}": shape for n, shape in self.event_registry.shapes.items()}
