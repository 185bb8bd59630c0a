import gc
import weakref

import pytest

from wingmirror import Level
from wingmirror.engine import open_server
from wingmirror.engine.runtime.heap import freeze_heap
from wingmirror.ops.console import Console
from wingmirror.parts import CITY

ABSENT = "0123456789abcdef"


@pytest.fixture
def console():
    with open_server(CITY, Level.flat(50)) as host:
        yield Console(host, invite=str, new_invite=pytest.fail, status=dict, stop=pytest.fail)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("kick", "`kick WHO [REASON]`"),
        ("unban two words", "in quotes"),
        ("reset now", "`reset`"),
        ("fly", "`help`"),
        ("unban nobody", "nobody"),
    ],
)
def test_a_wrong_command_says_how_to_write_it(console, line, expected):
    answer = console.run(line.split())
    assert answer.failed
    assert expected in answer.message


def test_someone_who_has_left_can_be_banned_by_their_id(console):
    assert not console.run(["BAN", ABSENT, "for", "good"]).failed
    [ban] = console.run(["bans"]).rows
    assert (ban["id"], ban["reason"]) == (ABSENT, "for good")


def test_a_reset_frees_at_once_what_the_level_has_made_since_the_heap_was_frozen():
    class Part:
        def __init__(self, _world):
            self.itself = self

    with open_server(CITY, Level.flat(50)) as host:
        freeze_heap()
        old = weakref.ref(host.world.part(Part))
        try:
            Console(host, invite=str, new_invite=pytest.fail, status=dict, stop=pytest.fail).run(
                ["reset"]
            )
            assert old() is None
        finally:
            gc.unfreeze()


def test_a_backup_goes_into_a_folder_that_is_named_as_in_a_shell(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    (folder := tmp_path / "my backups").mkdir()
    with open_server(CITY, Level.flat(50), save=tmp_path / "town.sqlite") as host:
        console = Console(host, invite=str, new_invite=pytest.fail, status=dict, stop=pytest.fail)
        answer = console.run(["backup", "~/my", "backups"])()
    [backup] = folder.iterdir()
    assert (answer.message, backup.name[:7]) == (f"Backed up to {backup}", "town.20")
