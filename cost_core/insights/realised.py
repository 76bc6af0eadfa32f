"""What changes to jobs really saved: cost per run before and after, beside what was predicted."""

from dataclasses import replace
from datetime import timedelta

import msgspec
import pyarrow as pa

from cost_core import database, times
from cost_core.insights import decisions
from cost_core.insights.decisions import Decision
from cost_core.ledger.reader import Reader, per_reader
from cost_core.report_table import Table
from cost_core.whatif.job_runs import job_cursor
from cost_core.whatif.jobs import Job, load_jobs
from cost_core.whatif.setups import GLUE_VERSIONS, NO_CHANGE, Change, Setup, machine
from cost_core.whatif.simulation import simulate

DAYS = 90  # after that, a change is simply how the job runs
COLUMNS = (
    *("job", "team", "changed_on", "old_setup", "new_setup", "runs_since", "before_micros", "predicted_micros"),
    *("after_micros", "realised_micros", "predicted_by", "basis", "account", "region"),
)
_LEAST_RUNS = 3
_ARGUMENT_KINDS = ("auto-scaling", "bookmarks", "straggler", "small-files")
_ACCEPTED = pa.schema(dict.fromkeys(("job", "account", "region"), pa.string()) | {"seen_ms": pa.int64()})


def realised(reader: Reader) -> Table:
    """A row for each job's latest change, best first. The first three amounts are for one successful run.

    They include its share of the runs that did not succeed. With no success since, `after_micros` is all of those.
    `realised_micros` is what the runs since would have cost before, less what they did. It is negative for a rise.
    """
    accepted = tuple(each for each in decisions.load(reader.home).values() if each.status == decisions.ACCEPTED)
    return _realised(reader, accepted)


def totals(table: Table) -> tuple[int, int]:
    """What the changes that paid saved, and what the others added."""
    amounts = [row["realised_micros"] for row in table.rows]
    return sum(each for each in amounts if each > 0), -sum(each for each in amounts if each < 0)


@per_reader
def _realised(reader: Reader, accepted: tuple[Decision, ...]) -> Table:
    if not (span := reader.span()):
        return Table(COLUMNS, [])
    cursor = job_cursor(reader, None)
    edits = [vars(each) for each in accepted if each.kind in _ARGUMENT_KINDS]
    cursor.register("accepted", pa.Table.from_pylist(edits, _ACCEPTED))
    values = {"changed_from": span[1] - timedelta(days=DAYS - 1), "least_runs": _LEAST_RUNS}
    found = database.rows(cursor, database.read_sql(__file__, "realised.sql"), values)
    changes = [row | {name: _setup(row[name]) for name in ("old_setup", "new_setup")} for row in found]
    rows = [
        _row(change, _decision_for(change, accepted), factor)
        for change, factor in zip(changes, _simulated_factors(reader, changes), strict=True)
    ]
    return Table(COLUMNS, sorted(rows, key=lambda row: (-row["realised_micros"], row["job"])))


def _setup(fields: database.Row) -> Setup:
    return msgspec.structs.replace(Setup(**fields), worker_type=machine(fields["worker_type"]).name)


def _row(change: database.Row, decision: Decision | None, factor: float | None) -> database.Row:
    old, new, before = change["old_setup"], change["new_setup"], change["old_micros"] / change["old_runs"]
    predicted_by = None if factor is None else "the simulator"
    if decision and decision.predicted_share is not None:
        factor, predicted_by = 1 - decision.predicted_share, f"{decision.kind}, accepted by {decision.who}"
    versions = [f", Glue {each.glue_version or '?'}" * (old.glue_version != new.glue_version) for each in (old, new)]
    row = change | {
        "changed_on": times.from_ms(change["changed_ms"]).date(),
        "old_setup": old.label + versions[0],
        "new_setup": new.label + versions[1] + ", edited" * (old == new),
        "runs_since": change["new_runs"],
        "before_micros": round(before),
        "predicted_micros": None if factor is None else round(before * factor),
        "after_micros": round(change["new_micros"] / max(change["new_runs"], 1)),
        "realised_micros": round(before * change["new_runs"]) - change["new_micros"],
        "predicted_by": predicted_by,
    }
    return {name: row[name] for name in COLUMNS}


def _decision_for(change: database.Row, accepted: tuple[Decision, ...]) -> Decision | None:
    """The latest finding that advised this very change before it was made."""
    old, new = change["old_setup"], change["new_setup"]
    only_resized = old != new and msgspec.structs.replace(old, workers=new.workers) == new
    for each in reversed(accepted):
        if (
            (each.service, each.job) == (change["service"], change["job"])
            and change["account"] in (None, each.account)
            and change["region"] in (None, each.region)
            and each.seen_ms < change["changed_ms"]
            and (each.workers == new.workers if only_resized else old == new and each.kind in _ARGUMENT_KINDS)
        ):
            return each
    return None


def _simulated_factors(reader: Reader, changes: list[database.Row]) -> list[float | None]:
    """New cost over old, from each job's runs on other setups only."""
    jobs = {(job.name, job.service, job.account, job.region): job for job in load_jobs(reader)} if changes else {}
    asks: dict[int, tuple[Job, Change]] = {}
    for place, change in enumerate(changes):
        job, new = (
            jobs.get((change["job"], change["service"], change["account"], change["region"])),
            change["new_setup"],
        )
        earlier = [cohort for cohort in job.cohorts if _as_run(cohort.setup) != new] if job else []
        if job and earlier and change["old_setup"] != new:
            wish = Change(new.workers, new.worker_type, new.flex, glue_version=_stated_version(new))
            curves = job.curves if job.curve and job.curve.measured_vcpu != new.vcpu else ()
            asks[place] = replace(job, setup=earlier[-1].setup, cohorts=earlier, curves=curves), wish
    outcomes = iter(simulate(reader.book, [(job, each) for job, wish in asks.values() for each in (NO_CHANGE, wish)]))
    costs = {place: (next(outcomes).usd, next(outcomes).usd) for place in asks}
    pairs = (costs.get(place, (None, None)) for place in range(len(changes)))
    return [after / before if before and after else None for before, after in pairs]


def _as_run(setup: Setup) -> Setup:
    return msgspec.structs.replace(setup, auto_scaling=False)


def _stated_version(setup: Setup) -> str | None:
    """A run may say `auto`, which is no version to ask for."""
    return setup.glue_version if setup.glue_version in GLUE_VERSIONS else None
