"""The agent's rounds, called one by one with the time given, against the stand-in."""

from contextlib import closing
from dataclasses import replace

import pytest
from agones_stand_in import CALLS, LIST, StandIn

from wingmirror import WingmirrorError
from wingmirror.net.invite import Invite
from wingmirror.ops.agones import Agent, Posting
from wingmirror.ops.errands import Errands
from wingmirror.ops.sidecar import PORT_VARIABLE, Sidecar

INVITE = Invite("pod.invalid", 26570, "ab" * 32, "cd" * 16)
POSTING = Posting(INVITE, keeps_host=False, max_players=8, empty_seconds=60, unused_seconds=300)


class AtOnce:
    def ask(self, errand):
        return errand()


@pytest.fixture
def agones():
    with closing(StandIn()) as stand_in:
        yield stand_in


@pytest.fixture
def players():
    return set()


@pytest.fixture
def agent(agones, players):
    return Agent(Sidecar(agones.port), POSTING, AtOnce(), players.copy)


def published(agones):
    return Invite.parse(agones.annotations["agones.dev/sdk-invite"])


@pytest.mark.parametrize("address", ["203.0.113.7", "2001:db8::7", "node-7.example.org"])
def test_the_invite_has_the_nodes_address_and_is_published_before_ready(agones, agent, address):
    agones.address = address
    agones.ports.insert(0, {"name": "metrics", "port": 7001})
    agent.round(0)
    assert published(agones) == replace(INVITE, host=address, port=7042) == agent.invite
    assert agones.calls.index("PUT /metadata/annotation") < agones.calls.index("POST /ready")


def test_an_advertised_name_is_kept_and_gets_the_nodes_port(agones):
    Agent(Sidecar(agones.port), replace(POSTING, keeps_host=True), AtOnce(), set).round(0)
    assert published(agones) == replace(INVITE, port=7042)


def test_it_is_not_ready_until_it_has_an_address_and_then_says_so_once(agones, agent):
    agones.address = ""
    agent.round(0)
    assert agones.state == "Scheduled"
    agones.address = "203.0.113.7"
    for now in (1, 2, 3):
        agent.round(now)
    assert (agones.calls.count("POST /ready"), agones.calls.count("POST /health")) == (1, 4)


@pytest.mark.parametrize("call", [call for call in CALLS if "shutdown" not in call])
@pytest.mark.parametrize("fault", ["deaf_to", "mute_to"])
def test_any_call_or_its_answer_may_be_lost_for_a_while(agones, agent, players, call, fault):
    getattr(agones, fault).add(call)
    for present in ({"ann", "bob"}, {"bob", "cat"}, {"cat", "dan"}):
        players.clear()
        players.update(present)
        agent.round(0)
    getattr(agones, fault).clear()
    agent.round(1)
    assert (agones.state, agones.capacity) == ("Allocated", 8)
    assert sorted(agones.values) == ["cat", "dan"]
    assert published(agones).port == 7042


def test_a_ready_server_waits_for_ever(agones, agent):
    for now in (0, 1e6):
        agent.round(now)
    assert (agones.state, agent.finished) == ("Ready", False)


def test_a_server_that_is_allocated_and_never_joined_gives_up(agones, agent):
    agent.round(0)
    agones.state = "Allocated"
    for now, finished in ((1000, False), (1299, False), (1301, True)):
        agent.round(now)
        assert agent.finished == finished
    assert "POST /allocate" not in agones.calls


def test_a_server_finishes_only_once_it_has_stayed_empty(agent, players):
    story = [(0, True), (500, True), (559, False), (560, True), (619, False)]
    for now, occupied in story:
        (players.add if occupied else players.discard)("ann")
        agent.round(now)
        assert not agent.finished
    agent.round(621)
    assert agent.finished


def test_a_server_that_does_not_tick_reports_no_health(agones):
    errands = Errands()
    errands.close()
    Agent(Sidecar(agones.port), POSTING, errands, set).round(0)
    assert agones.calls == []


def test_without_a_list_of_players_all_else_works(agones, agent, players, caplog):
    agones.declares_list = False
    players.add("ann")
    agent.round(0)
    agent.round(1)
    assert agones.state == "Allocated"
    assert not any(LIST in call for call in agones.calls)
    assert caplog.text.count("declare a list called players") == 1


@pytest.mark.parametrize(
    "babble", [b"<html>", b"\xff", b"[" * 10**5, f'"{INVITE}"'.encode()], ids=len
)
def test_an_unreadable_answer_is_logged_once_and_never_quoted(agones, agent, caplog, babble):
    agones.babble = babble
    agent.round(0)
    agent.round(1)
    assert caplog.text.count("cannot be read") == 1
    assert INVITE.secret not in caplog.text


def test_agones_is_used_only_if_it_has_named_its_port(monkeypatch):
    monkeypatch.delenv(PORT_VARIABLE, raising=False)
    assert Sidecar.from_environment() is None
    for nonsense in ("0", "65536", "http", "\u0663"):
        monkeypatch.setenv(PORT_VARIABLE, nonsense)
        with pytest.raises(WingmirrorError, match=PORT_VARIABLE):
            Sidecar.from_environment()
