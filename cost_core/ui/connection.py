"""How a browser reached the app: from this machine, through a proxy, or from elsewhere."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

import streamlit as st
from streamlit import config

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "cf-", "tailscale-")


def is_loopback(host: str | None) -> bool:
    try:
        return host is not None and (host.lower() == "localhost" or _address(host).is_loopback)
    except ValueError:
        return False


def is_local() -> bool:
    """The server listens on loopback alone, and nothing suggests that a proxy or tunnel has opened it to others."""
    named = [*(f"//{host}" for host in header("Host")), *header("Origin")]
    return (
        is_loopback(st.get_option("server.address"))
        and _peer_within(())
        and not any(name.lower().startswith(_PROXY_HEADERS) for name in st.context.headers)
        and all(map(_names_this_machine, named))
    )


def comes_from(networks: Iterable[str]) -> bool:
    """Whether the other end of the socket is this machine, or in one of the networks."""
    # For a proxy on loopback the server reports the visitor's address instead, so there the binding must answer.
    # Under a bare ASGI server `server.address` binds nothing.
    bound = is_loopback(st.get_option("server.address")) and config._server_mode not in ("asgi-server", "asgi-mounted")
    return bound or _peer_within(networks)


def header(name: str) -> list[str]:
    """Its values. The server hands over bytes as Latin-1, and proxies send UTF-8."""
    return [value.encode("latin-1", "replace").decode(errors="replace") for value in st.context.headers.get_all(name)]


def _peer_within(networks: Iterable[str]) -> bool:
    if not isinstance(peer := st.context.ip_address, str) or is_loopback(peer):
        return True
    with suppress(ValueError):
        return any(_address(peer) in ipaddress.ip_network(network, strict=False) for network in networks)
    return False


def _names_this_machine(url: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(url).hostname)
    return False


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    address = ipaddress.ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address
