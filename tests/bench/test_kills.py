import sys

import pytest

from wingmirror.bench import kills


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs fork and SIGKILL")
def test_a_killed_server_leaves_a_save_with_no_item_doubled_or_lost():
    figures = kills.run(4).figures
    assert figures["wrong"] == 0
    assert set(figures["found_in"]) == {"person", "car", "container", "pile"}
