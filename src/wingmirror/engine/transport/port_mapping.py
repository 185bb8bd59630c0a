"""Has the home router forward a UDP port to this machine, for as long as a server runs.

The mapping is leased, so that the router drops it soon after a server that was killed. A thread
renews it, and no tick ever waits for the router.
"""

import asyncio
import contextlib
import ipaddress
import logging
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from wingmirror.engine.transport.own_address import LOOPBACK, own_address
from wingmirror.engine.transport.upnp import Router, RouterError, find_router
from wingmirror.errors import WingmirrorError

LEASE_SECONDS = 300
# Two renewals in a row may fail before the lease runs out.
_RENEWALS_PER_LEASE = 4
# With the goodbyes, this is within the time that `play` gives its server to stop.
_REMOVAL_TIMEOUT = 1.5
# When another machine has the port, these are added to it. They are always the same, so that an
# invite outlives a restart, and far apart, so as to miss the ports of this machine's other servers.
_PORT_OFFSETS = range(0, 8000, 1000)
# UPnP's error codes.
_CONFLICT, _ONLY_PERMANENT = 718, 725
_SHARED_BY_PROVIDER = ipaddress.IPv4Network("100.64.0.0/10")
_NO_FORWARDING = "Let a friend host, or all join one overlay network such as Tailscale or ZeroTier."

_Result = TypeVar("_Result")
_log = logging.getLogger("wingmirror.net")


def address_to_map(listening_on: str) -> str:
    """Return the IPv4 address that a router should forward to, or raise `WingmirrorError`."""
    address = ipaddress.ip_address(listening_on)
    if not address.is_unspecified and (address.is_loopback or address.version == 6):
        raise WingmirrorError(
            f"A router cannot forward a port to {address}. Give 0.0.0.0 as the host."
        )
    local = own_address() if address.is_unspecified else listening_on
    if local == LOOPBACK:
        raise WingmirrorError("This machine is on no network. Connect it, and try again.")
    return local


class PortMapping:
    """A router's forwarding of `public_address` and `public_port` to a port of this machine."""

    def __init__(self, local_address: str, port: int) -> None:
        """Find the router and map the port, or raise `WingmirrorError` to say what to do."""
        self.public_address, self.public_port = "", port
        self._local_address, self._port = local_address, port
        # Why the last renewal failed, if it did.
        self.problem: str | None = None
        self._lease = LEASE_SECONDS
        self._router: Router | None = None
        self._renewal: asyncio.Task[None] | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="upnp", daemon=True)
        self._thread.start()
        try:
            self._run(self._open())
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Remove the mapping. If the router does not answer in time, its lease ends it."""
        if self._loop.is_closed():
            return
        try:
            self._run(self._remove())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open(self) -> None:
        await self._map()
        _log.info(
            "The router forwards UDP port %d of %s here. If the invite fails within your own home,"
            " put %s:%d in it instead.",
            *(self.public_port, self.public_address, self._local_address, self._port),
            extra={"event": "port_mapped"},
        )
        if not self._lease:
            _log.warning(
                "This router cannot lease a port. If the server is killed, the port stays open"
                " until you host and stop again, or remove it in the router's settings.",
                extra={"event": "port_permanent"},
            )
        self._renewal = asyncio.create_task(self._renew())

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE)
            before = self.public_address, self.public_port
            try:
                await self._map()
            except WingmirrorError as error:
                if self.problem is None:
                    _log.warning(
                        "The port could not be renewed, so friends may soon be unable to join. %s",
                        error,
                        extra={"event": "port_lost"},
                    )
                self.problem = str(error)
                continue
            if (self.public_address, self.public_port) != before:
                _log.warning(
                    "The public address is now %s:%d. Send your friends the invite again.",
                    *(self.public_address, self.public_port),
                    extra={"event": "port_moved"},
                )
            elif self.problem is not None:
                _log.info("The router forwards the port again.", extra={"event": "port_mapped"})
            self.problem = None

    async def _map(self) -> None:
        """Make or renew the mapping, or raise `WingmirrorError`."""
        if self._router is not None:
            # A router that has restarted takes calls at a new URL, so it is then searched for.
            with contextlib.suppress(RouterError):
                return await self._map_on(self._router)
        by_hand = (
            f"forward UDP port {self._port} to {self._local_address} there by hand, and host"
            " with your public address in the invite."
        )
        router = await find_router(self._local_address)
        if router is None:
            raise WingmirrorError(
                f"No router answered. Turn on UPnP in your router's settings, or {by_hand}"
            )
        try:
            await self._map_on(router)
        except RouterError as error:
            what = "stopped answering" if error.code is None else "refused to open the port"
            code = "" if error.code is None else f" (UPnP error {error.code})"
            raise WingmirrorError(
                f"The router {what}{code}. Let this machine use UPnP in its settings, or {by_hand}"
            ) from None

    async def _map_on(self, router: Router) -> None:
        address = await router.public_address()
        _require_public(address)
        ports = (self._port + offset for offset in _PORT_OFFSETS)
        for port in dict.fromkeys((self.public_port, *(each for each in ports if each < 65536))):
            if await self._is_ours(router, port) is False:
                continue
            try:
                await self._add(router, port)
            except RouterError as error:
                if error.code != _CONFLICT:
                    raise
            else:
                self._router, self.public_address, self.public_port = router, address, port
                return
        raise RouterError(_CONFLICT)

    async def _is_ours(self, router: Router, port: int) -> bool | None:
        """Return whether a public port leads to this server, or None if the router names none."""
        try:
            entry = await router.call("GetSpecificPortMappingEntry", **_key(port))
        except RouterError:
            return None
        leads_to = entry.get("NewInternalClient"), entry.get("NewInternalPort")
        return leads_to == (self._local_address, self._port)

    async def _add(self, router: Router, port: int) -> None:
        try:
            await router.call(
                "AddPortMapping",
                **_key(port),
                NewInternalPort=self._port,
                NewInternalClient=self._local_address,
                NewEnabled=True,
                NewPortMappingDescription="Wingmirror",
                NewLeaseDuration=self._lease,
            )
        except RouterError as error:
            if error.code != _ONLY_PERMANENT or not self._lease:
                raise
            self._lease = 0
            await self._add(router, port)

    async def _remove(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        if self._router is None:
            return
        try:
            async with asyncio.timeout(_REMOVAL_TIMEOUT):
                # If the lease ran out while this machine slept, another may have the port by now.
                if await self._is_ours(self._router, self.public_port) is not False:
                    await self._router.call("DeletePortMapping", **_key(self.public_port))
        except (RouterError, TimeoutError):
            _log.warning(
                "The router did not confirm that it has closed UDP port %d. %s",
                self.public_port,
                "Its lease ends within minutes." if self._lease else "Remove it in its settings.",
                extra={"event": "port_left"},
            )


def _key(port: int) -> dict[str, Any]:
    """Return the arguments that name a mapping. An empty remote host stands for any."""
    return {"NewRemoteHost": "", "NewExternalPort": port, "NewProtocol": "UDP"}


def _require_public(text: str) -> None:
    """Raise `WingmirrorError` unless the internet can reach a router's outer address."""
    try:
        address = ipaddress.IPv4Address(text)
    except ValueError:
        address = ipaddress.IPv4Address(0)
    if address.is_unspecified:
        why = (
            "The router has no public address: it is offline or behind another router, or your"
            " provider shares one address among its customers."
        )
    elif address in _SHARED_BY_PROVIDER:
        why = (
            f"Your provider shares one address among its customers (the router has {address}), so"
            " no port can be opened."
        )
    elif not address.is_global:
        why = (
            f"The router is behind another one, yours or your provider's (it has {address}), so"
            " opening its port would not let anyone in."
        )
    else:
        return
    raise WingmirrorError(f"{why} {_NO_FORWARDING}")
