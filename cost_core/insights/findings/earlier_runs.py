"""What jobs needed before the month. A run at the end of a month, quarter or year may not be in the last 30 days."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

import pyarrow as pa
from msgspec.structs import replace

from cost_core import database
from cost_core.insights.findings.month import Month, Subject

_DAYS = 400
_PEAKS = """
SELECT service, kind, job, account, region, max(input_bytes) AS input_bytes,
    max(coalesce(execution_seconds, (until_ms - started_ms) / 1000))
        FILTER (coalesce(status, 'succeeded') = 'succeeded') AS seconds
FROM runs SEMI JOIN asked USING (job) WHERE last_day >= $from_day AND last_day < $first_day GROUP BY ALL
"""


def with_earlier_peaks(month: Month, subjects: Sequence[Subject]) -> list[Subject]:
    """The subjects with their longest success and largest input of 400 days. Ask only for those about to be advised."""
    if not subjects:
        return []
    days = {"from_day": month.last_day - timedelta(days=_DAYS - 1), "first_day": month.first_day}
    peaks = defaultdict(list)
    for row in month.reader.arrow(_PEAKS, days, asked=pa.table({"job": [each.job for each in subjects]})).to_pylist():
        peaks[row["service"], row["kind"], row["job"]].append(row)
    return [_raised(each, peaks[each.service, each.kind, each.job]) for each in subjects]


def _raised(subject: Subject, peaks: list[database.Row]) -> Subject:
    own = [row for row in peaks if subject.is_at(row["account"], row["region"])]
    seconds = max([subject.longest_seconds, *(row["seconds"] or 0 for row in own)])
    # An old input size says nothing for a job whose runs no longer state one.
    read = subject.most_input_bytes and max([subject.most_input_bytes, *(row["input_bytes"] or 0 for row in own)])
    return replace(subject, longest_seconds=seconds, most_input_bytes=read)
