"""The bundled tables: list prices, Glue worker types and instance types."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache

from cost_core.errors import InputError
from cost_core.home import DATA

FOLDER = DATA / "prices"
_FEED_DAY = date(2025, 12, 6)  # of the tables that have no date of their own

ListPrice = tuple[str, str, date, Decimal]  # region, meter, first day, dollars


@dataclass(frozen=True)
class GlueWorker:
    name: str
    dpu: float
    vcpu: int
    memory_gb: int
    executors_each: int

    def executors(self, workers: int) -> int:
        """One worker goes to the driver; on Standard workers, so does one more executor."""
        return max(0, self.executors_each * (workers - 1) - (self.executors_each - 1))

    @property
    def slots_per_executor(self) -> int:
        return 4 if self.name == "Standard" else self.vcpu


@dataclass(frozen=True)
class InstanceType:
    name: str
    vcpu: int
    memory_gib: float
    architecture: str
    yarn_memory_mb: int | None
    default_volume_gb: int  # what EMR attaches when it is told nothing


def _read(name: str) -> list[dict[str, str]]:
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _as_of(row: dict[str, str]) -> date:
    return date.fromisoformat(f"{row['as_of']}-01"[:10]) if row.get("as_of") else _FEED_DAY


def list_prices() -> Iterator[ListPrice]:
    meters = {
        "glue.csv": {"glue:{meter}": "usd"},
        "ec2_emr.csv": {"ec2:{instance_type}": "on_demand_usd_h", "emr:{instance_type}": "emr_usd_h"},
        "ebs.csv": {"ebs:{volume_type}": "usd_gb_month"},
        "emr_eks.csv": {"eks:vcpu": "vcpu_usd_h", "eks:memory": "memory_gb_usd_h"},
        "emr_serverless.csv": {
            "serverless:vcpu:{arch}": "vcpu_usd_h",
            "serverless:memory:{arch}": "memory_gb_usd_h",
            "serverless:storage": "storage_gb_usd_h",
        },
    }
    for name, columns in meters.items():
        for row in _read(name):
            for meter, column in columns.items():
                yield row["region"], meter.format_map(row), _as_of(row), Decimal(row[column])


@cache
def glue_workers() -> dict[str, GlueWorker]:
    """By name in capitals."""
    return {
        row["worker_type"].upper(): GlueWorker(
            row["worker_type"], float(row["dpu"]), int(row["vcpu"]), int(row["memory_gb"]), int(row["executors"])
        )
        for row in _read("glue_workers.csv")
    }


def glue_worker(name: str) -> GlueWorker:
    """A worker type by name. A Graviton type has its twin's size."""
    if found := glue_workers().get(name.upper().removesuffix(".GRAVITON")):
        return found
    known = ", ".join(worker.name for worker in glue_workers().values())
    raise InputError(f"{name!r} is not a Glue worker type. Choose from {known}.")


@cache
def instance_types() -> dict[str, InstanceType]:
    """Types that AWS's YARN table leaves out get the figure of a tabled type with the same memory and architecture."""
    specs = {row["instance_type"]: row for row in _read("ec2_emr.csv")}
    yarn = {row["instance_type"]: int(row["yarn_memory_mb"]) for row in _read("emr_yarn_memory.csv")}
    alike = {(specs[name]["memory_gib"], specs[name]["arch"]): size for name, size in yarn.items() if name in specs}
    found = {}
    for name, row in specs.items():
        family = name.partition(".")[0]
        local_disk = family.startswith("i") or family.endswith("d")
        found[name] = InstanceType(
            name,
            int(row["vcpu"]),
            float(row["memory_gib"]),
            row["arch"],
            yarn.get(name) or alike.get((row["memory_gib"], row["arch"])),
            0 if local_disk else 16 * int(row["vcpu"]),
        )
    return found
