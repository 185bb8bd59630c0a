import subprocess
import sys
from importlib.metadata import version

import pytest

from wingmirror.cli.app import run
from wingmirror.cli.terminal import inert, print_table

INVITE = f"wingmirror://127.0.0.1:1/{'0' * 64}"


def test_help_lists_the_commands_without_loading_the_engine():
    command = [sys.executable, "-X", "importtime", "-m", "wingmirror", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    for name in ("play", "serve", "join", "bots", "demo", "bench"):
        assert name in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "rapier3d", "panda3d", "qh3"}


def test_the_version_is_the_packages(shell):
    assert shell.succeeds("--version") == f"wingmirror {version('wingmirror')}\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["fly"], "No such command"),
        (["serve", "--colour"], "No such option"),
        (["serve", "--port", "70000"], "--port"),
        (["serve", "--port", "http"], "--port"),
        (["serve", "--max-players", "0"], "--max-players"),
        (["serve", "--host", "127.0.0.1:80"], "--host"),
        (["serve", "--advertise", "two words"], "--advertise"),
        (["serve", "--invite-file", "missing/invite"], "no such folder"),
        (["serve", "--invite-file", "."], "it is a folder"),
        (["demo", "--seconds", "nan"], "--seconds"),
        (["demo", "--seconds", "inf"], "--seconds"),
        (["demo", "--seconds", "-1"], "--seconds"),
        (["demo", "--bots", "0"], "--bots"),
        (["demo", "--screenshot", "missing/view.png"], "no such folder"),
        (["bots"], "INVITE"),
        (["bots", "nonsense"], "not a valid invite"),
        (["bots", INVITE, "--count", "0"], "--count"),
        (["bots", INVITE, "--seconds", "0"], "--seconds"),
        (["join", "wingmirror://127.0.0.1:1/abc"], "fingerprint"),
        (["play", "--remotes", "guessed"], "--remotes"),
        (["play", "--rtt", "nan"], "--rtt"),
        (["play", "--jitter", "-1"], "--jitter"),
        (["play", "--loss", "5"], "0.05 for 5 %"),
        (["play", "--advertise", "example.org"], "add --host"),
        (["bench", "nothing"], "Choose: "),
    ],
)
def test_a_mistake_gives_one_line_and_a_failing_status(
    arguments, expected, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert run(arguments) > 0
    output, errors = capsys.readouterr()
    [line] = errors.splitlines()
    assert expected in line
    assert output == ""


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="there is always a display")
@pytest.mark.parametrize("arguments", [["play"], ["join", INVITE]])
def test_with_no_display_the_demo_is_named(shell, arguments):
    assert "wingmirror demo" in shell.fails(*arguments)


def test_text_is_made_inert_and_stays_readable():
    assert inert("Zo\u00eb\x1b[2J\r\n\x9b\u202e") == "Zo\u00eb\\x1b[2J\\r\\n\\x9b\\u202e"


def test_a_table_shows_markup_as_plain_text(capsys):
    print_table("[/title]", ["[red]who"], [["[link=x]ann[/] :smile:"]], "[/note]")
    output = capsys.readouterr().out
    for text in ("[/title]", "[red]who", "[link=x]ann[/] :smile:", "[/note]"):
        assert text in output
