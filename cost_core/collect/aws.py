"""Signing in to AWS, and calling it within its rate limits."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import botocore.session
from boto3.s3.inject import inject_s3_transfer_methods
from botocore.config import Config
from botocore.credentials import AssumeRoleCredentialFetcher, CredentialProvider, DeferredRefreshableCredentials
from botocore.exceptions import NoRegionError
from botocore.loaders import create_loader
from botocore.utils import parse_timestamp

from cost_core.errors import InputError
from cost_core.settings.collect import Login

MAX_THREADS = 32
Reply = dict[str, Any]

_TOKENS = ("NextToken", "nextToken", "Marker", "NextPageToken")
# Burst, and calls a second after it: https://docs.aws.amazon.com/general/latest/gr/emr.html
# Whatever starts and watches the account's clusters draws on the same allowance, so we never run into it.
_EMR_LIMITS = {
    "list_clusters": (20, 0.5),
    "describe_cluster": (10, 1.0),
    "list_instances": (10, 0.5),
    "list_instance_groups": (10, 1.0),
    "list_instance_fleets": (5, 0.5),
    "list_steps": (10, 0.5),
    "get_auto_termination_policy": (5, 0.5),
}
_SLOWED, _SLOWED_SECONDS = (1, 10.0), 5  # the pace of a service, and for how long, after a call had to be retried
_MODELS = create_loader()  # shared, or each account would hold its own copy of every service's model
_SIGNING_IN = threading.Lock()  # a session cannot make two clients at once


class Stopped(Exception):
    """The collection is ending early, so no more calls are made."""


class Pace:
    """A token bucket."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._gap, self._credit = 1 / per_second, (burst - 1) / per_second
        self._next, self._lock = 0.0, threading.Lock()

    def wait_seconds(self, now: float) -> float:
        """Take a turn, and say how long it is until then."""
        with self._lock:
            turn = max(self._next, now)
            self._next = turn + self._gap
        return max(0.0, turn - self._credit - now)


class Place:
    """One region of one account."""

    def __init__(self, session: botocore.session.Session, identity: Reply, region: str, stop: threading.Event) -> None:
        self.account: str = identity["Account"]
        self.partition: str = identity["Arn"].split(":")[1]
        self.region = region
        self._session, self._stop = session, stop
        self._clients: dict[str, Any] = {}
        self._paces = {operation: Pace(*limit) for operation, limit in _EMR_LIMITS.items()}
        self._slowed_paces = defaultdict[str, Pace](lambda: Pace(*_SLOWED))
        self._slowed_until = defaultdict[str, float](float)

    def client(self, service: str) -> Any:
        with _SIGNING_IN:
            if service not in self._clients:
                region = "us-east-1" if service == "pricing" else self.region  # it answers there for every region
                config = _config(attempts=2 if service == "pricing" else 8)  # prices can wait for the next collection
                self._clients[service] = self._session.create_client(service, region, config=config)
                self._clients[service].meta.events.register("after-call", _name_permission)
            return self._clients[service]

    def host(self, service: str) -> str:
        return urlsplit(self.client(service).meta.endpoint_url).hostname or ""

    def call(self, service: str, operation: str, **parameters: Any) -> Reply:
        if self._stop.wait(self.wait_seconds(service, operation)):
            raise Stopped
        reply = getattr(self.client(service), operation)(**parameters)
        if reply["ResponseMetadata"].get("RetryAttempts"):
            self._slowed_until[service] = time.monotonic() + _SLOWED_SECONDS
        return reply

    def wait_seconds(self, service: str, operation: str) -> float:
        """Take a turn to call, and say how long it is until then."""
        now = time.monotonic()
        if service == "emr" and any(word in self.host(service) for word in (".amazonaws.", ".api.aws")):
            return self._paces[operation].wait_seconds(now)
        return self._slowed_paces[service].wait_seconds(now) if now < self._slowed_until[service] else 0

    def pages(self, service: str, operation: str, **parameters: Any) -> Iterator[Reply]:
        """Every page, empty ones too. botocore has no paginator for several of the calls that we make."""
        while True:
            yield (reply := self.call(service, operation, **parameters))
            if not (name := next((name for name in _TOKENS if reply.get(name)), None)):
                return
            if reply[name] == parameters.get(name):
                raise InputError(f"{service} gave the same page of {operation} twice. Collect again later.")
            parameters[name] = reply[name]

    def items(self, service: str, operation: str, key: str, **parameters: Any) -> Iterator[Any]:
        return (item for page in self.pages(service, operation, **parameters) for item in page.get(key, ()))


def connect(login: Login, regions: tuple[str, ...], stop: threading.Event) -> list[Place]:
    """Sign in, and give a place for each region, or for boto3's usual one."""
    core = _session(login.profile)
    if not (first := regions[0] if regions else core.get_config_variable("region") or os.environ.get("AWS_REGION")):
        raise NoRegionError
    core.set_config_variable("region", first)
    if login.role_arn:
        role = _AssumedRole(core, login)
        core = _session(login.profile)
        core.get_component("credential_provider").providers = [role]
    identity = core.create_client("sts", first, config=_config(attempts=3)).get_caller_identity()
    return [Place(core, identity, region, stop) for region in regions or (first,)]


def _session(profile: str | None) -> botocore.session.Session:
    session = botocore.session.Session(profile=profile)
    session.register("creating-client-class.s3", inject_s3_transfer_methods)
    session.register_component("data_loader", _MODELS)
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_timestamp)
    return session


class _AssumedRole(CredentialProvider):
    """A role's credentials, renewed as they run out: a first collection can outlast them."""

    def __init__(self, source: botocore.session.Session, login: Login) -> None:
        self._source, self._login = source, login

    def load(self) -> DeferredRefreshableCredentials | None:
        if not (credentials := self._source.get_credentials()):
            return None
        extra = {"ExternalId": self._login.external_id} if self._login.external_id else {}
        fetcher = AssumeRoleCredentialFetcher(
            self._source.create_client, credentials, self._login.role_arn, {"RoleSessionName": "sparkcost", **extra}
        )
        return DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")


def _config(attempts: int) -> Config:
    """Not the adaptive mode, which a few refusals slow to a call a second. AWS's own variables have the last word."""
    retries = {"mode": os.environ.get("AWS_RETRY_MODE", "standard")}
    limit = {} if "AWS_MAX_ATTEMPTS" in os.environ else {"total_max_attempts": attempts}
    return Config(retries=retries | limit, max_pool_connections=MAX_THREADS, connect_timeout=10)


def _timestamp(written: Any) -> datetime:
    """botocore's own goes through the local time zone, which is most of the work of reading a page of runs."""
    return datetime.fromtimestamp(written, UTC) if isinstance(written, int | float) else parse_timestamp(written)


def _name_permission(parsed: Reply, model: Any, **_: Any) -> None:
    """botocore's errors name the operation and not its service."""
    if "Error" in parsed:
        parsed["Service"] = model.service_model.service_name
