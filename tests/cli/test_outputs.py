"""No option that names an output file loses what was in it."""

import os

import pytest
from processes import IS_WINDOWS

from wingmirror import Level, WingmirrorError
from wingmirror.cli.app import run
from wingmirror.cli.outputs import Output

INVITE = f"wingmirror://127.0.0.1:1/{'0' * 64}/{'5e' * 16}"


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        # Each would fail in another way if its work were begun.
        ("level generate --blocks 99 -o mine", "mine"),
        ("level import missing.osm -o mine", "mine"),
        ("level plot missing.json -o mine", "mine"),
        ("level plot missing.json", "missing.png"),
        ("demo --level missing.json --screenshot mine", "mine"),
        ("bench --level missing.json --plots .", "load.png"),
        ("serve --level missing.json --invite-file mine", "mine"),
        ("serve --level missing.json --record mine", "mine"),
    ],
)
def test_an_existing_file_is_refused_before_the_work(tmp_path, capsys, line, name):
    (tmp_path / name).write_text(notes := f"{INVITE}\nand my notes")
    assert run(line.split()) == 1
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == notes


@pytest.mark.parametrize(
    "line",
    [
        "level plot mine -o link",
        "serve --level mine --invite-file link",
        "serve --level mine --record mine",
        "serve --settings mine --invite-file mine",
        "serve --level mine --record new --invite-file new",
        "demo --level mine --screenshot mine",
    ],
)
def test_not_even_force_replaces_a_file_that_the_command_uses(tmp_path, capsys, line):
    (tmp_path / "mine").write_text("version = 1")
    if "link" in line:
        if IS_WINDOWS:
            pytest.skip("making a link takes a privilege on Windows")
        (tmp_path / "link").symlink_to("mine")
    assert run([*line.split(), "--force"]) == 1
    assert "for another option" in capsys.readouterr().err
    assert (tmp_path / "mine").read_text() == "version = 1"


def test_force_replaces(tmp_path):
    (tmp_path / "mine").write_text("old")
    assert run(["level", "generate", "--blocks", "1", "-o", "mine", "--force"]) == 0
    assert Level.load(tmp_path / "mine") == Level.city(0, 1)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = Output(tmp_path / "mine", "the plot", force=False)
    output.path.write_text("precious")
    with pytest.raises(WingmirrorError, match="it exists"):
        output.write(b"new")
    assert output.path.read_text() == "precious"


def test_an_empty_file_and_a_device_need_no_force(tmp_path):
    (path := tmp_path / "empty").touch()
    for each in (path, tmp_path / os.devnull):
        Output(each, "the plot", force=False).write(b"new")
    assert path.read_bytes() == b"new"
