"""Which save a command keeps, and the save of a real server."""

import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from wingmirror import Level, WingmirrorError
from wingmirror.cli.hosting import HostOptions
from wingmirror.cli.saves import default_save, with_a_free_save
from wingmirror.cli.server_process import ServerProcess
from wingmirror.engine import connect
from wingmirror.engine.server import save_file
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.ops.host_requests import HostRequest
from wingmirror.parts import CITY


def test_each_level_file_has_one_save_however_it_is_named_or_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = default_save("city", Path("My town.json"))
    Level.flat(50).save(tmp_path / "My town.json")
    assert default_save("city", tmp_path / "a" / ".." / "My town.json") == first
    assert first.name.startswith("city.my_town-")
    others = [("city", Path("a/My town.json")), ("city", None), ("../x", None), ("../X", None)]
    saves = {first, *(default_save(*each) for each in others)}
    assert (len(saves), {each.parent for each in saves}) == (5, {first.parent})


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(save_file, "_LOCK_WAIT_SECONDS", 0)
    default = tmp_path / "g.l.sqlite"
    return lambda port: closing(with_a_free_save(lambda p: SaveFile(p, "g"), default, "::", port))


def test_a_server_whose_own_save_is_busy_is_refused_and_never_given_an_empty_one(start):
    with start(1):
        pass
    with start(0), pytest.raises(WingmirrorError, match="open in another server"):
        start(1)
    with start(1) as again:
        assert again.path.name == "g.l.sqlite"


def test_a_second_server_on_a_level_says_so_and_keeps_to_a_save_of_its_own(start, caplog):
    with start(1) as first, start(2) as second, start(0) as third:
        names = [each.path.name for each in (first, second, third)]
    assert names == ["g.l.sqlite", "g.l.port-2.sqlite", "g.l.2.sqlite"]
    assert caplog.text.count("open in another server") == 2
    with start(2) as second:
        assert second.path.name == "g.l.port-2.sqlite"


@contextmanager
def joined(invite, name):
    with connect(CITY, invite, name, keep_identity=False) as guest:
        while not guest.client.ready:
            guest.poll()
            guest.raise_if_ended()
            time.sleep(0.01)
        with guest.kept_alive():
            yield


def names_in(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT json_extract(value, '$.name') FROM entries WHERE table_name = 'players'"
        return [name for (name,) in database.execute(query)]


@pytest.mark.slow
def test_serve_saves_by_default_and_the_console_backs_it_up(shell, flat):
    server, invite = shell.serve("--level", flat, "--no-quic-process")
    with joined(invite, "ann"):
        assert "Backed up to" in shell.succeeds("console", "backup", "my backup")
    assert names_in(shell.folder / "my backup") == ["ann"]
    assert "exists" in shell.fails("console", "backup", "my backup")
    server.terminate()
    assert shell.finish(server)[0] == 0
    [save] = (shell.folder / "home" / "saves").iterdir()
    assert names_in(save) == ["ann"]


@pytest.mark.slow
def test_the_server_of_play_answers_its_host_and_saves_as_it_ends(flat, tmp_path):
    options = HostOptions(level=flat, throwaway=True, keeps_save=True, save=tmp_path / "it")
    with (
        ServerProcess(options) as server,
        joined(server.invites.for_this_machine, "bob"),
    ):
        state = server.ask(HostRequest("announce", -1, "Zoë\n" * 99)).result()
        assert (state.guests, state.keeps_save) == (((1, "bob"),), True)
        assert "1 to 120" in state.message
    assert names_in(tmp_path / "it") == ["bob"]
