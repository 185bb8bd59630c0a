"""Finds the address by which others can reach this machine, without sending anything."""

import contextlib
import ctypes
import ipaddress
import socket
import struct
import sys
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"


def own_address() -> str:
    """Return the IPv4 address of the default route's interface, or else of another, or loopback.

    On macOS the routes are not read, and the first interface that has an address counts.
    """
    addresses = [ipaddress.IPv4Address(packed) for packed in _addresses()]
    usable = [each for each in addresses if not (each.is_loopback or each.is_unspecified)]
    # An interface gives itself a link-local address when it finds no network.
    return str(min(usable, key=lambda each: each.is_link_local, default=LOOPBACK))


if sys.platform == "win32":

    def _addresses() -> list[bytes]:
        """Return the addresses of the interfaces, starting with that of the best default route."""
        # The rows are MIB_IPFORWARDROW and MIB_IPADDRROW, less the fields that are skipped.
        routes = _table("GetIpForwardTable", "<4xI8xI16xI16x")
        by_interface = {
            index: packed for packed, index in _table("GetIpAddrTable", "<4sI16x")[::-1]
        }
        ranked = sorted((mask != 0, metric, index) for mask, index, metric in routes)
        return [by_interface[index] for *_, index in ranked if index in by_interface]

    def _table(function: str, row: str) -> list[tuple[Any, ...]]:
        """Call a function of the IP Helper API that fills in a count and then that many rows."""
        table = ctypes.create_string_buffer(1 << 20)
        size = ctypes.c_ulong(len(table))
        if getattr(ctypes.windll.iphlpapi, function)(table, ctypes.byref(size), False):
            return []
        (count,) = struct.unpack_from("<I", table)
        return list(struct.iter_unpack(row, table.raw[4 : 4 + count * struct.calcsize(row)]))

else:
    import fcntl

    # SIOCGIFADDR, which fills in a `struct ifreq`. The other number is that of macOS and the BSDs.
    _GET_ADDRESS = 0x8915 if sys.platform == "linux" else 0xC0206921

    def _addresses() -> list[bytes]:
        """Return the addresses of the interfaces, starting with that of the best default route."""
        addresses = []
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            for name in _interfaces():
                with contextlib.suppress(OSError):
                    answer = fcntl.ioctl(probe, _GET_ADDRESS, struct.pack("256s", name.encode()))
                    # The address follows the 16-byte name, the family and the port.
                    addresses.append(answer[20:24])
        return addresses

    def _interfaces() -> list[str]:
        try:
            lines = Path("/proc/net/route").read_text().splitlines()[1:]
        except OSError:
            return [name for _, name in socket.if_nameindex()]
        routes = [line.split() for line in lines]
        name, destination, metric = 0, 1, 6
        routes.sort(key=lambda route: (int(route[destination], 16) != 0, int(route[metric])))
        return [route[name] for route in routes if route[name] != "lo"]
