"""The settings for what to collect, and from where."""

import re
from typing import Annotated, Literal, get_args

import msgspec

from cost_core.settings.section import Section

Source = Literal[
    "glue", "emr", "emr-serverless", "emr-eks", "yarn", "cost-explorer", "cur", "metrics", "event-logs", "prices"
]
SOURCES: tuple[Source, ...] = get_args(Source)

Limit = Annotated[int, msgspec.Meta(ge=1, le=10**6)]
_REGION = (r"[a-z]{2,4}(-[a-z]+)+-\d+", "eu-west-1")
_ROLE = (r"arn:[\w-]+:iam::\d{12}:role/\S+", "arn:aws:iam::111122223333:role/sparkcost")
_S3 = (r"s3://[\w.-]+(/.*)?", "s3://bucket/prefix")
_WEB = (r"https?://[\w.:\[\]-]+(/[^\s?#]*)?", "http://10.0.0.5:8088")


def _check(name: str, form: tuple[str, str], *values: str | None) -> None:
    for value in values:
        if value is not None and not re.fullmatch(form[0], value):
            raise ValueError(f"`{name}` must be like {form[1]}")


class Login(Section, frozen=True):
    """A way into one account. With nothing given, it is boto3's usual one."""

    profile: str | None = None
    role_arn: str | None = None
    external_id: str | None = None

    def __post_init__(self) -> None:
        _check("role_arn", _ROLE, self.role_arn)

    @property
    def label(self) -> str:
        return self.role_arn or (f"profile {self.profile}" if self.profile else "the default credentials")


class Account(Login, frozen=True):
    regions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("regions", _REGION, *self.regions)


class Yarn(Section, frozen=True):
    urls: dict[str, str | tuple[str, ...]] = {}  # by cluster id, where its own address will not do
    skip: tuple[str, ...] = ()  # globs of the ids or names of clusters to leave alone
    tls: bool = False
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    ca_file: str | None = None
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=600)] = 10

    def __post_init__(self) -> None:
        for cluster in self.urls:
            _check("urls", _WEB, *self.urls_of(cluster))
            if not self.urls_of(cluster):
                raise ValueError(f"`urls` has no address for {cluster}")

    def urls_of(self, cluster: str) -> tuple[str, ...]:
        given = self.urls[cluster]
        return (given,) if isinstance(given, str) else given


class CostExplorer(Section, frozen=True):
    max_requests: Limit = 100  # in one collection, at a cent each
    every_hours: Annotated[int, msgspec.Meta(ge=0, le=720)] = 12


class Cur(Login, frozen=True):
    url: str | None = None  # where the export is delivered
    region: str | None = None
    athena_table: str | None = None
    athena_workgroup: str = "primary"
    athena_output: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("url", _S3, self.url)
        _check("region", _REGION, self.region)
        _check("athena_output", _S3, self.athena_output)
        _check("athena_table", (r"[\w-]+\.[\w-]+", "database.table"), self.athena_table)
        if self.athena_table and not (self.url and self.athena_output):
            raise ValueError("`athena_table` needs `url`, where its files lie, and `athena_output`")


class Metrics(Section, frozen=True):
    max_runs: Limit = 200  # for each account and region, in one collection


class EventLogs(Section, frozen=True):
    urls: tuple[str, ...] = ()  # besides those that Glue jobs name
    max_logs: Limit = 20  # from each address, in one collection
    max_mb: Limit = 500  # likewise

    def __post_init__(self) -> None:
        _check("urls", _S3, *self.urls)


class Collect(Section, frozen=True):
    sources: tuple[Source, ...] = ()
    regions: tuple[str, ...] = ()
    accounts: tuple[Account, ...] = ()
    yarn: Yarn = msgspec.field(default_factory=Yarn)
    cost_explorer: CostExplorer = CostExplorer()
    cur: Cur = Cur()
    metrics: Metrics = Metrics()
    event_logs: EventLogs = EventLogs()

    def __post_init__(self) -> None:
        _check("regions", _REGION, *self.regions)

    @property
    def usual_sources(self) -> tuple[Source, ...]:
        """Those that are listed, else all, with one bill: an export is finer than Cost Explorer, and free to ask."""
        other_bill = "cost-explorer" if self.cur.url else "cur"
        return self.sources or tuple(source for source in SOURCES if source != other_bill)
