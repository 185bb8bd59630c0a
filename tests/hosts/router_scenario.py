"""Hosting through a real router daemon, in the namespaces of `homes`. Its test runs it."""

import json
import sys
import time
from pathlib import Path
from subprocess import PIPE

import homes
from homes import wait_until

LEASE = 4
# It maps a port for each line of its input, and answers with the result or the error.
MAP = f"""
import logging, sys
from wingmirror.engine.transport import port_mapping
from wingmirror.errors import WingmirrorError

logging.basicConfig(format="%(event)s: %(message)s")
port_mapping.LEASE_SECONDS = {LEASE}
for line in sys.stdin:
    try:
        if line.strip() == "close":
            mapping.close()
        elif line.strip() != "show":
            mapping = port_mapping.PortMapping(port_mapping.address_to_map("0.0.0.0"), int(line))
        print(f"{{mapping.public_address}}:{{mapping.public_port}}", flush=True)
    except WingmirrorError as error:
        print(error, flush=True)
"""


def join_by_the_invite(folder):
    host, router, friend = homes.build(folder)
    router.start_upnp()
    command, seen = (sys.executable, "-m", "wingmirror"), {}
    serve = (*command, "serve", "--print-invite", "--level", folder / "flat.level")
    server = host.start(*serve, "--host=0.0.0.0", stdout=PIPE)
    seen["invite by default"] = server.stdout.readline()
    seen["searches by default"] = router.searches()
    server.terminate()
    server.wait()

    server = host.start(*serve, "--upnp", stdout=PIPE, stderr=PIPE)
    seen["invite"] = server.stdout.readline()
    assert seen["invite"], server.stderr.read()
    seen["searches"] = router.searches()
    seen["while hosting"] = router.mappings()
    bots = friend.start(*command, "bots", "--count=1", "--seconds=1", stdin=PIPE, stdout=PIPE)
    bots.communicate(seen["invite"])
    seen["friend's status"] = bots.returncode
    server.terminate()
    seen["log"] = server.communicate()[1]
    seen["after a clean stop"] = router.mappings()
    return seen


def keep_the_lease(folder):
    host, router, _ = homes.build(folder)
    mapper = host.start(sys.executable, "-c", MAP, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    seen = {}

    def ask(line):
        print(line, file=mapper.stdin, flush=True)
        return mapper.stdout.readline().strip() or mapper.stderr.read()

    seen["no router"] = ask(26570)
    router.start_upnp("deny")
    seen["refused"] = ask(26570)
    router.set_address("wan", "100.64.0.9")
    router.start_upnp()
    seen["shared"] = ask(26570)
    router.set_address("wan", homes.HOST_PUBLIC)
    router.start_upnp()

    seen["mapped"] = ask(26570)
    held, until = [], time.perf_counter() + 2 * LEASE
    while time.perf_counter() < until:
        held.append(len(router.mappings()))
        time.sleep(0.25)
    seen["over two leases"] = sorted(set(held))

    router.set_address("wan", "11.0.0.7")
    router.start_upnp()
    wait_until(router.mappings, "the mapping's return")
    wait_until(lambda: ask("show") != seen["mapped"], "the new address")
    seen["after a reboot"] = ask("show")

    mapper.kill()
    seen["just after a kill"] = router.mappings()
    killed_at = time.perf_counter()
    wait_until(lambda: not router.mappings(), "the end of the lease")
    seen["seconds to expire"] = time.perf_counter() - killed_at
    seen["log"] = mapper.stderr.read()
    return seen


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
