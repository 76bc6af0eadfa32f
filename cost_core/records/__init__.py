"""The typed facts that every source produces."""

from cost_core.records.base import Record
from cost_core.records.batch import Batch, Delivery
from cost_core.records.bills import BillLine, BillPeriod, Detail, Price, SpotPrice
from cost_core.records.clusters import Cluster, Instance, NodeGroup, Step, YarnCapacity, YarnWindow
from cost_core.records.collection import Checkpoint, SourceStatus
from cost_core.records.event_logs import EventLog
from cost_core.records.resources import Application, GlueJob, Tags, Trigger
from cost_core.records.runs import Metric, Run

__all__ = [
    "Application",
    "Batch",
    "BillLine",
    "BillPeriod",
    "Checkpoint",
    "Cluster",
    "Delivery",
    "Detail",
    "EventLog",
    "GlueJob",
    "Instance",
    "Metric",
    "NodeGroup",
    "Price",
    "Record",
    "Run",
    "SourceStatus",
    "SpotPrice",
    "Step",
    "Tags",
    "Trigger",
    "YarnCapacity",
    "YarnWindow",
]
