"""A few runs whose costs can be worked by hand, under names that must stay text."""

from cost_core.records import Metric, SourceStatus
from tests import facts

IMAGE, FORMULA, QUOTE = AWKWARD = ("![x](http://127.0.0.1:9/x)", "=1+1", "o'brien")


def land(home):
    """In the week to 14 April, Data has $13.20 of Glue, and Sales $13.20 of Glue and a $7.20 cluster, half idle."""
    facts.land(
        home,
        facts.glue_run("etl", start=-13 * 24, tags={"team": "Data"}),
        facts.glue_run("etl", tags={"team": "Data", "env": "prod"}, run_id="measured", workflow="nightly"),
        facts.glue_run("etl", start=5, hours=2, tags={"team": "Data"}, status="failed", error=IMAGE),
        [facts.glue_run(name, tags={"team": "Sales", "env": name}) for name in AWKWARD],
        facts.cluster(tags={"team": "Platform"}),
        facts.yarn_app("report", start=0, hours=10, tags={"team": "Sales"}),
        Metric(job_name="etl", run_id="measured", name="active_executors", at_ms=facts.at(1.5), value=9),
        SourceStatus(source="yarn", at_ms=facts.at(10), problem="The connection was refused."),
    )
    return home
