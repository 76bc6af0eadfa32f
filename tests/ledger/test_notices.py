from cost_core.ledger import coverage
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import EVERYTHING
from cost_core.records import YarnWindow
from tests import facts


def test_a_warning_names_the_cluster_and_its_days_in_words(home):
    landed = facts.land(home, facts.cluster("j-A", hours=30))

    assert landed.warnings == [
        "Cluster name-j-A: YARN data is missing, so that money is unmatched (2 days, 14 Apr to 15 Apr 2026)."
    ]


def test_a_gap_has_a_clusters_id_only_where_its_name_does_not_tell_it_apart(home):
    names = {"j-A": "adhoc", "j-B": "nightly", "j-C": "nightly", "j-D": None}
    clusters = [facts.cluster(cluster) for cluster in names]
    for records, name in zip(clusters, names.values(), strict=True):
        records[0].name = name
    missed = [YarnWindow(cluster=cluster, from_ms=facts.at(0), to_ms=facts.at(5), missed=True) for cluster in names]
    facts.land(home, *clusters, missed)

    assert sorted(coverage.doubts(open_reader(home), EVERYTHING)) == [
        f"YARN data is incomplete for {label} (EMR on EC2): 14 Apr 2026."
        for label in ("adhoc", "j-D", "nightly (j-B)", "nightly (j-C)")
    ]
