"""Short ways to write records and read the ledger. Times are hours from the start of DAY; money is dollars."""

from datetime import date, timedelta
from itertools import count

from cost_core import money, times
from cost_core.ledger import publish
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from cost_core.records import (
    Batch,
    BillLine,
    BillPeriod,
    Cluster,
    Detail,
    Instance,
    NodeGroup,
    Run,
    Tags,
    YarnWindow,
)
from cost_core.tags import encode_tags

DAY = date(2026, 4, 14)
M5_MEMORY_MB = 12288
_ids = count()


def day(offset):
    return DAY + timedelta(days=offset)


def at(hours):
    return times.to_ms(DAY) + round(hours * 3_600_000)


def _run(name, start, hours, tags, fields):
    ended = at(start + hours)
    usual = {"run_id": f"r{next(_ids)}", "status": "succeeded", "ended_ms": ended, "observed_ms": ended}
    return Run(name=name, started_ms=at(start), tags=tags and encode_tags(tags), **usual | fields)


def glue_run(name, start=1, hours=1, tags=None, **fields):
    """Ten G.1X workers cost $4.40 an hour."""
    usual = {"service": "glue", "kind": "spark", "worker_type": "G.1X", "workers": 10, "glue_version": "4.0"}
    return _run(name, start, hours, tags, usual | {"execution_seconds": hours * 3600} | fields)


def yarn_app(name, start=1, hours=1, nodes=1, tags=None, **fields):
    """An application that holds `nodes` whole m5.xlarge nodes."""
    usage = {
        "memory_mb_seconds": round(nodes * hours * 3600 * M5_MEMORY_MB),
        "vcore_seconds": round(nodes * hours * 3600 * 4),
    }
    return _run(name, start, hours, tags, {"service": "emr", "kind": "yarn", "cluster": "j-A"} | usage | fields)


def serverless_run(name, start=1, hours=1, tags=None, **fields):
    """By default 100 vCPU-hours and 400 GB-hours, which cost $7.5738."""
    usual = {"service": "emr-serverless", "kind": "serverless", "cluster": "app1"}
    return _run(name, start, hours, tags, usual | {"vcpu_hours": 100.0, "memory_gb_hours": 400.0} | fields)


def tagged(resource, tags, hours=0, **fields):
    return Tags(resource=resource, observed_ms=at(hours), tags=encode_tags(tags), **fields)


def cluster(cluster_id="j-A", start=0, hours=10, core=2, tags=None, market="on-demand", ended=True, **fields):
    """A primary and `core` m5.xlarge nodes with no EBS, each $0.24 an hour on demand. `core=None` lists no nodes."""
    life = {"created_ms": at(start), "ended_ms": at(start + hours) if ended else None, "observed_ms": at(start + hours)}
    records = [Cluster(cluster=cluster_id, name=f"name-{cluster_id}", **{"root_volume_gb": 0} | life | fields)]
    if tags:
        records.append(tagged(f"cluster/{cluster_id}", tags, start))
    for role, size in {"primary": 1, "core": core}.items() if core is not None else ():
        group = {"cluster": cluster_id, "group_id": f"{cluster_id}-{role}", "instance_type": "m5.xlarge"}
        records.append(NodeGroup(role=role, volume_gb=0, observed_ms=life["observed_ms"], **group))
        paid = market if role == "core" else "on-demand"
        records += [Instance(instance_id=f"{group['group_id']}-{n}", market=paid, **group, **life) for n in range(size)]
    return records


def window(start, end, cluster_id="j-A", missed=False):
    return YarnWindow(cluster=cluster_id, from_ms=at(start), to_ms=at(end), missed=missed)


def line(usd, product="glue", on=0, to=None, tags=None, **fields):
    """A line of a bill by service, unless `detail` says otherwise."""
    usual = {"detail": Detail.BY_SERVICE, "service": {"glue": "glue", "emr": None}.get(product, "emr")}
    period = {"first_day": day(on), "last_day": day(on if to is None else to)}
    cost = money.micros(str(usd))
    return BillLine(product=product, cost_micros=cost, tags=encode_tags(tags or {}), **period, **usual | fields)


def tag_line(usd, key, value, product="glue", complete=False, **fields):
    return line(usd, product, tags={key: value}, detail=Detail.BY_TAG, tag_key=key, complete=complete, **fields)


def cur_line(usd, product="glue", **fields):
    return line(usd, product, **{"detail": Detail.EXPORT, "payer": "1"} | fields)


def batch(*records, name="file", **fields):
    flat = [record for item in records for record in (item if isinstance(item, list) else [item])]
    months = {
        (record.payer, record.first_day.replace(day=1))
        for record in flat
        if isinstance(record, BillLine) and record.detail == Detail.EXPORT
    }
    return Batch(name, "test", **fields).add([*flat, *(BillPeriod(payer=p, month=m) for p, m in months)])


def land(home, *records, **options):
    """Import records as one file, or each `Batch` as a file of its own."""
    files = [item for item in records if isinstance(item, Batch)]
    loose = [item for item in records if not isinstance(item, Batch)]
    return publish.land(home, "test", [*files, *([batch(*loose)] if loose else [])], **options)


def configure(home, text):
    home.path.mkdir(exist_ok=True)
    home.settings_file.write_text(text, "utf-8")


def costs(home, by="team", measure="cost", selection=EVERYTHING):
    """Dollars by dimension value, or by tuples of them for `by="a,b"`. `measure` may be `"used,idle"` as well."""

    def pick(row, names, read):
        values = tuple(read(row, name) for name in names.split(","))
        return values if len(values) > 1 else values[0]

    def figure(row, name):
        amount = row.get(f"{name}_micros", row.get(name))
        return amount / money.MICROS if amount and f"{name}_micros" in row else amount

    rows = open_reader(home).slice(by.split(","), selection).rows
    return {pick(row, by, dict.get): pick(row, measure, figure) for row in rows}
