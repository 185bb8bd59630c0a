"""The servers that the start screen's choices stand for."""

import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from wingmirror.cli.start import host_options
from wingmirror.viewer.start.pages import Audience, HostChoice


def test_only_the_choice_of_the_internet_asks_the_router_and_alone_nobody_can_connect():
    options = {each: host_options(HostChoice(each, port=7), None) for each in Audience}
    assert [each for each in Audience if options[each].upnp] == [Audience.INTERNET]
    assert [each for each in Audience if options[each].host == "127.0.0.1"] == [Audience.NOBODY]
    assert not any(each.public for each in options.values())
