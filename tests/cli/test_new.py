import runpy
import sys

import pytest

from wingmirror.cli.app import run
from wingmirror.cli.windows import load_presented
from wingmirror.lab import Match
from wingmirror.presentation import Table


@pytest.fixture(autouse=True)
def _in_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("game", None)


def test_a_new_game_passes_its_own_lag_test_and_has_a_presentation(tmp_path):
    assert run(["new", "games/Zoë 2"]) == 0
    folder = tmp_path / "games" / "Zoë 2"
    assert {path.name for path in folder.iterdir()} == {"README.md", "game.py", "test_lag.py"}
    game = load_presented(f"{folder / 'game.py'}:GAME")
    assert game.name == "Zoë 2"
    runpy.run_path(str(folder / "test_lag.py"), run_name="__main__")
    ann = Match(game=game).join("ann")
    table, *_ = game.presentation.hud(ann.client.world, ann.client.world[ann.character])
    assert table == Table([("ann", 0)], heading=("Player", "Score"), highlight=0)


@pytest.mark.parametrize("name", ["mine", ".", "", 'a"b', "a" * 41, "mine/game.py/deeper"])
def test_a_name_that_cannot_be_used_gives_one_line_and_changes_nothing(tmp_path, capsys, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "game.py").write_text("precious", "utf-8")
    assert run(["new", name]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "game.py"]
    assert (tmp_path / "mine" / "game.py").read_text("utf-8") == "precious"
