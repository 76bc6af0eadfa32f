"""What a made-up company consists of. `data/demo.toml` is one; times in it are days before the last day."""

import math
import tomllib
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from cost_core.home import DATA
from cost_core.tags import encode_tags

EXECUTOR_MB = 11_264  # a YARN container
_MOST_COPIES = 300
_SERVICES = {"yarn": "emr", "cluster": "emr", "serverless": "emr-serverless", "eks": "emr-eks"}
_RESOURCES = {"crawler": "crawler", "session": "session", "dev-endpoint": "devEndpoint"}


class Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Owned(Part, frozen=True, kw_only=True):
    name: str
    team: str | None = None  # its tag
    account: str = "111122223333"

    @property
    def tags(self) -> str:
        return encode_tags({"team": self.team})


class Spell(Part, frozen=True):
    """Days on which a job had another size, or went wrong."""

    days_ago: tuple[int, int]  # the first and the last
    workers: int | None = None
    slower: float = 1


class Job(Owned, frozen=True, kw_only=True):
    kind: str = "spark"  # as `Run.kind`
    place: str | None = None  # the name of its shared cluster or application
    queue: str | None = None
    user: str | None = None
    workflow: str | None = None
    days_ago: tuple[int, int] = (10_000, -10_000)  # when it started and ended
    per_day: float = 1  # 0 for something that is always on
    hour: float = 2  # of its first run each day
    by_hand: bool = False  # started at random in working hours
    weekend_runs: float = 1  # as a share of a weekday's
    weekend_data: float = 0.7
    minutes: float = 30  # on the last day
    serial: float = 0.15  # the share of that time that more data does not lengthen
    growth: float = 0.15  # of its data over six months, as a logarithm
    noise: float = 0.05
    input_gb: float | None = None
    failures: float = 0.01
    retries: int = 0
    workers: int = 10
    worker_type: str | None = "G.1X"
    market: str = "on-demand"  # of a transient cluster's task nodes
    glue_version: str = "5.0"
    flex: bool = False
    auto_scaling: bool = False
    bookmarks: bool = True
    timeout_minutes: int = 240
    demand: tuple[float, ...] = ()  # the share of its executors needed through a run; empty when metrics are off
    event_log: str | None = None  # skew or small-files
    spells: tuple[Spell, ...] = ()

    @property
    def service(self) -> str:
        return _SERVICES.get(self.kind, "glue")

    @property
    def resource(self) -> str | None:
        """What the bill calls it, where it is paid for by its own usage."""
        if self.service == "glue":
            return f"{_RESOURCES.get(self.kind, 'job')}/{self.name}"
        parent = {"serverless": "application", "eks": "virtual-cluster"}.get(self.kind)
        return parent and f"{parent}/{self.cluster}"

    @property
    def cluster(self) -> str | None:
        return self.place and (cluster_id(self.place) if self.kind == "yarn" else application_id(self.place))

    @property
    def runs_per_day(self) -> float:
        return self.per_day * (5 + 2 * self.weekend_runs) / 7


class SharedCluster(Owned, frozen=True, kw_only=True):
    """It gets as many nodes as keep it `busy`."""

    instance_type: str = "r6g.2xlarge"
    busy: float = 0.6
    task_nodes: int = 0
    task_market: str = "spot"
    task_hours: tuple[int, int] = (1, 9)


class App(Owned, frozen=True, kw_only=True):
    service: str = "emr-serverless"
    architecture: str | None = None
    warm_vcpu: int = 0


class Budget(Part, frozen=True):
    aliases: tuple[str, ...] = ()
    monthly_budget_usd: int | None = None


class Company(Part, frozen=True, kw_only=True):
    days: int
    region: str = "us-east-1"
    payer: str = "999988887777"
    discount_percent: int = 8
    bill_lag_days: int = 2
    teams: dict[str, Budget] = {}
    rules: str = ""  # as in `sparkcost.toml`
    jobs: tuple[Job, ...] = ()
    clusters: tuple[SharedCluster, ...] = ()
    applications: tuple[App, ...] = ()

    def expected_runs(self, job: Job) -> float:
        return job.runs_per_day * max(0, min(job.days_ago[0] + 1, self.days) - max(job.days_ago[1], 0))

    def with_runs(self, runs: int) -> Company:
        """The same company with about so many runs: its jobs run less often, or more often and under more names."""
        natural = sum(map(self.expected_runs, self.jobs))
        fixed = [job for job in self.jobs if not job.per_day or (job.kind == "cluster" and runs > natural)]
        scaled = [job for job in self.jobs if job not in fixed]
        factor = max(1, runs - sum(self.expected_runs(job) or 1 for job in fixed)) / sum(
            map(self.expected_runs, scaled)
        )
        copies = min(math.ceil(factor), _MOST_COPIES)
        jobs = [
            replace(_copy(job, number), per_day=job.per_day * factor / copies)
            for number in range(copies)
            for job in scaled
        ]
        teams = {
            name: replace(team, monthly_budget_usd=team.monthly_budget_usd and round(team.monthly_budget_usd * factor))
            for name, team in self.teams.items()
        }
        return replace(self, jobs=(*fixed, *jobs), teams=teams)

    def settings_text(self) -> str:
        lines = ["# Settings for the sample company. Change them, and the next page or command shows the result.", ""]
        lines += ["# A team's aliases are the other names that tags and job names use for it."]
        for name, team in self.teams.items():
            lines += [f'[teams."{name}"]', f"aliases = {msgspec.json.encode(team.aliases).decode()}"]
            lines += [f"monthly_budget_usd = {team.monthly_budget_usd}", ""] if team.monthly_budget_usd else [""]
        return "\n".join([*lines, self.rules])


def sample_company() -> Company:
    return msgspec.convert(tomllib.loads((DATA / "demo.toml").read_text("utf-8")), Company)


def digest(text: str, length: int) -> str:
    return sha256(text.encode()).hexdigest()[:length]


def cluster_id(name: str) -> str:
    return f"j-{digest(name, 13).upper()}"


def application_id(name: str) -> str:
    return f"00{digest(name, 14)}"


def _copy(job: Job, number: int) -> Job:
    if not number:
        return job
    hour = (job.hour + number * 0.37) % 24
    return replace(job, name=f"{job.name}-{number + 1}", hour=hour, demand=(), event_log=None)
