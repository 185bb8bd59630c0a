"""Opening a port on a real router daemon. No search for one leaves the test's namespaces."""

import pytest

from wingmirror import Level
from wingmirror.engine.transport.invite import Invite

pytestmark = pytest.mark.slow


def test_a_friend_behind_another_router_joins_by_the_invite_alone(run_isolated, tmp_path):
    Level.flat(400).save(tmp_path / "flat.level")
    seen = run_isolated("router_scenario.py", "join_by_the_invite", tmp_path, needs=["miniupnpd"])

    assert Invite.parse(seen["invite by default"]).host == "192.168.1.20"
    assert seen["searches by default"] == 0 < seen["searches"]
    assert Invite.parse(seen["invite"]).host_port == "11.0.0.1:26570"
    [rule] = seen["while hosting"]
    assert "192.168.1.20:26570" in rule
    assert seen["friend's status"] == 0
    assert " joined" in seen["log"]
    assert seen["after a clean stop"] == []


def test_a_lease_is_renewed_until_a_kill_and_each_failure_is_explained(run_isolated, tmp_path):
    seen = run_isolated("router_scenario.py", "keep_the_lease", tmp_path, needs=["miniupnpd"])

    by_hand = "forward UDP port 26570 to 192.168.1.20"
    assert seen["no router"].startswith("No router answered.")
    assert seen["refused"].startswith("The router refused")
    assert by_hand in seen["no router"]
    assert by_hand in seen["refused"]
    assert "shares one address" in seen["shared"]
    assert "overlay network" in seen["shared"]

    assert seen["mapped"] == "11.0.0.1:26570"
    assert seen["over two leases"] == [1]
    assert seen["after a reboot"] == "11.0.0.7:26570"
    assert "port_moved: The public address is now 11.0.0.7:26570" in seen["log"]
    assert len(seen["just after a kill"]) == 1
    assert seen["seconds to expire"] < 30
