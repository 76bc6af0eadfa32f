"""The store's schema and its version."""

from collections.abc import Callable

from cost_core import database
from cost_core.errors import StoreError
from cost_core.records import Record
from cost_core.records.columns import Column, columns


def _to_format_2(con: database.Connection) -> None:
    """The next allocation fills in the charges' columns. Any import may have come before the prune."""
    for column in ("run_part", "seconds", "capacity"):
        con.execute(f"ALTER TABLE store.charges ADD COLUMN {column} DOUBLE")
    con.execute("UPDATE store.meta SET ledger_fingerprint = NULL")
    con.execute(
        """ALTER TABLE store.imports ADD COLUMN in_pruned_days BOOLEAN DEFAULT false;
        UPDATE store.imports SET in_pruned_days = true WHERE import_id IN (
            SELECT import_id FROM store.files, store.meta
            WHERE first_day < pruned_before OR (pruned_before IS NOT NULL
                AND file_id IN (SELECT file_id FROM store.prices UNION SELECT file_id FROM store.tags))
        )"""
    )


# MIGRATIONS[n] turns a version n + 1 store, attached as `store`, into the next version.
MIGRATIONS: list[Callable[[database.Connection], None]] = [_to_format_2]

RECORD_TYPES = tuple(Record.__subclasses__())


def current_version() -> int:
    return len(MIGRATIONS) + 1


def create(con: database.Connection) -> None:
    for record_type in RECORD_TYPES:
        con.execute(f"CREATE TABLE store.{record_type.table} ({column_definitions(record_type)})")
    con.execute(database.read_sql(__file__, "schema.sql"))
    con.execute("INSERT INTO store.meta (schema_version) VALUES ($version)", {"version": current_version()})


def column_definitions(record_type: type[Record]) -> str:
    return ", ".join(["file_id INTEGER NOT NULL", *map(_definition, columns(record_type))])


def version(con: database.Connection) -> int:
    """The attached store's version. One from a later release is refused."""
    found: int = database.value(con, "SELECT schema_version FROM store.meta")
    if found > current_version():
        raise StoreError(
            f"This store was written by a newer Spark Cost Explorer (format {found}; this one reads up to "
            f"{current_version()}). Upgrade the product. Nothing was changed."
        )
    return found


def migrate(con: database.Connection) -> None:
    for step in MIGRATIONS[version(con) - 1 :]:
        step(con)
    con.execute("UPDATE store.meta SET schema_version = $version", {"version": current_version()})


def _definition(column: Column) -> str:
    default = "" if column.default is None else f" DEFAULT {database.literal(str(column.default))}"
    return f"{database.identifier(column.name)} {column.sql_type}{'' if column.nullable else ' NOT NULL'}{default}"
