"""Talking to a YARN ResourceManager."""

import re
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from cost_core.errors import InputError
from cost_core.settings.collect import Yarn

MAX_REPLY_BYTES = 256 * 2**20
_REDIRECTS = 3
_TIMEOUTS_A_REPLY = 6
_API = "/ws/v1/cluster/"
_LOOPBACK = re.compile(r"127(\.\d+){3}|localhost|::1")
_UNREACHED = (
    "Open the port to this machine, give an address in `urls` under [collect.yarn], or save snapshots from the "
    "cluster (`sparkcost yarn-snapshot --help`) and list it in `skip`."
)
_NO_ACTIVE = "The ResourceManager is on standby and knows of no active one. The next collection tries again."


def own_url(dns_name: str, emr_host: str, chosen: Yarn) -> str | None:
    """Where a cluster says that it is. An emulator of EMR on this machine makes addresses up, so those are left out."""
    if not dns_name or (_LOOPBACK.fullmatch(emr_host) and not _LOOPBACK.fullmatch(dns_name)):
        return None
    return f"{'https' if chosen.tls else 'http'}://{dns_name}:{chosen.port or (8090 if chosen.tls else 8088)}"


def fetch(urls: Sequence[str], resource: str, chosen: Yarn) -> bytes:
    """A reply from the first of a cluster's addresses that gives one."""
    for url in urls[:-1]:
        try:
            return _fetch(url, resource, chosen)
        except InputError:
            continue
    return _fetch(urls[-1], resource, chosen)


def _fetch(base: str, resource: str, chosen: Yarn) -> bytes:
    url = base.rstrip("/") + _API + resource
    verify = str(Path(chosen.ca_file).expanduser()) if chosen.ca_file else True
    if isinstance(verify, str) and not Path(verify).is_file():
        raise InputError(f"`ca_file` under [collect.yarn] is no file: {verify}. Give your CA's certificate, as PEM.")
    get = partial(requests.get, headers={"Accept": "application/json"}, stream=True, allow_redirects=False)
    try:
        for _ in range(_REDIRECTS + 1):
            with get(url, timeout=chosen.timeout_seconds, verify=verify) as reply:
                if not reply.is_redirect:
                    return _content(reply, chosen.timeout_seconds * _TIMEOUTS_A_REPLY)
                url = _redirected(url, reply.headers["Location"])
    except requests.exceptions.SSLError:
        raise InputError(
            "TLS failed, or the ResourceManager's certificate is not trusted for its name. Set `ca_file` under "
            "[collect.yarn] to your CA's certificate, and use an address that the certificate names."
        ) from None
    except requests.Timeout, urllib3.exceptions.TimeoutError, TimeoutError:
        raise InputError(f"The ResourceManager timed out after {chosen.timeout_seconds:g} s. {_UNREACHED}") from None
    except requests.RequestException, urllib3.exceptions.HTTPError:
        raise InputError(f"The ResourceManager cannot be reached. {_UNREACHED}") from None
    raise InputError(_NO_ACTIVE)


def _redirected(url: str, location: str) -> str:
    """A standby names the same resource on the active ResourceManager. Nothing else is followed."""
    ours, theirs = urlsplit(url), urlsplit(urljoin(url, location))
    if theirs.path != ours.path or theirs.scheme not in (ours.scheme, "https"):
        raise InputError(
            "The address redirects away from YARN's API, or from TLS to plain HTTP. Give the ResourceManager's own "
            "in `urls` under [collect.yarn]."
        )
    return theirs._replace(query=ours.query).geturl()


def _content(reply: requests.Response, seconds: float) -> bytes:
    if reply.status_code in (401, 403):
        raise InputError(
            "The ResourceManager wants a login, such as Kerberos. Save snapshots from the cluster instead "
            "(`sparkcost yarn-snapshot --help`), and list it in `skip` under [collect.yarn]."
        )
    if reply.status_code == 307:
        raise InputError(_NO_ACTIVE)
    if reply.status_code != 200:
        raise InputError(f"The ResourceManager answered with status {reply.status_code}. Check its address.")
    content, deadline = bytearray(), time.monotonic() + seconds
    while chunk := reply.raw.read1(2**20, decode_content=True):
        content += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(content) > MAX_REPLY_BYTES:
            raise InputError(
                f"The reply is past the limit of {MAX_REPLY_BYTES // 2**20} MB. Lower the cluster's "
                "yarn.resourcemanager.max-completed-applications."
            )
    if not content.lstrip().startswith((b"{", b"<")):
        raise InputError(_NO_ACTIVE)
    return bytes(content)
