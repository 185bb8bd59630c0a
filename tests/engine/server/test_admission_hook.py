import asyncio
from concurrent.futures import Future

import pytest
from arena import ARENA

from wingmirror.engine import ServerSettings, WingmirrorError
from wingmirror.engine.server import moderation
from wingmirror.lab import Link, Match

TOKEN = "s3cret-tökén"


def check(applicant):
    return applicant.token == TOKEN or f"no ticket for {applicant.name}"


async def check_async(applicant):
    await asyncio.sleep(0)
    return check(applicant)


class Later:
    """A hook that answers after some ticks, and may first do something else."""

    def __init__(self, ticks, meanwhile=lambda match, applicant: None, **settings):
        self.answers, self._ticks, self._meanwhile = [], ticks, meanwhile
        self.match = Match(game=ARENA, admit=self, settings=ServerSettings(**settings))
        self.match.server.after_step.append(self._tick)

    def __call__(self, applicant):
        self._applicant, self._due = applicant, self.match.world.tick + self._ticks
        self.answers.append(Future())
        return self.answers[-1]

    def _tick(self):
        if self.answers and self.match.world.tick == self._due:
            self._meanwhile(self.match, self._applicant)
            self.answers[-1].set_result(True)


@pytest.mark.parametrize("hook", [check, check_async])
def test_the_hook_admits_by_token_and_the_refused_player_sees_why(hook):
    match = Match(game=ARENA, admit=hook)
    ann = match.join("ann", Link(150, 20, 0.05), token=TOKEN)
    for token in ("", "wrong"):
        with pytest.raises(WingmirrorError, match=r"^no ticket for eve$"):
            match.join("eve", token=token)
    assert list(match.world.players) == [ann.character]
    assert match.server.totals().refusals == {"hook": 2}


def test_the_hook_is_told_who_asks_and_is_not_asked_again_when_they_resume():
    asked = []
    match = Match(game=ARENA, admit=lambda applicant: asked.append(applicant) or True)
    ann = match.join("ann", token="x" * 3000)
    ann.link.cut(11)
    match.run(13)
    assert (match.server.totals().resumes, ann.client.ended) == (1, None)
    [applicant] = asked
    assert (applicant.name, applicant.id) == ("ann", match.server.players[0].player_id)
    assert "xxx" not in repr(applicant)


@pytest.mark.parametrize(
    ("verdict", "told"),
    [(False, "did not let you in"), ("", "did not let"), ("a\x1b[2Jb", r"^a \[2Jb$")],
)
def test_a_refusal_always_has_a_reason_that_is_only_text(verdict, told):
    with pytest.raises(WingmirrorError, match=told):
        Match(game=ARENA, admit=lambda applicant: verdict).join("ann")


@pytest.mark.parametrize("verdict", [None, 1, {"ok": False}])
def test_only_true_admits(verdict):
    match = Match(game=ARENA, admit=lambda applicant: verdict)
    with pytest.raises(WingmirrorError, match="return True to admit"):
        match.join("ann")
    assert not match.world.players


def test_a_slow_hook_is_waited_for_while_the_game_goes_on():
    hook = Later(200)
    hook.match.join("ann")
    assert hook.match.world.tick > 200


def test_a_hook_that_never_answers_refuses_and_is_cancelled():
    hook = Later(10_000, admit_seconds=2.0)
    with pytest.raises(WingmirrorError, match="took too long to check you"):
        hook.match.join("ann")
    assert hook.match.world.tick < 130
    assert hook.answers[0].cancelled()


def test_a_player_who_is_banned_while_the_hook_thinks_is_refused():
    hook = Later(
        20, lambda match, applicant: moderation.ban(match.server, applicant.id, "", address=False)
    )
    with pytest.raises(WingmirrorError, match="banned"):
        hook.match.join("ann")


def test_the_hook_is_not_asked_about_a_player_for_whom_there_is_no_room():
    hook = Later(1, max_players=1)
    hook.match.join("ann")
    with pytest.raises(WingmirrorError, match="full"):
        hook.match.join("bob")
    assert len(hook.answers) == 1


@pytest.mark.parametrize("token", [b"s3cret", None, "s3cret" * 501, "s3cret\ud800"], ids=range(4))
def test_a_token_that_cannot_be_sent_is_refused_without_being_quoted(token):
    with pytest.raises(WingmirrorError, match="3,000 bytes") as error:
        Match(game=ARENA).join("ann", token=token)
    assert "s3cret" not in str(error.value)
