"""Two homes, each behind a router that translates addresses, with one cable for an internet.

    host - host's router (miniupnpd) - friend's router - friend

Each is a network namespace. The program that builds them must itself be the first process of new
namespaces with no way out, so the public addresses here, and every search for a router, stay in.
"""

import os
import socket
import subprocess
import time

HOST, FRIEND = "192.168.1.20", "192.168.1.30"
# These stand for addresses of the internet: miniupnpd refuses the ranges that are kept for tests.
HOST_PUBLIC, FRIEND_PUBLIC = "11.0.0.1", "11.0.0.2"

# Nothing comes in from outside but replies, and what miniupnpd lets in.
FIREWALL = """
table inet filter {
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
    chain input { type filter hook input priority 0; iifname wan drop; }
    chain forward {
        type filter hook forward priority 0; policy drop;
        iifname lan accept; ct state established,related accept; jump miniupnpd
    }
    chain prerouting { type nat hook prerouting priority -100; jump prerouting_miniupnpd; }
    chain postrouting {
        type nat hook postrouting priority 100; jump postrouting_miniupnpd; oifname wan masquerade
    }
}
"""
DAEMON = """
ext_ifname=wan
listening_ip=lan
secure_mode=yes
enable_natpmp=no
clean_ruleset_interval=1
uuid=00000000-0000-0000-0000-000000000001
{rule} 1024-65535 192.168.1.0/24 1024-65535
"""


class Machine:
    def __init__(self):
        alone = os.getpid() == 1 and [name for _, name in socket.if_nameindex()] == ["lo"]
        assert alone, "run this through its test, in namespaces of its own"
        hold = ["unshare", "--net", "sh", "-c", "echo up; exec sleep 3000"]
        holder = subprocess.Popen(hold, stdout=subprocess.PIPE)
        holder.stdout.readline()
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]
        self.run("ip link set lo up")

    def run(self, command, **how):
        words = [*self.prefix, *command.split()]
        return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE, **how).stdout

    def start(self, *command, **how):
        return subprocess.Popen([*self.prefix, *command], text=True, **how)

    def set_address(self, device, address):
        self.run(f"ip -4 address flush dev {device}")
        self.run(f"ip address add {address}/24 dev {device}")
        self.run(f"ip link set {device} up")


class Router(Machine):
    def __init__(self, machine, address, folder):
        super().__init__()
        self._folder, self._daemon = folder, None
        self.run(f"ip link add name lan type veth peer name eth netns {machine.pid}")
        self.set_address("lan", "192.168.1.1")
        machine.set_address("eth", address)
        machine.run("ip route add default via 192.168.1.1")
        self.run("tee /proc/sys/net/ipv4/ip_forward", input="1")
        self.run("nft -f -", input=FIREWALL)

    def start_upnp(self, rule="allow"):
        """Start miniupnpd, or start it again with no mappings, as a router that reboots does."""
        self.stop_upnp()
        (settings := self._folder / "miniupnpd.conf").write_text(DAEMON.format(rule=rule))
        log = self._folder / "miniupnpd.log"
        with log.open("w") as file:
            command = ("miniupnpd", "-d", "-f", settings, "-P", self._folder / "miniupnpd.pid")
            self._daemon = self.start(*command, stdout=file, stderr=file)
        wait_until(lambda: ":1900" in self.run("ss -lun"), "miniupnpd's start", log.read_text)

    def stop_upnp(self):
        if self._daemon is not None:
            self._daemon.kill()
            self._daemon.wait()
        for chain in ("miniupnpd", "prerouting_miniupnpd"):
            self.run(f"nft flush chain inet filter {chain}")

    def searches(self):
        """Return how many searches for a router miniupnpd has seen since it started."""
        return (self._folder / "miniupnpd.log").read_text().count("M-SEARCH")

    def mappings(self):
        """Return the rules by which the router's kernel forwards ports."""
        rules = self.run("nft list chain inet filter prerouting_miniupnpd").splitlines()
        return [rule.strip() for rule in rules if "dnat" in rule]


def build(folder):
    """Return the host's machine, its router and the friend's machine."""
    host, friend = Machine(), Machine()
    near, far = Router(host, HOST, folder), Router(friend, FRIEND, folder)
    near.run(f"ip link add name wan type veth peer name wan netns {far.pid}")
    near.set_address("wan", HOST_PUBLIC)
    far.set_address("wan", FRIEND_PUBLIC)
    return host, near, friend


def wait_until(holds, what, details=str, seconds=60):
    deadline = time.perf_counter() + seconds
    while not holds():
        assert time.perf_counter() < deadline, f"waited in vain for {what}. {details()}"
        time.sleep(0.1)
