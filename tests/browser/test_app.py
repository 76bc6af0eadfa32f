import csv
import io
import re
import shutil
import zipfile
from urllib.parse import quote

from playwright.sync_api import expect

from cost_core.ui import colours
from tests import facts
from tests.browser import driving
from tests.small_company import AWKWARD, FORMULA, IMAGE

RUNS = """run_id,job,service,started_at,duration_seconds,workers,worker_type,team
r1,big-load,glue,2026-04-14T01:00:00Z,7200,10,G.1X,Data
r2,small-load,glue,2026-04-14T01:00:00Z,3600,10,G.1X,Data
r3,forecast,glue,2026-04-14T01:00:00Z,1800,10,G.1X,Sales
"""
ROW_PIXELS = 33


def open_row(page, number):
    """Tables are drawn on a canvas, so their buttons are found by position. Row 0 is the header."""
    driving.settle(page)
    grid = page.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    grid.hover(position={"x": 32, "y": ROW_PIXELS * (number + 0.5)})
    grid.click(position={"x": 32, "y": ROW_PIXELS * (number + 0.5)}, delay=50)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.click()
    return started.value.path().read_bytes()


def test_from_the_demo_through_an_upload_to_the_arithmetic(serve, page, home, full_home):
    shutil.copytree(full_home.path, home.demo.path)
    page.goto(serve(home))
    page.get_by_role("link", name="Use your own data").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "runs.csv", "mimeType": "text/csv", "buffer": RUNS.encode()}
    )
    expect(page.get_by_text("runs.csv")).to_be_visible()
    driving.settle(page)
    page.get_by_test_id("stFormSubmitButton").get_by_role("button").click()
    page.get_by_role("link", name="See the costs").click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("$15.40")
    expect(page.get_by_text("Sample data")).to_have_count(0)

    open_row(page, 1)
    expect(page).to_have_url(re.compile(r"chargeback\?.*team=Data"))
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("$13.20")
    open_row(page, 2)
    expect(page).to_have_url(re.compile("job=small-load"))
    open_row(page, 1)
    expect(page.get_by_role("dialog")).to_contain_text("10 DPU-hours × $0.44")
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("Data: Its own tag team = Data")

    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("run="))
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Jobs").click()
    expect(page).to_have_url(re.compile(r"jobs\?period=all&team=Data$"))
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("$13.20")


def test_a_sorted_table_opens_the_row_that_was_clicked_and_back_returns(serve, page, small_home):
    page.goto(f"{serve(small_home)}/chargeback")
    driving.settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 120, "y": ROW_PIXELS / 2}, delay=50)
    open_row(page, 1)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("$17.60")
    page.go_back()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("$38.00")


def test_names_stay_text_in_pages_and_downloads(serve, page, small_home):
    address = serve(small_home)
    for name in AWKWARD:
        page.goto(f"{address}/jobs?job={quote(name)}")
        expect(page.locator("strong").get_by_text(name, exact=True)).to_be_visible()
        expect(page.get_by_test_id("stDataFrame")).to_be_visible()

    page.goto(f"{address}/chargeback?team=Sales")
    expect(page.get_by_test_id("stVegaLiteChart")).to_contain_text(IMAGE)
    jobs = {row["job"]: row["cost_usd"] for row in csv.DictReader(io.StringIO(download(page, "CSV").decode()))}
    assert jobs == {"report": "7.200000", IMAGE: "4.400000", f"'{FORMULA}": "4.400000", "o'brien": "4.400000"}
    with zipfile.ZipFile(io.BytesIO(download(page, "Excel"))) as book:
        assert FORMULA.encode() in book.read("xl/sharedStrings.xml")
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_a_bracket_in_a_name_does_not_end_the_trail_s_link(serve, page, home):
    facts.land(home, facts.glue_run("etl", tags={"team": (team := f"]{IMAGE}")}))
    page.goto(f"{serve(home)}/chargeback?team={quote(team)}&job=etl")
    expect(page.locator(".st-key-trail_1").get_by_role("button")).to_have_text(team)


def test_markdown_in_any_name_is_shown_as_it_is(serve, page, small_home):
    names = ["**a** _b_ ~~c~~ # d", "$1 and $2", "a`b ``c", ":red[x] :smile:", "<b>x</b> &amp; a->b (c) \\*"]
    names += ["www.example.com admin@example.com", IMAGE, f"`{IMAGE}", f"x` {IMAGE} `y", f"\\`{IMAGE}\\`", f"]{IMAGE}"]
    address = serve(small_home)
    for name in names:
        page.goto(f"{address}/chargeback?team={quote(name)}")
        caption = page.get_by_test_id("stCaptionContainer").first
        expect(caption).to_contain_text(f"Team: {name} ·")
        expect(caption.locator("a, img, strong, em, .katex")).to_have_count(0)


def test_a_team_keeps_its_colour_under_a_filter(serve, page, small_home):
    page.goto(serve(small_home))
    entry = page.locator(".role-legend-entry .role-scope > g", has_text="Sales").locator(".role-legend-symbol path")
    expect(entry).to_have_attribute("fill", colours.PALETTE[1])
    bars = page.locator(".mark-rect path")
    page.locator(f".mark-rect path[fill='{colours.PALETTE[1]}']").hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("Sales")
    page.get_by_test_id("stMultiSelect").first.get_by_role("combobox").click()
    page.get_by_role("option", name="Sales").click()
    expect(bars).to_have_count(1)
    expect(bars).to_have_attribute("fill", colours.PALETTE[1])
    expect(page.locator(".role-legend-label")).to_have_text(["Sales"])


def test_an_upload_past_the_limit_is_refused(serve, page, empty_home, tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(501 * 2**20)
    page.goto(f"{serve(empty_home)}/data")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_test_id("stFileUploader")).to_contain_text(re.compile(r"must be 500(\.0)? ?MB or smaller"))


def test_the_browsers_zone_and_locale_move_no_day(serve, browser, small_home):
    address, seen = serve(small_home), []
    for zone, locale in (("UTC", "en-US"), ("America/Los_Angeles", "de-DE")):
        with browser.new_context(viewport=driving.LAPTOP, timezone_id=zone, locale=locale) as context:
            page = context.new_page()
            page.goto(f"{address}/jobs?job=etl")
            expect(page.locator(".role-axis-label")).to_have_count(6)
            cells = page.get_by_test_id("stDataFrame").locator("td")
            expect(cells.nth(1)).to_contain_text("2026-")
            seen.append((page.locator(".role-axis-label").all_text_contents(), cells.nth(1).text_content()))
    assert seen[0] == seen[1]
