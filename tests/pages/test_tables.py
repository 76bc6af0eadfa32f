from streamlit.testing.v1 import AppTest

from tests.pages.reading import rows


def page():
    from cost_core.report_table import Table
    from cost_core.ui import tables

    row = {"minutes": 0.89, "idle_share": 0.52789, "error": -0.06389, "cost_micros": 1_234_567}
    row |= {"load_share": 0.2375, "change_micros": -3, "workflow": None}
    tables.show(Table(tuple(row), [row]), "figures", shares=["error"])


def test_figures_are_rounded_to_what_the_grid_shows():
    app = AppTest.from_function(page, default_timeout=120).run()
    shown = {"minutes": 0.9, "idle_share": 0.528, "error": -0.064, "cost_micros": 1.234567}
    assert rows(app) == [shown | {"load_share": 0.238, "change_micros": 0, "workflow": "(none)"}]
