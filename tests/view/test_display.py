import subprocess
import sys

import pytest

from wingmirror.errors import WingmirrorError
from wingmirror.view.display import require_display

WITHOUT_PANDA = """
import os, sys
sys.modules["panda3d"] = None
os.environ["DISPLAY"] = "anything"
from wingmirror.errors import WingmirrorError
from wingmirror.view.display import require_display
from wingmirror.view.screenshot import Screenshotter
for attempt in (require_display, Screenshotter):
    try:
        attempt()
    except WingmirrorError as error:
        print(error)
"""


def test_with_no_display_the_error_names_the_demo(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(WingmirrorError, match="wingmirror demo"):
        require_display()


def test_without_panda3d_the_errors_name_the_extra():
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_PANDA], text=True)
    assert ["`view` extra" in line for line in output.splitlines()] == [True, True]
