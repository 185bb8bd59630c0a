"""Finds the home router, and calls its Internet Gateway Device service, by UPnP.

Anything on the local network can answer the search. So a device is asked only at the address that
its answer came from, no redirect is followed, and each reply is limited in size and time.
"""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from async_upnp_client.client import UpnpRequester, UpnpService
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.const import HttpRequest, HttpResponse
from async_upnp_client.exceptions import UpnpActionError
from async_upnp_client.search import SsdpSearchListener
from async_upnp_client.utils import CaseInsensitiveDict

# A device of version 2 must answer a search for version 1 too.
_GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
_CONNECTIONS = (":WANIPConnection:", ":WANPPPConnection:")
# A search is one UDP packet, which Wi-Fi may lose, so it is sent again each second.
_SEARCHES = 3
_MAX_DEVICES = 4
_MAX_REPLY_BYTES = 1 << 20
_REPLY_TIMEOUT = 5.0


class RouterError(Exception):
    """The router refused a call with a UPnP error `code`, or with None gave no usable answer."""

    def __init__(self, code: int | None = None) -> None:
        super().__init__(code)
        self.code = code


class Router:
    """A router's connection to the internet, which is the service that maps ports."""

    def __init__(self, service: UpnpService) -> None:
        self._service = service

    async def call(self, action: str, **arguments: Any) -> Mapping[str, Any]:
        """Call an action of the service and return its results, or raise `RouterError`."""
        try:
            return await self._service.action(action).async_call(**arguments)
        except UpnpActionError as error:
            raise RouterError(error.error_code) from error
        except Exception as error:
            # The library lets through whatever its parsers raise for a malformed reply.
            raise RouterError from error

    async def public_address(self) -> str:
        """Return the router's address on its outer side, or an empty string if it tells none."""
        try:
            return str((await self.call("GetExternalIPAddress")).get("NewExternalIPAddress") or "")
        except RouterError as error:
            if error.code is None:
                raise
            return ""


async def find_router(local_address: str) -> Router | None:
    """Search the network of one of this machine's IPv4 addresses, and return the first router."""
    answers: asyncio.Queue[str] = asyncio.Queue()
    seen: set[str] = set()

    def on_answer(headers: CaseInsensitiveDict) -> None:
        url = headers.get_lower("location", "")
        is_new = url not in seen and len(seen) < _MAX_DEVICES
        if is_new and is_served_by(url, headers["_host"]) and "Gateway" in headers.get("st", ""):
            seen.add(url)
            answers.put_nowait(url)

    search = SsdpSearchListener(
        callback=on_answer, source=(local_address, 0), timeout=1, search_target=_GATEWAY
    )
    try:
        await search.async_start()
        for _ in range(_SEARCHES):
            search.async_search()
            with contextlib.suppress(TimeoutError):
                while True:
                    if router := await _router_at(await asyncio.wait_for(answers.get(), 1)):
                        return router
    except OSError:
        pass  # The network is down, or takes no multicast.
    finally:
        search.async_stop()
    return None


def is_served_by(url: str, address: str) -> bool:
    """Return whether a URL is a plain HTTP one on the machine with this address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "http" and parts.hostname == address


async def _router_at(url: str) -> Router | None:
    factory = UpnpFactory(_Requester(urlsplit(url).hostname or ""), non_strict=True)
    try:
        async with asyncio.timeout(2 * _REPLY_TIMEOUT):
            services = (await factory.async_create_device(url)).all_services
    except Exception:
        return None  # As in `Router.call`, a malformed description can raise anything.
    routers = [
        Router(service)
        for service in services
        if any(name in service.service_type for name in _CONNECTIONS)
    ]
    # A DSL router lists a connection of each type, of which only the one in use has an address.
    for router in routers:
        with contextlib.suppress(RouterError):
            if await router.public_address() not in ("", "0.0.0.0"):
                return router
    return next(iter(routers), None)


class _Requester(UpnpRequester):
    """Makes the library's HTTP requests, to one device alone."""

    def __init__(self, address: str) -> None:
        self._address = address

    async def async_http_request(self, http_request: HttpRequest) -> HttpResponse:
        if not is_served_by(http_request.url, self._address):
            raise RouterError
        async with aiohttp.request(
            http_request.method,
            http_request.url,
            headers=http_request.headers,
            data=http_request.body,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(_REPLY_TIMEOUT),
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise RouterError
            return HttpResponse(response.status, response.headers, body.decode(errors="replace"))
