"""Commands make the same world again, and a fault over one player stays with that player."""

from dataclasses import dataclass, replace

import msgspec
import pytest
from arena import ARENA, Keys, Puck, Say, apply_input
from stories import steps, until

from wingmirror.engine.protocol.handshake import Credentials
from wingmirror.engine.server import commands
from wingmirror.engine.server.command_executor import CommandExecutor
from wingmirror.engine.server.server import Server
from wingmirror.engine.sim.world import World
from wingmirror.errors import ProtocolError, WingmirrorError
from wingmirror.lab import Link, Match


def contained(game):
    match = Match(game=game)
    match.server = Server(game, contain_faults=True)
    match.world = match.server.world
    return match


def say(world, puck, request):
    world.spawn("crate", (world.random.uniform(5, 9), 0))
    puck.coins += 10 // len(request.text)


def pay(world, puck):
    puck.coins += 1


@dataclass
class Gift:
    character: int
    share: int


def gift(world, action):
    crate = world.spawn("crate", (world.random.uniform(5, 9), 5))
    world[action.character].coins += 10 // action.share
    return crate


def test_the_commands_of_a_match_give_a_fresh_world_the_same_hashes_and_hold_no_credential():
    game = replace(ARENA, requests={Say: say}, resumed=pay, actions={Gift: gift})
    match, own, seen, hashes = contained(game), Credentials(secret="5e" * 16), [], []
    match.server.executor.observers += [
        seen.append,
        lambda _: hashes.append(match.world.state_hash()),
    ]
    ann, bob = match.join("ann", Link(80, 20, 0.1), credentials=own), match.join("bob", at=(5, 5))
    ann.client.request(Say("hello"))
    bob.client.request(Say(""))
    for step in steps(match, 1):
        ann.input = Keys(x=step % 9 / 9, fire=step % 20 == 0)
        match.server.note_tick_time(1)
    assert match.world[match.server.act(Gift(ann.character, 5))].kind == "crate"
    # This one spawns its crate before it fails, so it must be in the log too.
    with pytest.raises(ZeroDivisionError):
        match.server.act(Gift(ann.character, 0))
    with pytest.raises(WingmirrorError, match="annotations"):
        match.server.act(Gift(ann.character, "half"))
    with pytest.raises(WingmirrorError, match="not among the game's actions"):
        match.server.act(Say("hello"))
    match.server.reset()
    ann.link.cut(0.5)
    match.run(0.2)
    ann._session.channel.silence = 10
    until(match, lambda: match.server.totals().resumes)
    match.leave(ann)
    of_saves = {commands.Load, commands.Save}
    assert {type(command) for command in seen} == set(commands.Command.__args__) - of_saves

    data = msgspec.msgpack.encode(seen)
    assert not any(each in data for each in (own.key, own.token, own.secret.encode()))
    executor = CommandExecutor(World(game, None))
    for command, expected in zip(
        msgspec.msgpack.decode(data, type=list[commands.Command]), hashes, strict=True
    ):
        executor.apply(command)
        assert executor.world.state_hash() == expected


@pytest.mark.parametrize(
    "command",
    [
        commands.Leave(0),
        commands.Shed(2),
        commands.StepWorld({7: (0, 0, 1)}, {}),
        commands.StepWorld({1: (10**9, 0, 1)}, {}),
    ],
)
def test_a_command_that_no_server_would_make_changes_nothing(command):
    executor = CommandExecutor(World(ARENA, None))
    executor.apply(commands.Join("ann"))
    before = executor.world.state_hash()
    with pytest.raises(ProtocolError):
        executor.apply(command)
    assert executor.world.state_hash() == before


def fail(*_):
    return 1 / 0


def misfire(world, puck, keys):
    return fail() if keys.fire and world.authoritative else apply_input(world, puck, keys)


FAULTS = {
    "request": {"requests": {Say: fail}},
    "input": {"apply_input": misfire},
    "request, and then leave": {"requests": {Say: fail}, "leave": fail},
    "engine": {},
}


@pytest.mark.parametrize("where", FAULTS)
def test_a_fault_over_one_client_drops_only_that_client(where, caplog):
    match = contained(replace(ARENA, **FAULTS[where]))
    eve, ann = match.join("eve"), match.join("ann")
    puck = match.world[eve.character]
    eve.client.request(Say("one"))
    eve.client.request(Say("two"))
    eve.input, ann.input = Keys(fire=True), Keys(x=1)
    if where == "engine":
        eve._session.reliable.read = fail
    match.run(0.5)
    assert "failed while serving this client" in eve.client.ended
    assert match.world.get(puck.id) is not puck
    assert ann.client.ended is None
    assert match.world[ann.character].x == 1
    assert "ZeroDivisionError" in caplog.text


def spoiling(hook, value):
    """Returns changes to the game, by which eve's doing sets everyone's heat in that hook."""

    def spoil(world, puck, *rest):
        if world.authoritative and puck.position[1] > 20:
            for other in world.every(Puck):
                other.heat = value

    def on_fire(world, puck, keys):
        return spoil(world, puck) if keys.fire else None

    return {
        "request": {"requests": {Say: spoil}},
        "input": {"apply_input": on_fire},
        "leave": {"requests": {Say: fail}, "leave": spoil},
    }[hook]


@pytest.mark.parametrize("value", [11, -1, float("nan"), float("inf"), "hot", None])
@pytest.mark.parametrize("hook", ["request", "input", "leave"])
def test_an_illegal_value_drops_the_client_behind_it_and_is_undone(hook, value, caplog):
    match = contained(replace(ARENA, before_physics=[], **spoiling(hook, value)))
    eve, ann = match.join("eve", at=(0, 30)), match.join("ann")
    match.world[ann.character].heat = 5
    eve.client.request(Say(""))
    eve.input = Keys(fire=True)
    match.run(0.5)
    assert "failed while serving this client" in eve.client.ended
    assert ann.client.ended is None
    assert match.world[ann.character].heat == 5
    assert ann.client.world[ann.character].heat == pytest.approx(5, abs=1e-4)
    assert hook == "leave" or "puck.heat has become" in caplog.text


def test_a_handler_may_overshoot_a_range_if_it_puts_the_value_right():
    def top_up(world, puck, request):
        puck.heat += 100
        puck.heat = min(puck.heat, 10)

    match = contained(replace(ARENA, requests={Say: top_up}))
    ann = match.join("ann")
    ann.client.request(Say(""))
    match.run(0.5)
    assert (ann.client.ended, match.world[ann.character].heat) == (None, 10)


@pytest.mark.parametrize("hook", ["join", "joined"])
def test_a_name_that_the_game_chokes_on_leaves_nothing_behind(hook):
    usual = getattr(ARENA, hook)
    match = contained(replace(ARENA, **{hook: lambda *a: fail() if "eve" in a else usual(*a)}))
    ann = match.join("ann")
    with pytest.raises(WingmirrorError, match="failed while serving"):
        match.join("eve")
    assert list(match.world.players) == [ann.character]
    assert len(match.server.sessions) == 1


def test_a_match_raises_what_a_handler_raises():
    match = Match(game=replace(ARENA, requests={Say: fail}))
    match.join("ann").client.request(Say(""))
    with pytest.raises(ZeroDivisionError):
        match.run(0.5)
