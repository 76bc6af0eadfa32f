"""Clusters: how much of each EMR on EC2 cluster was used, what it was made of, and who ran there."""

import streamlit as st

from cost_core.ledger import cluster_use
from cost_core.ledger.shared_clusters import who_ran
from cost_core.ui import charts, colours, filters, navigation, tables, text, tiles, trail, url, visit

LISTED = 100

here = visit.current()
reader = here.reader
st.title("Clusters")
period = filters.bar(here, dimensions=())
first, last = filters.days(period)
cluster = url.get("cluster")
total = cluster_use.total(reader, first, last, cluster)
on_clusters = period.where("service", "emr").where("cluster", [cluster] if cluster else [])
filters.caption(here, on_clusters if total["clusters"] else period)
if cluster:
    trail.show("All clusters", [("cluster", f"{total['name']} ({cluster})" if total["name"] else cluster)])
if not total["clusters"]:
    text.info(f"{f'Cluster {cluster} has no' if cluster else 'No EMR on EC2 cluster has'} costs in this period.")
    st.stop()
if not reader.sees_everything:
    st.caption("Amounts here are for the whole of each cluster that your teams used, other teams' shares included.")

cost = total["cost_micros"]
tiles.show(
    tiles.cost("Cluster cost", cost, note=text.count(total["clusters"], "cluster")),
    tiles.part("Used", total["used_micros"], cost, "Held by applications. With capacity unknown, that is all of it."),
    tiles.part("Idle", total["idle_micros"], cost, "Core and task capacity that no application held."),
    tiles.part("Unmatched", total["unmatched_micros"], cost, "Time for which there is no YARN data."),
)
for line in cluster_use.warnings(reader, first, last, cluster):
    text.doubt(line)
with st.card("Used against idle"):
    parts = cluster_use.parts_by_day(reader, first, last, cluster)
    charts.over_time(parts, "part", colours.PARTS, "Daily cost that was used, idle and unmatched")

if cluster:
    with st.card("Who ran here", caption="What each team's jobs were charged for this cluster."):
        ran = who_ran(reader, period, cluster)
        charts.ranked(ran, "team", colours.teams(reader), "Cost by team on this cluster")
        row = tables.show(
            ran, "who-ran", ("team", "job", "runs", "used_micros", "idle_micros", "cost_micros"), openable=True
        )
    if row and row["job"]:
        navigation.go("jobs", job=row["job"], team=None, service=None, account=None)
else:
    with st.card("Clusters", caption="Open one to see who ran there."):
        listed = cluster_use.by_cluster(reader, first, last, LISTED + 1)
        columns = ("name", "cluster", "used_micros", "idle_micros", "idle_share", "unmatched_micros", "cost_micros")
        labels = {"cluster": "Id", "idle_share": "Idle share"}
        row = tables.top(
            listed, LISTED, lambda: cluster_use.by_cluster(reader, first, last), "clusters", columns, labels=labels
        )
    if row:
        url.put({"cluster": row["cluster"]})
        st.rerun()

with st.card("Instances by role and market", caption="Estimated from prices, since a bill does not tell roles apart."):
    instances = cluster_use.instances(reader, first, last, cluster)
    tables.show(instances, "instances", empty="No instances are listed. Import or collect them to see idle capacity.")
