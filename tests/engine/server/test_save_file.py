"""A save's file, through a small game that keeps its players' coins."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from arena import ARENA
from recordings import opened

from wingmirror import WingmirrorError
from wingmirror.engine import System, open_server
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.engine.recording.verify import verify
from wingmirror.engine.server import save_file
from wingmirror.engine.server.save_file import SaveFile
from wingmirror.lab import Match


def populate(world):
    for x in world.store.table("level").get("crates", ()):
        world.spawn("crate", (x, 9))


def joined(world, puck, name):
    puck.coins = world.store.table("coins").get(name, 10) + 1


def save(world):
    for puck in world.players.values():
        world.store.table("coins")["ann"] = puck.coins


GAME = replace(ARENA, populate=populate, joined=joined, save=save, leave=lambda w, _: save(w))


@pytest.fixture
def path(tmp_path):
    with Match(game=GAME, save=tmp_path / "it.sqlite") as match:
        match.world.store.table("coins").update(ann=40, bob=123_456)
        match.world.store.table("level")["crates"] = [4, 8]
    return tmp_path / "it.sqlite"


def coins_in(path):
    with Match(game=GAME, save=path) as match:
        return dict(match.world.store.table("coins"))


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def wait_for_the_writer(match):
    match.server.checkpoints._file.wait()


def test_the_store_outlasts_a_reset_and_a_restart(path):
    with Match(game=GAME, save=path) as match:
        ann = match.join("ann")
        match.world[ann.character].coins += 100
        match.server.reset()
        assert match.world[ann.character].coins == 142
        del match.world.store.table("coins")["bob"]
    assert coins_in(path) == {"ann": 142}
    assert list(path.parent.iterdir()) == [path]


def test_a_recording_verifies_without_the_save_and_holds_only_what_was_read(path, tmp_path):
    with Match(game=GAME, save=path) as match, Recorder(match.server, tmp_path / "it.wmr"):
        match.run(0.5)
        assert match.world[match.join("ann").character].coins == 41
        match.run(2)
    recording = opened((tmp_path / "it.wmr").read_bytes())
    result = verify(recording, GAME)
    assert (result.how, result.ticks) == ("", match.world.tick)
    assert dict(result.world.store.table("coins")) == {"ann": 41}


def test_ticks_go_on_while_the_disk_hangs_and_the_save_then_catches_up(path, monkeypatch):
    disk, write, writes = threading.Event(), save_file._write, []

    def hang(database, changes):
        writes.append(dict(changes))
        disk.wait(30)
        write(database, changes)

    monkeypatch.setattr(save_file, "_write", hang)
    with Match(game=GAME, save=path) as match:
        for coins in range(5):
            match.world.store.table("coins")["bob"] = coins
            match.run(2)
        assert len(writes) <= 1
        disk.set()
    assert len(writes) <= 2
    assert coins_in(path)["bob"] == 4


def test_a_slow_server_saves_by_the_time_that_its_ticks_take(path):
    with Match(game=GAME, save=path) as match:
        match.world.store.table("coins")["bob"] = 7
        for _ in range(11):
            match.step()
            match.server.note_tick_time(0.2)
        assert match.server.checkpoints._file.entries["coins"]["bob"] == b"7"


def test_a_full_disk_is_reported_keeps_the_last_checkpoint_whole_and_can_be_got_over(
    path, tmp_path, caplog
):
    with Match(game=GAME, save=path) as match:
        checkpoints, coins = match.server.checkpoints, match.world.store.table("coins")
        # SQLite treats this limit as it does a full disk.
        checkpoints._file._database.execute("PRAGMA max_page_count = 1")
        coins.update(ann=0, bob="x" * 100_000)
        match.run(4)
        wait_for_the_writer(match)
        assert "full" in checkpoints.problem
        assert caplog.text.count("cannot be written") == 1
        assert coins_in(shutil.copy(path, tmp_path / "copy")) == {"ann": 40, "bob": 123_456}
        assert coins_in(checkpoints.back_up(tmp_path / "rescued").result()) == coins
        checkpoints._file._database.execute("PRAGMA max_page_count = 1000")
        match.run(2)
        wait_for_the_writer(match)
        assert checkpoints.problem is None
    assert coins_in(path) == coins


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_a_save_that_was_deleted_under_the_server_is_not_passed_off_as_written(path):
    match = Match(game=GAME, save=path)
    path.unlink()
    match.world.store.table("coins")["ann"] = 1
    with pytest.raises(WingmirrorError, match="could not be written"):
        match.close()


def test_nothing_is_written_from_a_tick_or_a_save_hook_that_failed_half_way(path):
    def rob(world):
        world.store.table("coins")["ann"] = 0
        raise KeyError("before it reached the robber")

    robbing = replace(GAME, after_physics=[System(rob, predicted=False)])
    with pytest.raises(KeyError), Match(game=robbing, save=path) as match:
        match.step()
    host = open_server(replace(GAME, save=rob), save=path)
    with pytest.raises(WingmirrorError, match=r"out of date.*robber"):
        host.close()
    assert coins_in(path)["ann"] == 40


def overwrite(start, data):
    def damage(path):
        with path.open("r+b") as file:
            file.seek(start)
            file.write(data)

    return damage


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"x"), "not a"),
        (lambda path: path.write_text("my notes\n" * 999, encoding="utf-8"), "not a save"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (overwrite(8192, b"\xff" * 64), "damaged"),
        (lambda path: run_sql(path, "UPDATE entries SET value = '{' WHERE key = 'bob'"), "'bob'"),
        (lambda path: run_sql(path, "DROP TABLE entries"), "damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "upgrade Wingmirror"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a Wingmirror save"),
        (lambda path: run_sql(path, "UPDATE save SET game = 'golf'"), "of the game 'golf'"),
    ],
)
def test_a_file_that_will_not_do_is_refused_and_left_as_it_was(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(WingmirrorError, match=message):
        Match(game=GAME, save=path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_save_that_another_server_has_open_is_refused(path, monkeypatch):
    monkeypatch.setattr(save_file, "_LOCK_WAIT_SECONDS", 0)
    elsewhere = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('SELECT * FROM save')"
    with Match(game=GAME, save=path):
        with pytest.raises(WingmirrorError, match="open in another server"):
            SaveFile(path, "arena")
        # That attempt has not cost the first its lock, as closing any of a file's handles can.
        other = subprocess.run([sys.executable, "-c", elsewhere, path], capture_output=True)
        assert b"locked" in other.stderr
    assert coins_in(path)["ann"] == 40


def test_a_backup_is_of_this_moment_and_replaces_nothing(path, tmp_path):
    with open_server(GAME, save=path) as host:
        host.world.store.table("coins")["ann"] = 41
        backup = host.back_up(tmp_path / "backup")
        host.world.store.table("coins")["ann"] = 42
        assert coins_in(backup.result())["ann"] == 41
        for bad in (path, tmp_path / "backup", tmp_path / "no" / "folder"):
            with pytest.raises(WingmirrorError, match="backup"):
                host.back_up(bad).result()
    assert coins_in(path)["ann"] == 42
    assert sorted(tmp_path.iterdir()) == [tmp_path / "backup", path]


def test_unasked_a_server_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("WINGMIRROR_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with open_server(GAME) as host, Match(game=GAME) as match:
        match.join("ann")
        match.run(2)
        with pytest.raises(WingmirrorError, match="keeps no save"):
            host.back_up("backup")
    assert list(Path().iterdir()) == []
