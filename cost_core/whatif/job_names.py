"""The job that a name belongs to, by the store's own rule."""

from collections.abc import Sequence
from functools import cache

import pyarrow as pa

from cost_core import database, store


def jobs_of(names: Sequence[str] | pa.ChunkedArray) -> pa.Table:
    """Each `name`, and its `job`: the name without dates and UUIDs."""
    cursor = _naming().cursor()
    cursor.register("given", pa.table({"name": names}, pa.schema({"name": pa.string()})))
    return cursor.sql("SELECT name, job_of(name) AS job FROM given").to_arrow_table()


@cache
def _naming() -> database.Connection:
    con = database.connect()
    con.execute(database.read_sql(store.__file__, "macros.sql"))
    return con
