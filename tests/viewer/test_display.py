import subprocess
import sys

import pytest

from wingmirror.errors import WingmirrorError
from wingmirror.viewer.display import require_display, require_panda

WITHOUT_PANDA = """
import os, sys
sys.modules["panda3d"] = None
os.environ["DISPLAY"] = "anything"
from wingmirror.errors import WingmirrorError
from wingmirror.viewer.display import require_display
from wingmirror.viewer.screenshot import Screenshotter
for attempt in (require_display, lambda: Screenshotter(None)):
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


@pytest.mark.parametrize("module", ["pymupdf_fonts", "copykitten", "tomlkit"])
def test_the_rest_of_the_extra_is_asked_for_too(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(WingmirrorError, match=f"needs {module}: .*`view` extra"):
        require_panda()


def test_on_a_python_that_panda3d_has_no_wheel_for_the_error_gives_the_range(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "panda3d", None)
        patch.setattr(sys, "version_info", (3, 15, 0, "final", 0))
        with pytest.raises(WingmirrorError, match=r"Python 3\.11 to 3\.14.* no wheel for 3\.15"):
            require_panda()
