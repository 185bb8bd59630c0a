"""The start screen in a real window: real keys, a real clipboard and a server in this process."""

import shutil
import subprocess
import time
from dataclasses import replace

import pytest

from wingmirror import Level
from wingmirror.city.game import CITY
from wingmirror.engine import open_server
from wingmirror.engine.transport.invite import Invite

PATIENCE = 120

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("xclip"), reason="needs xclip")]


def test_a_friend_types_a_name_pastes_is_refused_tries_again_and_rejoins(desktop):
    def until(what, condition, *again):
        deadline, next_try = time.perf_counter() + PATIENCE, 0
        while not condition():
            assert game.poll() is None, game.stderr.read()
            assert time.perf_counter() < deadline, f"never saw {what}"
            if again and time.perf_counter() > next_try:
                desktop.xdotool(*again)
                next_try = time.perf_counter() + 2
            host.poll()
            time.sleep(0.005)

    def copy(text):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = ["xclip", "-selection", "clipboard"]
        subprocess.run(command, input=text.encode(), env=desktop.env, check=True, **quiet)

    def characters():
        return list(host.world.players.values())

    with open_server(CITY, Level.flat(200)) as host:
        game = desktop.start("join")
        desktop.window_of(game)
        desktop.xdotool("mousemove", 0, 0, "type", "Wanda S")
        desktop.xdotool("key", "Down", "Left")
        copy(str(replace(Invite.parse(host.invite), secret="0" * 32)))
        until("a refusal", lambda: host.counters().refusals, "key", "ctrl+v", "Return")
        copy(host.invite)
        until("a join", characters, "key", "ctrl+v", "Return")
        assert [player.name for player in host.players()] == ["Wanda S"]
        until("the chosen looks", lambda: characters()[0].outfit == 15)

        host.kick("Wanda S")
        until("a second join", lambda: host.counters().joins == 2, "key", "Return")
        until("a walk", lambda: any(each.speed > 1 for each in characters()), "keydown", "s")
        assert host.invite in (desktop.settings.parent / "recent.json").read_text("utf-8")
