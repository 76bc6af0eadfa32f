"""The arithmetic behind one run's charge, and the reason for its owner."""

from dataclasses import dataclass

from cost_core import money
from cost_core.database import Row
from cost_core.ledger.reader import Reader, per_reader
from cost_core.pricing.quotes import price_glue
from cost_core.report_table import Table

_COLUMNS = ("day", "team", "basis", "arithmetic", "used_micros", "idle_micros", "cost_micros")
_CHARGES = """
SELECT day, pool_id, team, team_percent, reason, basis, quantity, rate_usd, assumed,
    used_micros, idle_micros, cost_micros
FROM ledger WHERE day BETWEEN $first_day AND $last_day AND run_no = $run ORDER BY day, pool_id, team
"""
_POOLS = "FROM pools_by_id WHERE day BETWEEN $first_day AND $last_day AND pool_id IN (SELECT unnest($pools))"
_SIZE = ("kind", "worker_type", "workers", "max_capacity", "glue_version", "flex", "execution_seconds", "dpu_seconds")
_UNITS = {
    "vcpu": "vCPU-hours",
    "memory": "GB-hours of memory",
    "storage": "GB-hours of storage",
    "cluster": "instance-hours",
}
_WEIGHTS = {"memory": (1024 * 3600, "GB-hours"), "vcore": (3600, "vcore-hours")}


@dataclass(frozen=True)
class Explanation:
    run: Row  # as in `cost_core.records.Run`, with `job`
    usage: str | None  # how a Glue run's DPU-hours come about
    charges: Table  # one row for each day, pool and team, with its sum in words
    owners: tuple[str, ...]  # each team, and why
    assumptions: tuple[str, ...]


@per_reader
def explain_run(reader: Reader, run_no: int) -> Explanation | None:
    """None when there is no such run, or the reader may not see it."""
    found = reader.rows("SELECT * FROM store.runs WHERE run_no = $run", {"run": run_no})
    days = {name: found[0][name] for name in ("first_day", "last_day")} if found else {}
    if not (charges := found and reader.rows(_CHARGES, days | {"run": run_no})):
        return None
    wanted = days | {"pools": [charge["pool_id"] for charge in charges]}
    pools = {pool["pool_id"]: pool for pool in reader.rows(_POOLS, wanted)}
    rows = [charge | {"arithmetic": _arithmetic(charge, pools[charge["pool_id"]])} for charge in charges]
    return Explanation(
        found[0],
        _glue_usage(reader, found[0]) if found[0]["service"] == "glue" else None,
        Table(_COLUMNS, [{name: row[name] for name in _COLUMNS} for row in rows]),
        tuple(dict.fromkeys(f"{charge['team']}: {charge['reason']}" for charge in charges)),
        tuple(dict.fromkeys(charge["assumed"] for charge in charges if charge["assumed"])),
    )


def _glue_usage(reader: Reader, run: Row) -> str | None:
    priced = price_glue(reader.book, **{name: run[name] for name in _SIZE}).to_pylist()[0]
    if priced["billed_dpu_seconds"] is None:
        return None
    total = f"{_number(priced['billed_dpu_seconds'] / 3600)} DPU-hours"
    if run["dpu_seconds"]:
        return f"Glue reported {_number(run['dpu_seconds'])} DPU-seconds = {total}"
    seconds, least = run["execution_seconds"], priced["minimum_seconds"]
    time = f"{least} s (the minimum; it ran {seconds:g} s)" if 0 < seconds < least else f"{_number(seconds)} s"
    return f"{priced['dpu'] or 0:g} DPU × {time} = {total}"


def _arithmetic(charge: Row, pool: Row) -> str:
    if charge["cost_micros"] is None:
        if pool["billed"] and pool["cost_micros"] is None:
            return "Unknown: the bill has this money, but does not say which of its lines is this run's"
        return "Unknown: a price or a usage figure is missing"
    text = _share(charge, pool) if pool["weight"] in _WEIGHTS else _metered(charge, pool)
    return text if charge["team_percent"] == 100 else f"{text}; this team pays {charge['team_percent']:g}%"


def _share(charge: Row, pool: Row) -> str:
    size, unit = _WEIGHTS[pool["weight"]]
    share = charge["quantity"] / pool["held"] if pool["held"] else 0
    idle = f" and {money.dollars(pool['idle_micros'])} idle" if charge["idle_micros"] else ""
    return (
        f"{_number(charge['quantity'] / size)} of {_number(pool['held'] / size)} {unit} held on the cluster"
        f" = {share:.3%} of the day's {money.dollars(pool['used_micros'])} used{idle}"
    )


def _metered(charge: Row, pool: Row) -> str:
    if pool["service"] == "emr-eks":
        return f"The bill's {'pod cost (split cost data)' if pool['meter'] == 'pod' else 'EMR fee'} for this run"
    if charge["quantity"] is None or charge["rate_usd"] is None:
        whole = "cluster" if pool["meter"] == "cluster" else "bill line"
        return f"All of the {whole}'s {money.dollars(pool['cost_micros'])}"
    source = "the bill's effective rate" if pool["billed_quantity"] else "the price book"
    product = charge["quantity"] * charge["rate_usd"] * money.MICROS
    text = (
        f"{_number(charge['quantity'])} {_UNITS.get(pool['meter'], 'DPU-hours')} × ${charge['rate_usd']:.6g} ({source})"
        f" = {money.dollars(round(product))}"
    )
    charged = charge["used_micros"] * 100 / charge["team_percent"]
    if product and abs(charged - product) > money.CENT / 2:
        text += f", scaled to {charged / product:.1%} so that the runs equal the bill"
    return f"{text}, plus a share of idle pre-initialized capacity" if charge["idle_micros"] else text


def _number(amount: float) -> str:
    return f"{amount:,.4f}".rstrip("0").rstrip(".")
