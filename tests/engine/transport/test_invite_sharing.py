import sys

import pytest

from wingmirror.engine import WingmirrorError, read_invite, share_invite

SECRET = "5e" * 16
PUBLIC = f"wingmirror://127.0.0.1:1/{'0' * 64}"
INVITE = f"{PUBLIC}/{SECRET}"


def test_a_log_gets_a_public_invite_and_never_a_private_one(capsys):
    share_invite(PUBLIC)
    share_invite(INVITE)
    out, errors = capsys.readouterr()
    assert out == f"{PUBLIC}\n"
    assert "private" in errors
    assert SECRET not in errors


def test_an_invite_goes_through_a_private_file_which_replaces_only_an_invite(tmp_path):
    share_invite(PUBLIC, path := tmp_path / "invite.txt")
    share_invite(INVITE, path)
    assert read_invite(path) == INVITE
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0
    path.write_bytes(notes := f"my notes: {INVITE}".encode())
    assert read_invite(path) == INVITE
    with pytest.raises(WingmirrorError, match="holds something else"):
        share_invite(INVITE, path)
    assert path.read_bytes() == notes


def test_an_invite_that_is_given_as_the_file_is_not_quoted():
    with pytest.raises(WingmirrorError, match="Cannot read the invite") as error:
        read_invite(INVITE)
    assert SECRET not in str(error.value)
