import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import arena
import pytest

from wingmirror.cli.app import run

INVITE = f"wingmirror://127.0.0.1:1/{'0' * 64}"
QUICKLY = "import wingmirror.cli.demo as demo; demo.SETTLING_TIME = 0"
BRIEF = ["--seconds", 0.3, "--bots", 1]


@pytest.fixture
def write(tmp_path):
    """Writes mine.py beside a copy of the arena. `GAME` is the arena with `changes`."""
    shutil.copy(arena.__file__, tmp_path)

    def write(changes="", before=""):
        (tmp_path / "mine.py").write_text(
            "from dataclasses import replace\nfrom arena import *\n"
            f"{before}\nGAME = replace(ARENA, {changes})\n"
        )

    write()
    return write


@pytest.fixture
def in_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["serve", "--game", "mine"], "module:name"),
        (["serve", "--game", ".mine:GAME"], "module:name"),
        (["serve", "--game", "yours:GAME"], "no module yours"),
        (["bots", INVITE, "--game", "your.game:GAME"], "no module your.game"),
        (["demo", "--game", "yours.py:GAME"], "Cannot read the game yours.py"),
        (["play", "--game", "mine:PLAY"], "Choose: ARENA, GAME"),
        (["join", INVITE, "--game", "mine.py:Keys"], "not a Game"),
        (["serve", "--game", "mine:GAME", "--level", "a.level"], "has no level files"),
    ],
)
def test_a_game_that_cannot_be_used_gives_one_line(write, in_process, capsys, arguments, expected):
    assert run(arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert expected in line


@pytest.mark.parametrize("command", [["play"], ["join", INVITE], ["demo", "--screenshot", "a.png"]])
def test_a_mistake_in_the_presentation_gives_one_line(write, in_process, capsys, command):
    write(
        "presentation=Presentation(models={'puk': None})", "from wingmirror.presentation import *"
    )
    assert run([*command, "--game", "mine:GAME"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "cannot be 'puk': did you mean 'puck'?" in line


def test_a_mistake_in_the_declaration_gives_one_line_that_says_where(write, in_process, capsys):
    write("kinds=[Kind('twin'), Kind('twin')]")
    assert run(["demo", "--game", "mine:GAME"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "mine.py, line 4: two kinds are named 'twin'" in line


def test_a_module_that_the_game_itself_lacks_keeps_its_traceback(write, in_process):
    write(before="import not_installed")
    with pytest.raises(ModuleNotFoundError, match="not_installed"):
        run(["demo", "--game", "mine:GAME"])


@pytest.mark.parametrize("hook", ["populate", "join"])
def test_an_exception_in_the_servers_process_keeps_its_traceback(write, shell, hook):
    write(f"{hook}=lambda *_: 1 / 0")
    demo = shell.start("demo", "--game", "mine:GAME", *BRIEF)
    _, errors = demo.communicate(timeout=60)
    assert demo.returncode == 1
    assert 'mine.py", line 4' in errors
    assert "ZeroDivisionError" in errors


def test_the_demo_of_another_game_counts_bodies_and_keeps_its_prints_out_of_the_json(write, shell):
    write(
        "populate=lambda world: print('filling') or world.spawn('score', (0, 0)),"
        "bot=lambda world, puck: print('thinking of a', puck.kind) or Keys(x=1)",
        before="print('loading')",
    )
    demo = shell.start("demo", "--game", "mine:GAME", *BRIEF, "--json", prelude=QUICKLY)
    status, output, errors = shell.finish(demo)
    assert status == 0, errors
    figures = json.loads(output)
    assert (figures["players"], figures["awake_bodies"], figures["dormant_bodies"]) == (1, 1, 0)
    assert not re.search("car|driv", output)
    assert "filling" in errors
    assert "thinking of a puck" in errors


def test_a_game_in_a_file_elsewhere_gets_a_table_with_no_cars_in_it(shell):
    output = shell.succeeds("demo", "--game", f"{arena.__file__}:ARENA", *BRIEF, prelude=QUICKLY)
    assert "Bodies dormant" in output
    assert not re.search("car|driv|park", output, re.IGNORECASE)


def test_a_client_that_declares_another_game_is_told_the_difference(write, shell):
    write("input=Wider", "@dataclass(frozen=True)\nclass Wider(Keys):\n    x: float = real(-2, 2)")
    _, invite = shell.serve("--game", "arena:ARENA")
    line = shell.fails("bots", invite, "--game", "mine:GAME", "--count", 1)
    assert re.search("input x is '-1 to 1.* on the server but '-2 to 2.* here", line)


@pytest.mark.skipif(sys.platform == "win32", reason="pip cannot make a Windows command from Linux")
def test_the_installed_command_looks_for_a_module_in_the_current_folder(write, tmp_path):
    command = [Path(sys.executable).with_name("wingmirror"), "play", "--game", "mine:MISSING"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert f"There is no 'MISSING' in {tmp_path / 'mine.py'}" in done.stderr
