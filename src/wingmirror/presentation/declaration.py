"""The `Presentation`, which gathers a game's declarations and checks them against its rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wingmirror.engine import Game
from wingmirror.errors import WingmirrorError
from wingmirror.presentation.bindings import (
    Action,
    Binding,
    Bindings,
    Move,
    actions_in,
    check_bindings,
    default_bindings,
)
from wingmirror.presentation.cameras import Camera, Chase, FirstPerson, TopDown
from wingmirror.presentation.checks import check_number, check_word, require
from wingmirror.presentation.hud import HudElement
from wingmirror.presentation.models import Look, Model, Shape, pieces_of
from wingmirror.presentation.sounds import Sound

# The window's own actions. A game that takes one of their buttons leaves them their others.
WINDOW_ACTIONS = (
    Action("Chat", "t", "enter"),
    Action("Players", "tab", "pad_back"),
    Action("Help", "f1"),
    Action("Netcode overlay", "f3", "pad_up", name="netcode"),
    Action("Predicted remotes", "f4", "pad_down", name="remotes"),
)


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """How a game looks, sounds and is controlled in our window, for `Game(presentation=)`."""

    # The window's title, by default the game's name, and the words at the top of its help, in
    # which an action's name in braces stands for its button.
    title: str | None = None
    help: str = ""
    # Each kind's look, by its name. A kind that is left out is drawn as its collider.
    models: Mapping[str, Look] = field(default_factory=dict)
    # What is drawn in place of the level's geometry, and what is drawn as well as it.
    level: Look = None
    scenery: Look = None
    # With None, every field of the input gets keys.
    bindings: Bindings | None = None
    # What other actions do: send a request, or call a function with the `Client`, which may return
    # a notice to show. One that has None is left to a plugin.
    actions: Mapping[Action, object] = field(default_factory=dict)
    camera: Camera = field(default_factory=Chase)
    # How hard each of the player's own effects shakes the chase camera, from 0 to 1.
    shakes: Mapping[str, float] = field(default_factory=dict)
    # It is given a client's world and its character.
    hud: Callable[[Any, Any], Iterable[HudElement | None]] | None = None
    # Each sound, by the name of its effect or by the class of its event.
    sounds: Mapping[str | type, Sound] = field(default_factory=dict)
    # Subclasses of those in `wingmirror.viewer.plugins`, each as "module:name". Only a window
    # imports them, so they may use Panda3D.
    plugins: Sequence[str] = ()

    def __post_init__(self) -> None:
        require(isinstance(self.title, str | None), "the title", self.title, "give a string")
        require(isinstance(self.help, str), "the help", self.help, "give a string")
        for name in ("models", "bindings", "actions", "shakes", "sounds"):
            value = getattr(self, name)
            is_left_out = value is None and name == "bindings"
            require(is_left_out or isinstance(value, Mapping), f"the {name}", value, "give a dict")
        for name, look in self.models.items():
            require(isinstance(name, str), "a key of the models", type(name), "give a kind's name")
            _check_look(f"the model of {name!r}", look, is_fixed=False)
        _check_look("the level's look", self.level, is_fixed=True)
        _check_look("the scenery", self.scenery, is_fixed=True)
        self._check_controls()
        camera, fix = self.camera, "give Chase(), FirstPerson(), TopDown() or a function"
        is_function = callable(camera) and not isinstance(camera, type)
        is_right = is_function or isinstance(camera, Chase | FirstPerson | TopDown)
        require(is_right, "the camera", camera, fix)
        for name, strength in self.shakes.items():
            check_number(f"the shake of {name!r}", strength, 0, 1)
        fix = "give a function of the world and the character, which returns or yields elements"
        require(self.hud is None or callable(self.hud), "the hud", self.hud, fix)
        for cause, sound in self.sounds.items():
            fix = "give an effect's name or an event's class"
            require(isinstance(cause, str | type), "a key of the sounds", cause, fix)
            require(isinstance(sound, Sound), f"the sound of {cause!r}", sound, "give Sound(file)")
        is_right = isinstance(self.plugins, list | tuple) and all(
            isinstance(each, str) and each.count(":") == 1 for each in self.plugins
        )
        require(is_right, "the plugins", self.plugins, 'give a list of "module:name"')

    def _check_controls(self) -> None:
        for key, binding in (self.bindings or {}).items():
            what, fix = f"the binding of {key!r}", "give an Action, an Axis, a Move or an Aim"
            require(isinstance(binding, Binding), what, binding, fix)
            is_pair = isinstance(key, tuple) and len(key) == 2
            fits = is_pair if isinstance(binding, Move) else isinstance(key, str)
            fix = 'a Move sets two fields, as in ("x", "y"): Move(), and any other sets one'
            require(fits, what, type(binding), fix)
        for action in self.actions:
            require(isinstance(action, Action), "a key of the actions", action, "give an Action")
        self._own_actions(self.bindings or {})

    def _own_actions(self, bindings: Bindings) -> dict[str, Action]:
        """Return the game's actions by name, checking that no two share a name or a button."""
        bound = [action for binding in bindings.values() for action in actions_in(binding)]
        named: dict[str, Action] = {}
        owners: dict[str, Action] = {}
        for action in (*bound, *self.actions):
            is_windows = any(action.name == each.name for each in WINDOW_ACTIONS)
            if is_windows or named.setdefault(action.name, action) != action:
                whose = "one of the window's own" if is_windows else "another"
                raise WingmirrorError(
                    f"the action {action.label!r} has the same name as {whose}, {action.name!r}: "
                    "give it name="
                )
            for button in action.buttons:
                if (owner := owners.setdefault(button, action)) != action:
                    raise WingmirrorError(
                        f"{button!r} is a button of both {owner.label!r} and {action.label!r}: "
                        "take it from one, or bind one Action to both fields"
                    )
        return named

    def title_for(self, game: Game) -> str:
        return self.title or game.name[:1].upper() + game.name[1:]

    def bindings_for(self, game: Game) -> Bindings:
        """Return the declared bindings, or else those that the game's input gets by default."""
        if self.bindings is not None:
            return self.bindings
        return default_bindings(game.input, {b for action in self.actions for b in action.buttons})

    def actions_for(self, game: Game) -> dict[str, Action]:
        """Return every action that the player can rebind, by its name, with the window's last."""
        named = self._own_actions(self.bindings_for(game))
        taken = {button for action in named.values() for button in action.buttons}
        for each in WINDOW_ACTIONS:
            free = (button for button in each.buttons if button not in taken)
            named[each.name] = Action(each.label, *free, name=each.name)
        return named

    def check(self, game: Game) -> None:
        """Raise an error if this names a kind, field, request, event or file that is not there."""
        for name, look in self.models.items():
            check_word("a kind among the models", name, game.kind_numbers)
            kind = game.kind(name)
            fix = "it has no solid, so it is never drawn"
            require(kind.has_body or look is None, "a kind among the models", name, fix)
            for piece in pieces_of(look):
                if isinstance(piece, Model):
                    piece.check_fields(kind)
        check_bindings(self.bindings or {}, game.input)
        self.actions_for(game)
        for action, deed in self.actions.items():
            is_function = callable(deed) and not isinstance(deed, type)
            require(
                deed is None or is_function or type(deed) in game.requests,
                f"what {action.label!r} does",
                deed,
                "give an instance of one of the game's requests, or a function of the client",
            )
        for cause, sound in self.sounds.items():
            fix = "list it among the game's events"
            require(isinstance(cause, str) or cause in game.events, "a sound's event", cause, fix)
            if not Path(sound.file).is_file():
                raise WingmirrorError(f"there is no sound file {sound.file}: check its path")


def _check_look(what: str, look: Any, *, is_fixed: bool) -> None:
    fix = "give Model(file), Shape(part, colour), a list of those, or None"
    require(isinstance(look, Model | Shape | list | tuple | None), what, look, fix)
    for piece in pieces_of(look):
        require(isinstance(piece, Model | Shape), what, piece, fix)
        if isinstance(piece, Shape):
            follows = callable(piece.colour)
        else:
            follows = any((callable(piece.tint), callable(piece.animation), piece.nodes))
        if is_fixed and follows:
            raise WingmirrorError(
                f"{what} has no entity for a function or a node to follow: give plain values"
            )


def presentation_of(game: Game) -> Presentation:
    """Return the game's presentation, checked against its rules, or the default one."""
    presentation = Presentation() if game.presentation is None else game.presentation
    fix = "give a wingmirror.presentation.Presentation(...)"
    require(isinstance(presentation, Presentation), "a game's presentation", presentation, fix)
    presentation.check(game)
    return presentation
