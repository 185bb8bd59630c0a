"""Real keys and a real mouse go to a real window, and its server sees what they do."""

import dataclasses
import math
import shutil
import signal
import subprocess
import time
from pathlib import Path

import arena
import pytest
from msgspec.structs import replace

from wingmirror import Level
from wingmirror.bench import startup
from wingmirror.chat import Say
from wingmirror.city.game import CITY
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.players.interaction import Verb, prompt_for
from wingmirror.cli.signals import INTERRUPTED
from wingmirror.engine import open_server
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.level.format import Bay, Container, Lot, Spawn

PATIENCE = 60
# Pixels in a window of the default size.
FIRST_IN_A_CONTAINER = 450, 264


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """A parked car stands across the player's way, and there are chests all round."""
    lot = Lot(((4, -9), (12, -9), (12, 9), (4, 9)), bays=(Bay((8.0, 0.0), math.pi / 2),))
    turns = (math.tau * (number / 70 - 0.5) for number in range(70))
    chests = (Container((8 - 17 * math.cos(a), -17 * math.sin(a)), a, "weapons") for a in turns)
    parts = {"lots": (lot,), "spawns": (Spawn((0.0, 0.0)),), "containers": tuple(chests)}
    path = tmp_path_factory.mktemp("levels") / "yard.level"
    replace(Level.flat(200), **parts).save(path)
    return path


class Session:
    """A server in this process, and a player who joins it in a window."""

    def __init__(self, desktop, host, heard):
        self.desktop, self.host, self.world, self.heard = desktop, host, host.world, heard

    def join(self):
        self.process = self.desktop.start("join", self.host.invite)
        self.until("the player join", lambda: self.world.players)
        [self.player] = self.world.players.values()
        self.window = self.desktop.window_of(self.process)

    def until(self, what, condition, *again):
        """Does `again` meanwhile, since nothing tells when the window has drawn a panel."""
        deadline, next_try = time.perf_counter() + PATIENCE, 0
        while not condition():
            assert time.perf_counter() < deadline, f"never saw {what}"
            if again and time.perf_counter() > next_try:
                self.desktop.xdotool(*again)
                next_try = time.perf_counter() + 0.3
            self.host.poll()
            time.sleep(0.005)

    def click(self, place):
        return "mousemove", "--window", self.window, *place, "click", 1

    def has_ended(self):
        return self.process.poll() is not None

    def offers(self, verb):
        prompt = prompt_for(self.world, self.player.id)
        return prompt is not None and prompt.verb == verb


@pytest.fixture
def session(desktop, yard):
    heard = []
    requests = CITY.requests | {Say: lambda world, character, say: heard.append(say.text)}
    game = dataclasses.replace(CITY, requests=requests)
    with open_server(game, level=Level.load(yard)) as host:
        yield Session(desktop, host, heard)


@pytest.mark.slow
def test_a_newcomer_walks_to_a_car_drives_gets_out_opens_a_container_and_quits(desktop, session):
    desktop.settings.unlink()
    session.join()
    player, until, xdotool = session.player, session.until, desktop.xdotool
    until("the help page", lambda: "help_at_start = false" in desktop.settings.read_text())
    # With Shift down, the W key types a capital, and must still mean forward.
    xdotool("key", "Return", "keydown", "shift", "keydown", "w")
    until("a sprint", lambda: player.speed > 4)
    until("a car within reach", lambda: session.offers(Verb.ENTER))
    xdotool("keyup", "w", "keyup", "shift", "key", "--delay", 0, "e")
    until("the player seated", lambda: player.stance == Stance.SEATED)

    car = player.carrier
    xdotool("keydown", "w")
    until("the car drive off", lambda: car.speed > 4)
    xdotool("keyup", "w", "keydown", "space")
    until("the car stop", lambda: car.speed < 0.3)
    xdotool("keyup", "space", "key", "--delay", 0, "e")
    until("the player out", lambda: player.carrier is None)

    xdotool("keydown", "a")
    until("a container within reach", lambda: session.offers(Verb.OPEN))
    xdotool("keyup", "a")
    until("the player stop", lambda: player.speed < 0.1)
    xdotool("key", "e")
    until("the container open", lambda: player.opened)
    until("bullets", lambda: player.bag.count(Item.BULLETS), *session.click(FIRST_IN_A_CONTAINER))
    xdotool("key", "Escape")
    until("the container shut", lambda: not player.opened)

    xdotool("key", "q")
    until("the gun drawn", lambda: player.weapon == Item.GUN)
    xdotool("mousedown", 3)
    until("the player aim", lambda: player.aiming)
    until("a shot", lambda: player.shots, "click", 1)
    xdotool("mouseup", 3, "key", "t", "type", "try me, qw")
    xdotool("key", "BackSpace", "Return")
    until("the chat", lambda: session.heard)
    assert (session.heard, player.weapon) == (["try me, q"], Item.GUN)

    # Quit is the last in the menu.
    xdotool("key", "Escape", "Up", "Return")
    until("the game end", session.has_ended)
    assert session.process.communicate(timeout=PATIENCE) == ("", "")
    assert session.process.returncode == 0
    until("the player leave", lambda: not session.world.players)


def test_the_mouse_turns_a_walk_on_a_rebound_key_and_losing_focus_stops_it(desktop, session):
    desktop.settings.write_text(desktop.settings.read_text() + "[keys]\nback = 'K'\n")
    session.join()
    player = session.player
    desktop.xdotool("click", 1, "keydown", "k")
    session.until("a walk to the west", lambda: player.velocity[0] < -2)
    session.until(
        "a turn to the north", lambda: player.velocity[1] > 1, "mousemove_relative", 60, 0
    )
    desktop.xdotool("windowfocus", 0)
    session.until("the walk stop", lambda: player.speed < 0.01 and not player.effort())
    assert desktop.xdotool("mousemove", 0, 0, "getmouselocation").startswith("x:0 y:0")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xclip"), reason="needs xclip")
def test_the_invite_is_copied_and_a_lost_connection_waits_to_be_read(desktop, session):
    def clipboard():
        command = ["xclip", "-out", "-selection", "clipboard"]
        return subprocess.run(command, env=desktop.env, capture_output=True, text=True).stdout

    session.join()
    session.until("a walk", lambda: session.player.speed > 1, "keydown", "s")
    desktop.xdotool("keyup", "s", "key", "Escape", "Down", "Return")
    invite = session.host.invite
    session.until("the invite", lambda: clipboard() == invite)

    session.host.close("the host has gone to bed")
    with pytest.raises(subprocess.TimeoutExpired):
        session.process.wait(1)
    # Quit is the last of the buttons.
    desktop.xdotool("key", "Right", "Right", "Return")
    assert session.process.wait(PATIENCE) == 1
    [line] = session.process.communicate(timeout=PATIENCE)[1].splitlines()
    assert "the host has gone to bed" in line


@pytest.mark.slow
def test_a_game_with_no_presentation_is_played_on_its_own_keys_and_replayed(desktop, tmp_path):
    own, game = tmp_path / "game-arena.toml", ("--game", f"{arena.__file__}:ARENA")
    own.write_text("help_at_start = false\n[keys]\ninput_x_up = 'k'\n")
    with open_server(arena.ARENA) as host, Recorder(host.server, tmp_path / "it.wmr"):
        session, process = Session(desktop, host, []), desktop.start("join", host.invite, *game)
        session.until("the player join", lambda: host.world.players)
        [puck] = host.world.players.values()
        desktop.window_of(process, "Arena")
        session.until("a push", lambda: puck.x == 1, "keydown", "k")
        session.until("a shot", lambda: host.world.every(arena.Shot), "click", 1)
        process.terminate()
        session.until("the game end", lambda: process.poll() is not None)
    replay = desktop.start("replay", tmp_path / "it.wmr", *game)
    desktop.window_of(replay, "Arena - .* - Following player.*")
    desktop.xdotool("key", "Escape", "Escape")
    assert (replay.communicate(timeout=PATIENCE), replay.returncode) == (("", ""), 0)


def test_a_mistake_in_the_settings_gives_one_line_and_leaves_the_file_alone(desktop, yard):
    desktop.settings.write_text("[sound]\nvolme = 1\n")
    process = desktop.start("play", "--level", yard)
    [line] = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert "line 2: there is no setting 'volme' in [sound]: did you mean `volume`?" in line
    assert desktop.settings.read_text() == "[sound]\nvolme = 1\n"


@pytest.mark.parametrize(("ending", "status"), [("close button", 0), ("ctrl-c", INTERRUPTED)])
def test_play_ends_cleanly_and_leaves_no_process(desktop, yard, ending, status):
    process = desktop.start("play", "--level", yard, "--rtt", 100, "--jitter", 20, "--loss", 0.02)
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


def test_the_stages_of_starting_are_timed_in_order(desktop, yard):
    stages = startup.launch(desktop.env, f"--level={yard}")
    assert 0 < stages["window_s"] < stages["joined_s"] < stages["shown_s"]
    assert stages["cpu_s"] > 0


def test_a_server_that_cannot_start_closes_the_window_with_one_line(desktop, tmp_path):
    process = desktop.start("play", "--level", tmp_path / "missing.json")
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert len(errors.splitlines()) == 1
    assert "missing.json" in errors


def test_a_window_can_be_closed_while_its_server_is_still_starting(desktop, tmp_path):
    game, waiting = tmp_path / "slow.py", tmp_path / "waiting"
    game.write_text(
        "import dataclasses, os, pathlib, time\n"
        "from wingmirror.city.game import CITY\n"
        "def populate(world):\n"
        f"    pathlib.Path({str(waiting)!r}).write_text(str(os.getpid()))\n"
        "    time.sleep(100)\n"
        "GAME = dataclasses.replace(CITY, populate=populate)\n"
    )
    process = desktop.start("play", "--game", f"{game}:GAME")
    window, deadline = desktop.window_of(process), time.perf_counter() + PATIENCE
    while not (waiting.exists() and waiting.read_text()):
        assert time.perf_counter() < deadline
        time.sleep(0.1)
    desktop.click_close_button(window)
    assert (process.communicate(timeout=PATIENCE / 2), process.returncode) == (("", ""), 0)
    assert not Path("/proc", waiting.read_text()).exists()
