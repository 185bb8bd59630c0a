"""The admission hook: a host's own function that admits or refuses each player, given a token.

The server only waits for a `Future`, so a slow hook never holds up a tick. Whoever makes the server
decides where the hook runs.
"""

import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from wingmirror.engine.protocol.messages import Hello, inert
from wingmirror.errors import WingmirrorError


@dataclass(frozen=True, slots=True)
class Applicant:
    """A player who has passed the server's own checks, and waits for the admission hook."""

    # The name that they ask for, their proven lasting id, and their IP address.
    name: str
    id: str
    address: str
    # What their client was given as `token`, or "". It is theirs to choose, so check it.
    token: str = field(repr=False)


# True admits. False refuses, and so does a string, which the player is shown.
Verdict = bool | str
AdmissionHook = Callable[[Applicant], Verdict | Awaitable[Verdict] | Future[Verdict]]
# This starts a hook for an applicant, and returns at once.
StartHook = Callable[[Applicant], Future[object]]


@dataclass(frozen=True, slots=True)
class Application:
    """A hello whose answer waits for the hook."""

    hello: Hello
    answer: Future[object]
    deadline_tick: int


def check_hook(hook: object) -> None:
    if not callable(hook):
        raise WingmirrorError(
            f"admit cannot be a {type(hook).__name__}: give a function of one applicant"
        )


def reason_to_refuse(answer: Future[object]) -> str | None:
    """Return what a player is told, or None to admit them. Raises whatever the hook raised."""
    if (error := answer.exception()) is not None and not isinstance(error, Exception):
        raise WingmirrorError(f"the admission hook was stopped by {type(error).__name__}")
    verdict = answer.result()
    if verdict is True:
        return None
    if not isinstance(verdict, bool | str):
        raise WingmirrorError(
            f"the admission hook returned a {type(verdict).__name__}: return True to admit, "
            "and False or a reason to refuse"
        )
    reason = inert(verdict).strip() if isinstance(verdict, str) else ""
    return reason or "the server did not let you in: ask its host"


def traceback_without(token: str, error: BaseException) -> str:
    """Return an exception's traceback for the log, with a token that it quotes left out."""
    text = "".join(traceback.format_exception(error))
    if not token:
        return text
    for form in (repr(token.encode())[2:-1], repr(token)[1:-1], token):
        text = text.replace(form, "[token]")
    return text
