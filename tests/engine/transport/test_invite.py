import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wingmirror.engine.transport.invite import Invite, parse_host
from wingmirror.engine.transport.own_address import own_address
from wingmirror.errors import WingmirrorError

PRINT = "0123456789abcdef" * 4


@pytest.mark.parametrize("host", ["192.0.2.7", "2001:db8::1", "play.example.org", "localhost"])
def test_an_invite_survives_being_written_and_read(host):
    invite = Invite(host, 26570, PRINT)
    assert Invite.parse(str(invite)) == invite


def test_a_secret_ends_the_invite_and_shows_nowhere_else():
    invite = Invite("host", 9, PRINT, "5e" * 16)
    assert str(invite) == f"wingmirror://host:9/{PRINT}/{'5e' * 16}"
    assert Invite.parse(f"'{str(invite).upper()}/?later'").secret == invite.secret
    assert "5e5e" not in repr(invite)


@pytest.mark.parametrize(
    "pasted",
    [
        f"  wingmirror://[::1]:9/{PRINT}\r\n",
        f"'wingmirror://[::1]:9/{PRINT}'",
        f'\ufeff"wingmirror://[::1]:9/{PRINT}/"',
        f"<WINGMIRROR://[::1]:9/{PRINT.upper()}>",
        f"wingmirror://[::1]:9/{PRINT}?from=later&versions=/",
    ],
)
def test_an_invite_is_read_however_it_was_pasted(pasted):
    assert Invite.parse(pasted) == Invite("::1", 9, PRINT)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "should read"),
        (f"https://host:9/{PRINT}", "should read"),
        (f"wingmirror://host/{PRINT}", "should read"),
        ("wingmirror://host:9", "should read"),
        (f"wingmirror://:9/{PRINT}", "its host"),
        (f"wingmirror://a b:9/{PRINT}", "its host"),
        (f"wingmirror://me@host:9/{PRINT}", "its host"),
        (f"wingmirror://300.1.1.1:9/{PRINT}", "its host"),
        (f"wingmirror://[nope]:9/{PRINT}", "its host"),
        (f"wingmirror://{'a' * 64}:9/{PRINT}", "its host"),
        (f"wingmirror://host:0/{PRINT}", "its port"),
        (f"wingmirror://host:65536/{PRINT}", "its port"),
        (f"wingmirror://host:\u0669/{PRINT}", "its port"),
        (f"wingmirror://host:9/{PRINT[:-1]}", "its fingerprint"),
        (f"wingmirror://host:9/{'z' * 64}", "its fingerprint"),
        (f"wingmirror://host:9/{PRINT}/5e5e", "its secret"),
    ],
)
def test_a_malformed_invite_says_which_part_is_wrong(text, fault):
    with pytest.raises(WingmirrorError, match=fault):
        Invite.parse(text)


PRIVATE = Invite("2001:db8::7", 26570, PRINT, "5e" * 16)
MESSAGES = {
    "chat": "[21:04] Bob: come and drive! {}. bad idea?",
    "next line": "{}\r\nbe quick",
    "code": "```\n{}\n```",
    "spoiler and italics": "||_{}_||",
    "Markdown": "[{0}]({0})",
    "Slack": "<{0}|{0}>",
    "shortened label": "wingmirror://[2001:db8::7]:26570/0123\u2026 <{}>",
    "direction marks": "\u202a{}\u202c",
}


@pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES)
@pytest.mark.parametrize("invite", [PRIVATE, Invite("my_pc.example.org", 9, PRINT)])
def test_an_invite_is_found_in_a_message(message, invite):
    assert Invite.find(message.format(invite)) == invite


@pytest.mark.parametrize("gap", ["\n", "\r\n> > ", " ", "\u200b", "\u00ad"])
def test_an_invite_is_found_wherever_it_was_wrapped(gap):
    text = str(PRIVATE)
    for place in range(len("wingmirror://"), len(text)):
        assert Invite.find(f"{text[:place]}{gap}{text[place:]}\nface it") == PRIVATE


@pytest.mark.parametrize("brackets", [("%5B", "%5D"), ("\\[", "\\]")])
def test_an_invite_is_found_with_its_brackets_escaped(brackets):
    assert Invite.find(str(PRIVATE).replace("[", brackets[0]).replace("]", brackets[1])) == PRIVATE


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        (f"see {str(PRIVATE)[:-3]}\u2026", "its secret"),
        (f"see {PRIVATE}5", "its secret"),
        (f"see {str(PRIVATE)[:70]} soon", "its fingerprint"),
        (f"{PRIVATE} or wingmirror://host:9/{PRINT}", "several invites"),
        ("hello", "should read"),
    ],
)
def test_a_cut_or_doubtful_invite_is_never_taken_for_another(message, fault):
    with pytest.raises(WingmirrorError, match=fault):
        Invite.find(message)


@given(st.text(), st.text())
def test_no_text_makes_the_parser_crash(host, port):
    with contextlib.suppress(WingmirrorError):
        Invite.parse(f"wingmirror://{host}:{port}/{PRINT}")
    with contextlib.suppress(WingmirrorError):
        Invite.find(f"wingmirror://{host}:{port}/{PRINT}")


def test_the_machines_own_address_can_stand_in_an_invite():
    assert parse_host(own_address()) not in (None, "0.0.0.0")
