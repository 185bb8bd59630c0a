from wingmirror.cli import hosting
from wingmirror.net.udp import UdpSocket


def test_a_server_on_every_address_invites_others_by_one_that_they_can_use(flat, monkeypatch):
    # Only the report of the address is a wildcard, so that the test opens no port to the world.
    monkeypatch.setattr(UdpSocket, "address", ("0.0.0.0", 26570))
    monkeypatch.setattr(hosting, "own_address", lambda: "192.0.2.7")
    host, invites = hosting.open_host(hosting.Hosting(flat, private=True))
    host.run(should_stop=lambda: True)
    assert invites.for_others.place == "192.0.2.7:26570"
    assert invites.for_this_machine.place == "127.0.0.1:26570"
