"""What runs and instances that never existed would cost, by the ledger's own billing rules."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from cost_core.pricing.book import PriceBook

_PLACE = {"region": pa.string(), "day": pa.date32()}
_GLUE = _PLACE | {
    "kind": pa.string(),
    "worker_type": pa.string(),
    "workers": pa.int64(),
    "max_capacity": pa.float64(),
    "glue_version": pa.string(),
    "flex": pa.bool_(),
    "execution_seconds": pa.float64(),
    "dpu_seconds": pa.float64(),
}
_INSTANCES = _PLACE | {
    "instance_type": pa.string(),
    "market": pa.string(),
    "release": pa.string(),
    "root_gb": pa.int64(),
    "volume_type": pa.string(),
    "volume_gb": pa.int64(),
    "instances": pa.float64(),
    "seconds": pa.float64(),
}

_PRICE_GLUE = """
SELECT
    meter, dpu, minimum_seconds, billed_dpu_seconds, rate.usd AS rate_usd,
    billed_dpu_seconds / 3600 * rate.usd AS cost_usd, coalesce(rate.assumed, usage_assumed) AS assumed
FROM glue_usage('asked') AS run
LEFT JOIN (SELECT * RENAME (meter AS price_meter) FROM rates) AS rate
    ON rate.region = price_region(run.region) AND price_meter = 'glue:' || run.meter
    AND run.day BETWEEN rate.first_day AND rate.last_day
ORDER BY position
"""
_PRICE_INSTANCES = """
SELECT
    instances * billed_seconds(seconds) / 3600 AS hours, hours * ec2_usd_per_hour AS ec2_usd,
    hours * fee_usd_per_hour AS fee_usd, hours * ebs_usd_per_hour AS ebs_usd, ec2_usd + fee_usd + ebs_usd AS cost_usd,
    vcpu, yarn_memory_mb, nullif(concat_ws('; ', ec2_assumed, ebs_assumed), '') AS assumed
FROM instance_rates('asked')
ORDER BY position
"""


def price_glue(book: PriceBook, **columns: Any) -> pa.Table:
    """Price Glue runs. Each argument is a `Run` field (or `day`), as one value or as one for each run.

    Returns, in order: meter, dpu, minimum_seconds, billed_dpu_seconds, rate_usd, cost_usd (unrounded) and assumed.
    """
    return book.query(_PRICE_GLUE, asked=_table(_GLUE, {"kind": "spark", "day": date.max} | columns))


def price_instances(book: PriceBook, **columns: Any) -> pa.Table:
    """Price `instances` EMR nodes of an `instance_type` and `market` for `seconds`, given as for `price_glue`.

    Returns, in order: hours, ec2_usd, fee_usd, ebs_usd, cost_usd (unrounded), vcpu, yarn_memory_mb and assumed.
    """
    return book.query(_PRICE_INSTANCES, asked=_table(_INSTANCES, {"instances": 1, "day": date.max} | columns))


def _table(types: Mapping[str, pa.DataType], given: Mapping[str, Any]) -> pa.Table:
    if unknown := given.keys() - types.keys():
        raise TypeError(f"unknown columns: {sorted(unknown)}")
    many: dict[str, Sequence[Any]] = {
        name: column for name, column in given.items() if hasattr(column, "__len__") and not isinstance(column, str)
    }
    length = max(map(len, many.values()), default=1)
    columns = {
        name: pa.array(many[name], kind, from_pandas=True)
        if name in many
        else pa.repeat(pa.scalar(given.get(name), kind), length)
        for name, kind in types.items()
    }
    return pa.table(columns | {"position": pa.arange(0, length)})
