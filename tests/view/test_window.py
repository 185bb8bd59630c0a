"""Real keys go to a real window, and a second player watches what they do."""

import math
import signal
import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.cli.signals import INTERRUPTED
from wingmirror.game.city import CITY
from wingmirror.game.interaction import prompt_for
from wingmirror.game.people import Stance
from wingmirror.level.format import Bay, Lot, Spawn
from wingmirror.live.guest import Guest
from wingmirror.net.invite import Invite

PATIENCE = 60


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """Whichever spawn a player gets, a parked car stands across their way."""
    rows = (-15.0, 15.0)
    bays = tuple(Bay((8.0, y), math.pi / 2) for y in rows)
    lot = Lot(((4, -20), (12, -20), (12, 20), (4, 20)), bays=bays)
    level = replace(Level.flat(400), lots=(lot,), spawns=tuple(Spawn((0.0, y)) for y in rows))
    path = tmp_path_factory.mktemp("levels") / "yard.level"
    level.save(path)
    return path


class Watcher:
    def __init__(self, guest):
        self.guest = guest
        self.world = guest.client.world

    @property
    def player(self):
        twins = (self.world[id] for id in self.world)
        others = (t for t in twins if t.kind == "person" and t.id != self.guest.client.character)
        return next(others, None)

    def until(self, what, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"never saw {what}"
            self.guest.poll()
            self.guest.raise_if_ended()
            time.sleep(0.01)


@pytest.fixture
def game(desktop, yard):
    invite = desktop.start("serve", "--port", 0, "--level", yard).stdout.readline().strip()
    with closing(Guest(CITY, Invite.parse(invite), "watcher")) as guest:
        guest.join()
        process = desktop.start("join", invite)
        watcher = Watcher(guest)
        watcher.until("the player join", lambda: watcher.player)
        with guest.kept_alive():
            window = desktop.window_of(process)
        yield process, window, watcher


def test_keys_walk_to_a_car_get_in_drive_and_get_out(desktop, game):
    process, _, watcher = game
    player = watcher.player
    # With Shift down, the W key types a capital, and must still mean forward.
    desktop.xdotool("keydown", "shift", "keydown", "w")
    watcher.until("a sprint", lambda: player.speed > 4)
    watcher.until("a car within reach", lambda: prompt_for(watcher.world, player.id))
    desktop.xdotool("keyup", "w", "keyup", "shift", "key", "--delay", 0, "e")
    watcher.until("the player seated", lambda: player.stance == Stance.SEATED)

    car = player.carrier
    desktop.xdotool("keydown", "w")
    watcher.until("the car drive off", lambda: car.speed > 4)
    desktop.xdotool("keyup", "w", "keydown", "space")
    watcher.until("the car stop", lambda: car.speed < 0.3)
    desktop.xdotool("keyup", "space", "key", "--delay", 0, "e")
    watcher.until("the player out", lambda: player.carrier is None)

    desktop.xdotool("key", "Escape", "Up", "Return")
    assert process.communicate(timeout=PATIENCE) == ("", "")
    assert process.returncode == 0


def test_the_mouse_turns_the_walk_and_losing_focus_stops_it(desktop, game):
    process, window, watcher = game
    player = watcher.player
    desktop.xdotool("click", 1, "keydown", "s")
    watcher.until("a walk to the west", lambda: player.velocity[0] < -2)

    def turned_right():
        desktop.xdotool("mousemove_relative", 15, 0)
        return player.velocity[1] > 2

    watcher.until("the walk turn north", turned_right)
    desktop.xdotool("windowfocus", 0)
    watcher.until("the walk stop", lambda: player.speed < 0.1)
    assert desktop.xdotool("mousemove", 0, 0, "getmouselocation").startswith("x:0 y:0")
    assert process.poll() is None
    assert desktop.window_of(process) == window


@pytest.mark.parametrize(("ending", "status"), [("close button", 0), ("ctrl-c", INTERRUPTED)])
def test_play_ends_cleanly_and_leaves_no_process(desktop, yard, ending, status):
    process = desktop.start("play", "--level", yard)
    window = desktop.window_of(process)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert children, "the server should be a second process"

    if ending == "ctrl-c":
        process.send_signal(signal.SIGINT)
    else:
        desktop.click_close_button(window)
    assert process.communicate(timeout=PATIENCE) == ("", "")
    assert process.returncode == status
    assert not any(Path("/proc", child).exists() for child in children)


def test_a_display_that_is_not_there_gives_one_line(desktop, yard):
    desktop.env["DISPLAY"] = "not a display"
    process = desktop.start("play", "--level", yard)
    _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode > 0
    [line] = errors.splitlines()
    assert "wingmirror demo" in line


def test_an_opengl_that_is_too_old_gives_one_line(desktop, yard):
    desktop.env |= {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120"}
    process = desktop.start("play", "--level", yard)
    _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode > 0
    [line] = errors.splitlines()
    assert "OpenGL 3.2" in line
