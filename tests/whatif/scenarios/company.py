"""A small company whose records can be written again with some jobs' usage scaled."""

from tests.facts import cluster, cur_line, glue_run, serverless_run, window, yarn_app


def records(**factors):
    def app(name, start, hours, nodes, team, **fields):
        factor = factors.get(name, 1)
        return [yarn_app(name, start, hours, nodes * factor, {"team": team}, **fields)] if factor else []

    def glue(name, start, team, **fields):
        factor = factors.get(name, 1)
        return [glue_run(name, start, 1, {"team": team}, dpu_seconds=36000 * factor, **fields)] if factor else []

    return [
        cluster("j-A", hours=34, core=4, tags={"team": "Platform"}),
        window(0, 34),
        app("alpha", 1, 2, 4, "Data"),
        app("beta", 4, 2, 2, "Finance"),
        app("night", 23, 2, 1, "Data"),
        cur_line(25.123457, "ec2", resource="cluster/j-A"),
        cluster("j-FULL", hours=2, tags={"team": "ops"}),
        app("full", 0, 2, 2, "Finance", cluster="j-FULL"),
        cluster("j-UNSIZED", core=None, tags={"team": "Platform"}),
        window(0, 10, "j-UNSIZED"),
        app("lone", 1, 1, 1, "Data", cluster="j-UNSIZED"),
        cur_line(7, "ec2", resource="cluster/j-UNSIZED"),
        glue("load", 1, "Data"),
        glue("load", 3, "Data", status="failed"),
        glue("report", 25, "Finance"),
        glue_run("billed", 1, 1, {"team": "Finance"}),
        cur_line(6, resource="job/billed", meter="etl", quantity=20, tags={"team": "Finance"}),
        cur_line(50, resource="devEndpoint/sandbox", meter="dev_endpoint", tags={"team": "Research"}),
        serverless_run("scoring", tags={"team": "Research"}),
    ]
