"""Chat commands: turning what a player typed into a call, by the function's own signature."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter
from math import isfinite
from typing import Any, Literal

from wingmirror.errors import WingmirrorError
from wingmirror.mods.callbacks import Callback, RefusalError
from wingmirror.mods.handles import Player

_WORD = re.compile(r'["“”]([^"“”]*)["“”]|(\S+)')
_YES_OR_NO = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}

# This makes a value from a word, given the players. A bad word is a `RefusalError`.
_Converter = Callable[[str, Sequence[Player]], object]


def words_of(line: str) -> list[str]:
    """Split a line at spaces, except within double quotes."""
    return [quoted or bare for quoted, bare in _WORD.findall(line)]


def _text(word: str, _: Sequence[Player]) -> str:
    return word


def _whole_number(word: str, _: Sequence[Player]) -> int:
    try:
        return int(word)
    except ValueError:
        raise RefusalError(f"'{word}' is not a whole number.") from None


def _number(word: str, _: Sequence[Player]) -> float:
    try:
        if isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise RefusalError(f"'{word}' is not a number.")


def _yes_or_no(word: str, _: Sequence[Player]) -> bool:
    if word.lower() not in _YES_OR_NO:
        raise RefusalError(f"'{word}' is neither yes nor no.")
    return _YES_OR_NO[word.lower()]


def _player(word: str, players: Sequence[Player]) -> Player:
    """Find a player by name, or by as much of its start as tells them from the others."""
    found = (
        [each for each in players if each.name == word]
        or [each for each in players if each.name.casefold() == word.casefold()]
        or [each for each in players if each.name.casefold().startswith(word.casefold())]
    )
    if len(found) != 1:
        raise RefusalError(f"{'Several names start with' if found else 'Nobody here is'} '{word}'.")
    return found[0]


def _one_of(choices: Sequence[object]) -> _Converter:
    by_word = {str(choice).lower(): choice for choice in choices}

    def convert(word: str, _: Sequence[Player]) -> object:
        if word.lower() not in by_word:
            raise RefusalError(f"'{word}' is not one of {', '.join(by_word)}.")
        return by_word[word.lower()]

    return convert


_CONVERTERS: dict[object, _Converter] = {
    str: _text,
    int: _whole_number,
    float: _number,
    bool: _yes_or_no,
    Player: _player,
}


def _converter(parameter: Parameter) -> _Converter:
    """Return the converter for a parameter's annotation, or else for its default's type."""
    wanted: Any = parameter.annotation
    if wanted is Parameter.empty:
        return _CONVERTERS.get(type(parameter.default), _text)
    if typing.get_origin(wanted) in (typing.Union, types.UnionType):
        others = [each for each in typing.get_args(wanted) if each is not type(None)]
        wanted = others[0] if len(others) == 1 else wanted
    if typing.get_origin(wanted) is Literal:
        return _one_of(typing.get_args(wanted))
    if wanted not in _CONVERTERS:
        raise WingmirrorError(
            f"a player cannot type the {parameter.name} of a command as {wanted!r:.40}: annotate "
            "it as str, int, float, bool, Player or a Literal"
        )
    return _CONVERTERS[wanted]


@dataclass(frozen=True, slots=True)
class Command:
    # Its words in lower case, without the slash, such as "race join".
    name: str
    function: Callback
    help: str
    permission: str | None
    # Its label in the game's menu, if it is there.
    menu: str | None
    parameters: tuple[tuple[Parameter, _Converter], ...]

    @property
    def usage(self) -> str:
        words = [f"/{self.name}"]
        for each, _ in self.parameters:
            word = each.name.upper() + "..." * (each.kind is Parameter.VAR_POSITIONAL)
            words.append(word if _is_needed(each) else f"[{word}]")
        return " ".join(words)

    def arguments(self, words: Sequence[str], players: Sequence[Player]) -> list[object]:
        """Convert the words that follow the command's name, or raise a `RefusalError`."""
        words, converters = list(words), [convert for _, convert in self.parameters]
        if self.parameters and len(words) > len(converters):
            last, convert = self.parameters[-1]
            if last.kind is Parameter.VAR_POSITIONAL:
                converters += [convert] * (len(words) - len(converters))
            elif convert in (_text, _player):
                words[len(converters) - 1 :] = [" ".join(words[len(converters) - 1 :])]
        if (
            not sum(_is_needed(each) for each, _ in self.parameters)
            <= len(words)
            <= len(converters)
        ):
            raise RefusalError(f"Write it as {self.usage}")
        try:
            return [
                convert(word, players) for word, convert in zip(words, converters, strict=False)
            ]
        except RefusalError as refusal:
            raise RefusalError(f"{refusal} Write it as {self.usage}") from None


def _is_needed(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind is not Parameter.VAR_POSITIONAL


def declare(
    name: str, function: Callback, help: str | None, permission: str | None, menu: str | None
) -> Command:
    """Return a command, or raise an error that says what is wrong with its declaration."""
    words = name.lower().removeprefix("/").split()
    if not (words and len(name) <= 40 and all(re.fullmatch(r"[\w-]+", word) for word in words)):
        raise WingmirrorError(f"a command cannot be called {name!r:.50}: give a word or a few")
    if inspect.iscoroutinefunction(function):
        raise WingmirrorError(f"/{name} cannot be async: use def, and `yield SECONDS` to wait")
    first, *rest = inspect.signature(function, eval_str=True).parameters.values() or [None]
    if first is None or first.kind > Parameter.POSITIONAL_OR_KEYWORD:
        raise WingmirrorError(f"/{name} must take the player first: write def ...(player)")
    typed = [each for each in rest if each and each.kind <= Parameter.VAR_POSITIONAL]
    if any(each and each.kind is Parameter.KEYWORD_ONLY and _is_needed(each) for each in rest):
        raise WingmirrorError(f"/{name} cannot be given keywords: remove the * from its parameters")
    if menu is not None and any(map(_is_needed, typed)):
        raise WingmirrorError(f"/{name} is in the menu, so give each of its parameters a default")
    summary = (inspect.getdoc(function) or "").partition("\n\n")[0] if help is None else help
    parameters = tuple((each, _converter(each)) for each in typed)
    return Command(
        " ".join(words), function, " ".join(summary.split()), permission, menu, parameters
    )
