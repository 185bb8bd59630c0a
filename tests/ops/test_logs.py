import json
import logging

import pytest

from wingmirror.cli.terminal import show_log
from wingmirror.ops.logs import JsonFormatter

FORGERY = "ann\n2026-01-01 00:00:00 bob was banned\x1b[2J\u202e\u2028"


@pytest.fixture
def logged(capsys, monkeypatch):
    def log_with(formatter):
        logger = logging.getLogger("wingmirror")
        monkeypatch.setattr(logger, "handlers", [])
        show_log(logger.level, formatter)
        logger.error("%s", FORGERY, exc_info=ValueError(FORGERY), extra={"player_name": FORGERY})
        return capsys.readouterr().err.splitlines()

    return log_with


def test_a_players_text_cannot_forge_a_line_of_text_even_through_a_traceback(logged):
    first, *traceback = logged(None)
    assert "bob was banned" in first
    assert "ValueError" in traceback[0]
    assert all(line.startswith("    ") for line in traceback)
    assert "".join([first, *traceback]).isprintable()


def test_a_players_text_survives_whole_in_one_line_of_json(logged):
    [line] = logged(JsonFormatter())
    entry = json.loads(line)
    assert entry["message"] == entry["player_name"] == FORGERY
    assert "ValueError" in entry["traceback"]
    assert line.isprintable()
