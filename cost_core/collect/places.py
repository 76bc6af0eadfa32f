"""The accounts and regions that the settings lead to."""

import threading
from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from botocore.exceptions import NoCredentialsError, NoRegionError

from cost_core.collect import aws, failures
from cost_core.settings.collect import Account, Collect, Login, Source


@dataclass
class Places:
    """Each mapping is by `Login.label`."""

    usage: dict[str, list[aws.Place]] = field(default_factory=dict)
    bill: dict[str, list[aws.Place]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def all(self) -> list[aws.Place]:
        """Two logins can lead to one account, which is read once."""
        reached = [place for some in self.usage.values() for place in some]
        return list({(place.account, place.region): place for place in reached}.values())

    @property
    def for_bill(self) -> list[aws.Place]:
        return [place for some in self.bill.values() for place in some]

    def by_login(self, source: Source) -> dict[str, list[aws.Place]]:
        return self.bill if source == "cur" else self.usage


def login_key(source: Source, login: str) -> str:
    """The checkpoint of the places in which a login has served a source."""
    return f"login/{source}/{login}"


def find_places(
    chosen: Collect, sources: Sequence[Source], stop: threading.Event, checkpoints: Container[str] = ()
) -> Places:
    """ResourceManagers that the settings name need no AWS, on a machine that has never had it set up."""
    may_lack_aws = set(sources) == {"yarn"} and bool(chosen.yarn.urls) and not chosen.accounts
    may_lack_aws &= login_key("yarn", Account().label) not in checkpoints
    places = Places()
    accounts = (chosen.accounts or (Account(),)) if set(sources) - {"cur"} else ()
    wanted: list[tuple[Login, tuple[str, ...], dict[str, list[aws.Place]]]] = [
        (account, account.regions or chosen.regions, places.usage) for account in accounts
    ]
    if "cur" in sources:
        wanted.append((chosen.cur, (chosen.cur.region,) if chosen.cur.region else chosen.regions[:1], places.bill))
    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(aws.connect, login, regions, stop) for login, regions, _ in wanted]
    for (login, _, found), future in zip(wanted, futures, strict=True):
        reached = found.setdefault(login.label, [])
        try:
            reached += future.result()
        except failures.FAILURES as failure:
            if may_lack_aws and isinstance(failure, NoCredentialsError | NoRegionError):
                del found[login.label]
            else:
                places.problems[login.label] = failures.explain(failure)
    return places
