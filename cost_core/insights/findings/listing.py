"""Findings as rows for people, and the runs that they rest on."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from cost_core import money
from cost_core.insights import decisions
from cost_core.insights.findings.advice import Advice, Finding
from cost_core.ledger.run_lists import list_runs
from cost_core.ledger.selection import Selection
from cost_core.report_table import Table

LOWERS_BILL, MOVES_COST = "lowers the bill", "moves cost"
COLUMNS = (
    *("id", "kind", "job", "team", "monthly_saving_micros", "risk", "certainty", "effect", "status", "evidence"),
    *("action", "runs", "spend_micros", "service", "account", "region", "decided_by"),
)
_RUNS_IN_A_ROW = 3
_RUNS_SHOWN = 20


def table(advice: Advice, findings: Sequence[Finding]) -> Table:
    """`runs` has the ids of the dearest runs behind each finding."""
    made = decisions.load(advice.month.reader.home)
    rows = [
        row(finding)
        | {
            "evidence": evidence(finding),
            "action": f"{finding.claim.change}\n{finding.claim.command}",
            "runs": " ".join(ids) or None,
            "decided_by": made[finding.id].who if finding.id in made else None,
        }
        for finding, ids in zip(findings, _run_ids(advice, findings, _RUNS_IN_A_ROW), strict=True)
    ]
    return Table(COLUMNS, [{name: each[name] for name in COLUMNS} for each in rows])


def brief(findings: Sequence[Finding]) -> Table:
    """What fits on a line."""
    columns = ("id", "kind", "job", "team", "monthly_saving_micros", "risk", "certainty", "effect", "status")
    return Table(columns, [row(finding) for finding in findings])


def row(finding: Finding) -> dict:
    about, priced = finding.subject, finding.worth_micros is not None
    return {
        "id": finding.id,
        "kind": finding.kind,
        "job": about.job,
        "team": finding.team,
        "monthly_saving_micros": finding.saving_micros,
        "worth_micros": finding.worth_micros,
        "risk": finding.risk,
        "certainty": ("certain" if finding.certain else "predicted") if priced else None,
        "effect": (LOWERS_BILL if finding.claim.lowers_bill else MOVES_COST) if priced else None,
        "status": finding.status,
        "change": finding.claim.change,
        "spend_micros": about.cost_micros,
        "service": about.service,
        "account": about.account,
        "region": about.region,
    }


def evidence(finding: Finding) -> str:
    others = finding.subject.teams[1:]
    parts = (
        finding.claim.evidence,
        finding.awaits_consent and f"If it suits, accept it to count {money.dollars(finding.worth_micros)} a month.",
        not finding.claim.lowers_bill and "It runs on a shared cluster, so what it gives up becomes idle there.",
        others and f"Its cost is shared with {', '.join(others[:3])}{' and others' * (len(others) > 3)}.",
    )
    return " ".join(part for part in parts if isinstance(part, str))


def runs_of(advice: Advice, finding: Finding) -> Table:
    """The dearest runs that the saving is taken from, with their cost in the month."""
    if not (ids := _run_ids(advice, [finding], _RUNS_SHOWN)[0]):
        return Table((), [])
    selection = Selection(advice.first_day, advice.last_day).where("run", ids)
    if clusters := finding.claim.clusters:
        return list_runs(advice.month.reader, selection.where("cluster", clusters))
    return list_runs(advice.month.reader, selection.where("job", finding.subject.job))


def _run_ids(advice: Advice, findings: Sequence[Finding], most: int) -> list[list[str]]:
    month, numbers = advice.month, []
    for finding in findings:
        rows = finding.claim.rows[month.run_no[finding.claim.rows] > 0]
        numbers.append(month.run_no[rows[np.argsort(-month.micros[rows], kind="stable")[:most]]].tolist())
    asked = pa.table({"run_no": pa.array([number for own in numbers for number in own], pa.int64())})
    found = month.reader.arrow("SELECT run_no, run_id FROM runs SEMI JOIN asked USING (run_no)", asked=asked)
    ids = dict(zip(*found.to_pydict().values(), strict=True))
    return [[ids[number] for number in own] for own in numbers]
