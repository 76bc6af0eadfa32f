"""Real runs as they would have been after a change. With no change, every factor is exactly 1."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pyarrow as pa

from cost_core.ledger.reader import Reader
from cost_core.whatif import setups
from cost_core.whatif.costing import full_size_costs
from cost_core.whatif.jobs import Job, job_cursor
from cost_core.whatif.prediction import predict
from cost_core.whatif.setups import Change
from cost_core.whatif.simulation import held_share

_RUNS = """
SELECT run_no, position, seconds, dpu_seconds
FROM sized_runs AS run
JOIN (SELECT DISTINCT job_no, job, service, job_account, job_region FROM job_places) AS place USING (job_no)
JOIN asked ON asked.job = place.job AND asked.service = place.service
    AND asked.account IS NOT DISTINCT FROM job_account AND asked.region IS NOT DISTINCT FROM job_region
    AND asked.worker_type = upper(run.worker_type) AND asked.workers = run.workers AND asked.flex = run.flex
    AND asked.glue_version IS NOT DISTINCT FROM run.glue_version
WHERE run.last_day >= $first_day AND run.first_day <= $last_day
"""
_KEYS = pa.schema(
    dict.fromkeys(("job", "service", "account", "region", "worker_type", "glue_version"), pa.string())
    | {"workers": pa.int64(), "flex": pa.bool_(), "position": pa.int64()}
)
FACTORS = ("runtime_factor", "usage_factor", "cost_factor", "low_cost_factor", "high_cost_factor")


def rerun(
    reader: Reader, changes: Mapping[Job, Change], first_day: date | None = None, last_day: date | None = None
) -> pa.Table:
    """A row for each run of these jobs that touches the period: `run_no`, `seconds`, `hours` and the `FACTORS`.

    Each run moves from its own setup. Multiply its ledger cost by `cost_factor`, which keeps any discount on the bill.
    `seconds` and `hours` (billed DPU-hours or instance-hours) are the new ones. A factor is null when a price is
    unknown, or when the size changes and the job has no evidence. Failed runs scale as successful ones do.
    """
    cohorts = [(job, cohort, change) for job, change in changes.items() for cohort in job.cohorts]
    if not cohorts:
        return pa.table(
            {"run_no": pa.array([], pa.int64())} | dict.fromkeys(("seconds", "hours", *FACTORS), np.empty(0))
        )
    before = [cohort.setup for _, cohort, _ in cohorts]
    after = [setups.changed(cohort.setup, change)[0] for _, cohort, change in cohorts]
    old = predict([(job, cohort.setup, 1) for job, cohort, _ in cohorts])
    new = predict([(job, setup, change.growth) for (job, _, change), setup in zip(cohorts, after, strict=True)])
    same_size = np.array(
        [_size(a) == _size(b) and c.growth == 1 for a, b, (_, _, c) in zip(before, after, cohorts, strict=True)]
    )
    # The spread from run to run is in the runs themselves, so only the doubt beyond it counts.
    reach = np.sqrt((np.log(new[1:] / new[0]) ** 2 - np.log(old[1:] / old[0]) ** 2).clip(0)) * [[-1], [1]]
    factors = np.where(same_size, 1, new[0] / old[0] * np.exp(np.vstack([np.zeros(len(after)), reach])))
    same = same_size & np.array([a == b for a, b in zip(before, after, strict=True)])
    shares = [
        (cohort.held_share, held_share(job, cohort.setup, cohort.held_share, setup, change.growth, factor))
        for (job, cohort, change), setup, factor in zip(cohorts, after, factors[0].tolist(), strict=True)
    ]

    runs = _runs(reader, [(job, cohort.setup) for job, cohort, _ in cohorts], first_day, last_day)
    which, seconds = runs["position"].to_numpy(), runs["seconds"].to_numpy()
    regions = [job.region for job, _, _ in cohorts]
    was = full_size_costs(reader.book, before, regions, seconds, which)
    now = [full_size_costs(reader.book, after, regions, seconds * row[which], which) for row in factors]
    with np.errstate(invalid="ignore", divide="ignore"):
        reported = runs["dpu_seconds"].to_numpy() / 3600
        share = np.where(reported > 0, reported / was.hours, 1)
        usual, wanted = np.array(shares).T[:, which]
        new_share = np.where((wanted == 1) & (usual != 1), 1, np.minimum(share * wanted / usual, np.maximum(share, 1)))
        stays = same[which] | (seconds == 0)
        usage = np.where(stays, 1, now[0].hours / was.hours * new_share / share)
        cost = [np.where(stays, 1, each.usd / was.usd * new_share / share) for each in now]
    hours = np.where(reported > 0, reported, was.hours) * usage
    columns = (seconds * factors[0][which], hours, factors[0][which], usage, *cost)
    known = {
        name: pa.array(values, mask=~np.isfinite(values))
        for name, values in zip(("seconds", "hours", *FACTORS), columns, strict=True)
    }
    return pa.table({"run_no": runs["run_no"]} | known)


def _size(setup: setups.Setup) -> tuple[str, str, int]:
    return setup.kind, setup.worker_type, setup.workers


def _runs(
    reader: Reader, asked: list[tuple[Job, setups.Setup]], first_day: date | None, last_day: date | None
) -> pa.Table:
    keys = {}
    for position, (job, setup) in enumerate(asked):
        place = (job.name, job.service, job.account, job.region)
        keys[*place, setup.worker_type.upper(), setup.glue_version, setup.workers, setup.flex] = position
    cursor = job_cursor(reader, None)
    cursor.register("asked", pa.table([*zip(*keys, strict=True), list(keys.values())], schema=_KEYS))
    period = {"first_day": first_day or date.min, "last_day": last_day or date.max}
    return cursor.sql(_RUNS, params=period).to_arrow_table()
