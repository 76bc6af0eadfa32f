"""Findings as rows for people, and the runs that they rest on."""

from collections.abc import Sequence

import numpy as np

from cost_core import money
from cost_core.insights import decisions
from cost_core.insights.findings.advice import Advice, Finding
from cost_core.insights.findings.month import Month
from cost_core.report_table import Table

LOWERS_BILL, MOVES_COST = "lowers the bill", "moves cost"
COLUMNS = (
    *("id", "kind", "job", "team", "monthly_saving_micros", "risk", "certainty", "effect", "status", "evidence"),
    *("action", "runs", "spend_micros", "service", "account", "region", "decided_by"),
)
_RUNS_IN_A_ROW = 3
_RUNS_SHOWN = 20
_RUNS = """
SELECT run_no, run_id AS run, job, make_timestamp_ms(started_ms) AS started_at, status,
    coalesce(execution_seconds, (until_ms - started_ms) / 1000) AS runtime_seconds, cost_micros
FROM runs JOIN asked USING (run_no) ORDER BY cost_micros DESC, run_no
"""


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
        for finding, ids in zip(findings, _run_ids(advice.month, findings), strict=True)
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
    month = advice.month
    rows = _dearest(month, finding, _RUNS_SHOWN)
    asked = month.run_table(rows).append_column("cost_micros", [month.micros[rows]])
    found = month.reader.arrow(_RUNS, asked=asked)
    return Table(tuple(found.column_names), found.to_pylist())


def _dearest(month: Month, finding: Finding, most: int) -> np.ndarray:
    rows = finding.claim.rows[month.run_no[finding.claim.rows] > 0]
    return rows[np.argsort(-month.micros[rows], kind="stable")[:most]]


def _run_ids(month: Month, findings: Sequence[Finding]) -> list[list[str]]:
    chosen = [_dearest(month, finding, _RUNS_IN_A_ROW) for finding in findings]
    asked = month.run_table(np.concatenate([np.empty(0, int), *chosen]))
    found = month.reader.arrow("SELECT run_no, run_id FROM runs SEMI JOIN asked USING (run_no)", asked=asked)
    ids = dict(zip(*found.to_pydict().values(), strict=True))
    return [[ids[number] for number in month.run_no[rows].tolist()] for rows in chosen]
