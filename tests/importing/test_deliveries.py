import gzip
import os

import pytest

from cost_core.home import Home
from cost_core.importing import inputs
from cost_core.importing.deliveries import delivery_of
from cost_core.importing.neighbours import Folders
from cost_core.importing.paths import import_paths
from cost_core.sources.context import Context
from tests.importing.examples import bill, zipped


@pytest.mark.parametrize(
    ("one", "other", "add_up"),
    [
        ("cur-00001.csv.gz", "cur-00002.csv.gz", True),
        ("cur-9.csv.zip", "cur-10.csv", True),
        ("cur-00001.snappy.parquet", "cur-00002.snappy.parquet", True),
        ("cur-2026-04-00001.csv", "cur-2026-04-00002.csv", True),
        ("cur-2026-04-1.csv", "cur-2026-04-2.csv", True),
        ("cur_part1.csv", "cur_part2.csv", True),
        ("part-00000-ab-c000.parquet", "part-00001-ab-c000.parquet", True),
        ("cur-00001.csv", "CUR-00002.CSV", True),
        ("cur-00001.csv.gz", "cur-00002.xlsx", True),
        ("cur-00001.csv", "cur-00002 (1).csv", True),
        ("cur-00001.csv.gz", "cur-00002.csv (1).gz", True),
        ("cur-00001 - Copy (2).csv", "Copy of cur-00002.csv", True),
        ("cur-00001.csv", "cur-00002.parquet", False),
        ("cur-2026-04-15.csv", "cur-2026-04-30.csv", False),
        ("cur-20260415.csv", "cur-20260430.csv", False),
        ("cur-0415.csv", "cur-0430.csv", False),
        ("cur april 15.csv", "cur april 30.csv", False),
        ("cur (1).csv", "cur (2).csv", False),
        ("cur_v1.csv", "cur_v2.csv", False),
    ],
)
def test_which_names_are_parts_of_one_bill(one, other, add_up, save):
    first, second = (delivery_of(inputs.local(str(save(name, "x"))), Folders()) for name in (one, other))
    assert bool(first and second and first.key == second.key) == add_up


def test_a_part_beside_its_own_packed_copy_counts_once(save, sparkcost, costs):
    save("cur-1.csv", bill(1))
    save("cur-1.csv.gz", gzip.compress(bill(1)))
    sparkcost("import", save("cur-2.csv.zip", zipped({"cur-2.csv": bill(2, "other")})).parent)
    assert costs() == {"glue": 3}


@pytest.mark.parametrize("damaged", [b"", b"\x00\x01\x02", gzip.compress(bill(2))[:-20]])
def test_an_unreadable_part_holds_back_the_rest(damaged, save, sparkcost, costs):
    sparkcost("import", save("early/cur-00001.csv.gz", gzip.compress(bill(7))))
    save("late/cur-00001.csv.gz", gzip.compress(bill(1)))
    done = sparkcost("import", save("late/cur-00002.csv.gz", damaged).parent)
    assert (done.exit_code, "held back" in done.stderr, costs()) == (1, True, {"glue": 7})


def test_a_part_that_the_manifest_has_dropped_is_left_out(save, sparkcost, costs):
    save("data/BILLING_PERIOD=2026-04/cur-00001.csv", bill(1))
    save("data/BILLING_PERIOD=2026-04/cur-00002.csv", bill(2, "other"))
    listed = {"executionId": "e", "dataFiles": ["s3://b/cur/data/BILLING_PERIOD=2026-04/cur-00001.csv"]}
    done = sparkcost("import", save("metadata/BILLING_PERIOD=2026-04/cur-Manifest.json", listed).parents[2])
    assert (done.exit_code, "does not list it" in done.stderr, costs()) == (0, True, {"glue": 1})


@pytest.mark.parametrize(("old", "new"), [("20260415T010000Z", "20260416T010000Z"), ("f00d", "beef")])
def test_the_newest_delivery_wins_in_any_order_whatever_the_files_times(old, new, save, sparkcost, costs):
    def manifest(its_id):
        return {"assemblyId": its_id, "reportKeys": [f"cur/20260401-20260501/{its_id}/cur-1.csv"]}

    if "T" not in new:  # only the copy above says which is newest
        os.utime(save("cur-Manifest.json", manifest(new)), (1e9, 1e9))
    for its_id, usd in [(new, 2), (old, 1)]:
        save(f"{its_id}/cur-Manifest.json", manifest(its_id))
        sparkcost("import", save(f"{its_id}/cur-1.csv", bill(usd)))
    assert costs() == {"glue": 2}


def test_parts_uploaded_one_at_a_time_add_up(home: Home, save, costs):
    for number in (1, 2):
        path = save(f"upload{number}/cur-0000{number}.csv", bill(number, f"job{number}"))
        result = import_paths(home, [str(path)], Context(), uploaded=True)
    assert (list(result.formats), costs()) == (["cur-00002.csv"], {"glue": 3})


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("again", ["Cur-00002 (1).csv", "Cur-00002.txt", "cur-00002.CSV"])
def test_a_part_that_was_saved_again_replaces_only_itself(again, listed, save, sparkcost, costs):
    if listed:
        save("Cur-Manifest.json", {"assemblyId": "a", "reportKeys": ["Cur-00001.csv.gz", "Cur-00002.csv.gz"]})
    save("Cur-00001.csv", bill(1))
    save("Cur-00002.csv.gz", gzip.compress(bill(2, "other")))
    sparkcost("import", save(again, bill(4, "other")).parent)
    assert costs("job") == {"orders": 1, "other": 4}
