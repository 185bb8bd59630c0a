"""Real processes on two hosts, which are network namespaces of the test's own."""

import pytest

from wingmirror import Level


@pytest.mark.slow
def test_bots_keep_their_characters_through_loss_a_partition_and_a_new_address(
    run_isolated, tmp_path
):
    Level.flat(400).save(level := tmp_path / "flat.level")
    report = run_isolated("scenario.py", level)

    before, *later = report["characters"].values()
    assert len({number for number, _ in before}) == 3
    assert later == [before, before]
    assert report["log"].count(" joined") == 3
    assert report["log"].count(" is back") >= 3
    assert " left" not in report["log"]
    assert "has stopped" in report["ended"]
    assert report["seconds"] < 10
