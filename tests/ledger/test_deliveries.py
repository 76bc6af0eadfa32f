from cost_core.ledger import publish
from cost_core.records import Delivery
from tests.facts import batch, costs, cur_line, land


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
