"""The ways of other routers than miniupnpd, on a stand-in. Nothing here sends a packet."""

import time

import pytest

from wingmirror.engine import WingmirrorError
from wingmirror.engine.transport import port_mapping
from wingmirror.engine.transport.port_mapping import PortMapping, address_to_map
from wingmirror.engine.transport.upnp import RouterError, is_served_by

HERE, NEIGHBOUR = "192.168.1.20", "192.168.1.21"


class StandIn:
    def __init__(self):
        self.address, self.only_permanent, self.is_down = "11.0.0.1", False, False
        self.table = {}

    async def public_address(self):
        return self.address

    async def call(self, action, **arguments):
        port = arguments["NewExternalPort"]
        if self.is_down:
            raise RouterError
        if action == "AddPortMapping":
            if self.only_permanent and arguments["NewLeaseDuration"]:
                raise RouterError(725)
            self.table[port] = arguments
        elif port not in self.table:
            raise RouterError(714)
        return self.table.pop(port) if action == "DeletePortMapping" else self.table[port]


@pytest.fixture(autouse=True)
def router(monkeypatch):
    stand_in = StandIn()

    async def find_router(_):
        return stand_in

    monkeypatch.setattr(port_mapping, "find_router", find_router)
    return stand_in


def test_a_port_that_another_machine_has_is_left_to_it(router):
    theirs = PortMapping(NEIGHBOUR, 26570)
    ours = PortMapping(HERE, 26570)
    assert (ours.public_port, router.table[27570]["NewInternalPort"]) == (27570, 26570)
    ours.close()
    assert [each["NewInternalClient"] for each in router.table.values()] == [NEIGHBOUR]
    theirs.close()


def test_a_mapping_that_has_passed_to_another_machine_is_not_removed(router):
    ours = PortMapping(HERE, 26570)
    router.table[26570]["NewInternalClient"] = NEIGHBOUR
    ours.close()
    assert list(router.table) == [26570]


def test_a_router_with_no_leases_is_used_with_a_warning(router, caplog):
    router.only_permanent = True
    mapping = PortMapping(HERE, 26570)
    assert router.table[26570]["NewLeaseDuration"] == 0
    assert "stays open" in caplog.text
    mapping.close()
    assert not router.table


def test_a_router_that_has_gone_does_not_keep_a_server_from_stopping(router, caplog):
    mapping = PortMapping(HERE, 26570)
    router.is_down = True
    mapping.close()
    assert "did not confirm" in caplog.text


def test_a_failed_renewal_is_a_problem_until_one_succeeds(router, monkeypatch):
    def wait_until(holds):
        deadline = time.perf_counter() + 30
        while not holds():
            assert time.perf_counter() < deadline
            time.sleep(0.005)

    monkeypatch.setattr(port_mapping, "LEASE_SECONDS", 0.04)
    mapping = PortMapping(HERE, 26570)
    router.is_down = True
    wait_until(lambda: mapping.problem)
    assert "stopped answering" in mapping.problem
    router.is_down = False
    wait_until(lambda: mapping.problem is None)
    mapping.close()


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("100.127.3.4", "Your provider shares"),
        ("192.168.0.2", "behind another one"),
        ("0.0.0.0", "no public address"),
        ("\x1b[2J", "no public address"),
    ],
)
def test_no_port_is_opened_where_the_internet_could_not_reach_it(router, address, why):
    router.address = address
    with pytest.raises(WingmirrorError, match=why):
        PortMapping(HERE, 26570)
    assert not router.table


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "2001:db8::7"])
def test_a_server_that_the_router_cannot_reach_is_refused(host):
    with pytest.raises(WingmirrorError, match=r"Give 0\.0\.0\.0"):
        address_to_map(host)


def test_a_device_is_asked_only_where_it_answered_from():
    assert is_served_by("http://192.168.1.1:5000/root.xml", "192.168.1.1")
    for url in ("http://192.168.1.2/", "http://192.168.1.1@example.org/", "file:///a", "http://["):
        assert not is_served_by(url, "192.168.1.1")
