import io
import os
import select

import pytest
from processes import needs_posix

from wingmirror import WingmirrorError
from wingmirror.cli.app import run
from wingmirror.cli.invites import take_invite
from wingmirror.engine.transport.invite_sharing import may_print

SECRET = "5e" * 16
PUBLIC = f"wingmirror://127.0.0.1:1/{'0' * 64}"
INVITE = f"{PUBLIC}/{SECRET}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_invite_is_read_from_a_file_as_editors_save_it(tmp_path, encoding):
    (path := tmp_path / "invite.txt").write_text(f"\r\n{INVITE}\r\n", encoding)
    assert str(take_invite(None, path)) == INVITE
    with pytest.raises(WingmirrorError, match="write --invite-file"):
        take_invite(str(path), None)


def test_an_invite_can_be_piped_in(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{INVITE}\nmore".encode())))
    assert str(take_invite(None, None)) == INVITE


@needs_posix
def test_an_invite_is_asked_for_at_a_terminal_and_not_shown(shell):
    keyboard, terminal = os.openpty()
    join = shell.start("bots", "--game", "nonsense", stdin=terminal, start_new_session=True)
    assert join.stderr.read(16) == "Paste the invite"
    os.write(keyboard, f"{INVITE}\n".encode())
    # The game is looked for only once the invite has been read.
    assert "--game needs" in shell.finish(join)[2]
    assert select.select([keyboard], [], [], 0)[0] == []
    os.close(keyboard)
    os.close(terminal)


def test_only_a_public_invite_is_printed_to_a_log(capsys):
    assert may_print(PUBLIC)
    assert not may_print(INVITE)


@pytest.mark.parametrize(
    "arguments",
    [[INVITE], ["join", "ann", INVITE], ["join", "--invite-file", INVITE], ["play", INVITE]],
)
def test_an_error_in_a_log_does_not_quote_the_secret(arguments, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert run(arguments) > 0
    errors = capsys.readouterr().err
    assert "127.0.0.1:1" in errors
    assert SECRET[:8] not in errors
