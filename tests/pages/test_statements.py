import pytest

from cost_core.ledger.reader import open_reader
from cost_core.statements import books, closing
from cost_core.store import audit
from cost_core.ui.access import Viewer
from tests import facts
from tests.pages.reading import rows, tiles, words


def bill(home, sales):
    amounts = {"Sales": sales, "Secret": 777}
    facts.land(home, *(facts.cur_line(usd, resource=f"job/{t}", tags={"team": t}) for t, usd in amounts.items()))


@pytest.fixture
def billed(home):
    bill(home, 100)
    return home


def test_an_administrator_checks_closes_and_reopens(open_page, billed):
    app = open_page("statements", billed, Viewer("admin@example.com", True, None))
    assert "There is a gap in the data" in words(app)
    assert rows(app)[0]["billed_micros"] == 877
    app.button(key="close_2026-04").click().run()
    assert "Closed on" in words(app)
    assert tiles(app)["Total charged"] == "$877.00"
    app.text_input(key="reason_2026-04").set_value("Too early")
    app.button(key="reopen_2026-04").click().run()
    assert "Draft" in words(app)
    assert [(who, detail[:9]) for _, who, _, detail in audit.entries(billed)] == [
        ("admin@example.com", "Too early"),
        ("admin@example.com", "$877.00 i"),
    ]


def test_a_bill_that_lands_before_the_click_stops_the_close(open_page, billed):
    app = open_page("statements", billed)
    bill(billed, 110)
    app.button(key="close_2026-04").click().run()
    assert "changed while you were looking" in words(app)
    assert books.closed_months(billed) == {}


def test_a_viewer_can_neither_close_nor_reopen(open_page, billed):
    viewer = Viewer("viewer@example.com", False, None)
    assert not open_page("statements", billed, viewer).button
    closing.close(open_reader(billed), "2026-04", "admin@example.com")
    assert not open_page("statements", billed, viewer).button


def test_a_member_sees_only_their_own_whatever_the_link_asks(open_page, billed):
    closing.close(open_reader(billed), "2026-04", "admin@example.com")
    bill(billed, 90)
    member = Viewer("member@example.com", False, ("sales",))
    for month, total in {"2026-04": "$100.00", "2026-05": "-$10.00"}.items():
        app = open_page("statements", billed, member, month=month, team="Secret")
        assert tiles(app)["Total charged"] == total
        shown = words(app) + str(
            [table.value.to_dict() for table in app.dataframe] + [b.options for b in app.selectbox]
        )
        assert "Secret" not in shown
        assert "777" not in shown


def test_an_empty_home_says_so(open_page, empty_home):
    assert "no costs here yet" in words(open_page("statements", empty_home))
