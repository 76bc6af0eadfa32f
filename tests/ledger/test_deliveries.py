import pytest

from cost_core.ledger import publish
from cost_core.records import Delivery
from tests.facts import batch, costs, cur_line, land, line, tag_line


def part(job, usd, key="folder", name=None, siblings=(), delivered_ms=None, **fields):
    delivery = Delivery(key, name or job, siblings, delivered_ms)
    return batch(
        cur_line(usd, resource=f"job/{job}", **fields), name=f"{key}/{job}", digest=f"{job}{usd}", delivery=delivery
    )


def test_a_folder_that_is_overwritten_with_fewer_parts_drops_the_rest(home):
    land(home, part("a", 1, siblings=("a", "b")), part("b", 2, siblings=("a", "b")))
    replacing = land(home, part("a", 5, siblings=("a",)))
    assert costs(home, "job") == {"a": 5}
    assert replacing.replaced == [f"folder/{job} (2026-04) was replaced by this delivery" for job in "ab"]
    publish.forget(home, replacing.import_id)
    assert costs(home, "job") == {"a": 1, "b": 2}


def test_a_part_that_did_not_change_stays(home):
    both = {"siblings": ("a", "b")}
    land(home, part("a", 1, **both), part("b", 2, **both))
    assert land(home, part("a", 1, **both), part("b", 3, **both)).repeated == ["folder/a"]
    assert costs(home, "job") == {"a": 1, "b": 3}


def test_the_manifest_decides_which_delivery_is_newest(home):
    land(home, part("a", 5, "late", delivered_ms=2))
    assert "does not count" in land(home, part("a", 1, "early", delivered_ms=1)).replaced[0]
    assert costs(home, "job") == {"a": 5}


def test_without_a_manifest_the_last_imported_wins_even_if_seen_before(home):
    for key, usd in (("early", 1), ("late", 5), ("early", 1)):
        land(home, part("a", usd, key))
    assert costs(home, "job") == {"a": 1}


def test_other_payers_and_months_are_left_alone(home):
    land(home, part("a", 1, "x", account="1"), part("b", 2, "y", payer="2", account="2"), part("c", 4, "z", on=20))
    assert costs(home, "job") == {"a": 1, "b": 2, "c": 4}


def test_a_part_that_has_left_the_folder_goes_when_the_rest_is_imported_again(home):
    land(home, part("a", 1, siblings=("a", "b")), part("b", 2, siblings=("a", "b")))
    land(home, part("a", 1, siblings=("a",)))
    assert costs(home, "job") == {"a": 1}


def test_parts_that_are_stored_under_their_names_on_disk_add_up_with_later_ones(home):
    land(home, part("a", 1, "in/Cur-*.xlsx", "Cur-1.xlsx"))
    land(home, part("b", 2, "in/cur-*.csv", "cur-2.csv"))
    assert costs(home, "job") == {"a": 1, "b": 2}


def test_a_restated_view_names_the_last_amount_that_it_replaces(home):
    assert land(home, batch(line(50), name="prod"), batch(line(2), name="test")).replaced == [
        "prod ($50.00) was replaced by test ($2.00) for 14 Apr 2026. "
        "If they are for different accounts, import each with --account ID."
    ]
    [said] = land(home, batch(line(3), line(4, on=1), name="again")).replaced
    assert said.startswith("test ($2.00) was replaced by again ($3.00) for 14 Apr 2026.")
    assert costs(home, "service") == {"glue": 7}


def test_views_add_up_once_each_is_imported_with_its_account(home):
    land(home, batch(line(50)), batch(line(2)))
    land(home, batch(line(50, account="1")), batch(line(2, account="2")))
    assert costs(home, "account") == {"1": 50, "2": 2}


@pytest.mark.parametrize(
    ("one", "other", "total"),
    [
        (line(5), line(5), 5),
        (line(5), line(2, on=1), 7),
        (line(5, account="1"), line(2, account="2"), 7),
        (line(5, region="us-east-1"), line(2, region="eu-west-1"), 7),
        (tag_line(5, "team", "a"), tag_line(2, "team", "b"), 7),
    ],
)
def test_nothing_is_said_when_no_amount_is_lost(home, one, other, total):
    assert land(home, batch(one), batch(other)).replaced == []
    assert costs(home, "service") == {"glue": total}


@pytest.mark.parametrize("weaker", [{"provisional": True}, {"metric": "unblended"}])
def test_a_later_view_that_does_not_win_is_not_said_to_replace(home, weaker):
    [said] = land(home, batch(line(5), name="a"), batch(line(2, **weaker), name="b")).replaced
    assert said.startswith("a ($5.00) and b ($2.00) are taken as views of the same money")
    assert costs(home, "service") == {"glue": 5}
