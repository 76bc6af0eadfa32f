"""Signing in through an OIDC provider on loopback, and everything that the server then sends to each role."""

import io
import re
import shutil
import struct
import sys
import zipfile
from contextlib import contextmanager
from datetime import timedelta
from urllib.parse import urlencode

import oidc_provider_mock
import pyarrow as pa
import pypdf
import pytest
from playwright.sync_api import expect

from cost_core import money, settings
from cost_core.home import APP_ROOT, Home
from cost_core.ledger.reader import open_reader
from cost_core.ledger.selection import Selection
from cost_core.settings import editing
from cost_core.statements import closing
from cost_core.store import audit
from cost_core.ui.navigation import PAGES
from cost_core.whatif.scenarios import changes, codec
from tests import facts
from tests.browser import driving, sessions

TEAM, OTHER = "Finance", "Credit Control"  # the sample calls the second Risk, which is also a column's heading
ACCESS = f"""
[access]
mode = "oidc"
admins = ["admin@example.com"]
viewers = ["group:audit"]
members.{TEAM} = ["group:finance"]
"""
SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{{port}}/oauth2callback"
cookie_secret = "only-for-this-test-0123456789abcdef"
client_id = "sparkcost"
client_secret = "only-for-this-test"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"
"""
PEOPLE = {
    "admin": {"email": "Admin@Example.com", "email_verified": True},
    "viewer": {"email": "viewer@example.com", "email_verified": True, "groups": ["audit"]},
    "member": {"email": "member@example.com", "email_verified": True, "groups": ["all", "FINANCE"]},
    "stranger": {"email": "stranger@example.com", "email_verified": True, "groups": ["all"]},
    "unverified": {"email": "admin@example.com", "email_verified": False},
}
PATHS = ["" if name == "overview" else name for name in PAGES]
ELSEWHERE = re.compile(r"^(?!https?://127\.0\.0\.1[:/])https?:")


def scenario_link(change):
    return codec.to_link(changes.Scenario(changes=(change,)))


HALF_OF_EVERYTHING = scenario_link(changes.UsageChange(factor=0.5))
ABOUT_THE_OTHER = scenario_link(changes.GlueChange(teams=(OTHER,), workers=2))


@pytest.fixture(scope="module")
def company(full_home, tmp_path_factory):
    """The sample company with a closed month, and a provider that knows its people."""
    home = Home(shutil.copytree(full_home.path, tmp_path_factory.mktemp("company") / "home"))
    facts.configure(home, editing.merge_teams(settings.read_text(home), OTHER, ["Risk"]) + ACCESS)
    closing.close(open_reader(home), closed_month(home), "admin@example.com")
    users = [oidc_provider_mock.User(sub=name, claims=claims) for name, claims in PEOPLE.items()]
    with oidc_provider_mock.run_server_in_thread(user_claims=users) as provider:
        (home.path / "secrets.toml").write_text(SECRETS.format(provider=provider.server_port))
        yield home


@pytest.fixture(scope="module")
def address(company):
    with driving.serving(company) as address:
        yield address


def closed_month(home):
    return open_reader(home).slice(("month",)).rows[-3]["month"]


class Visitor:
    """A browser tab that keeps all that the app sends it. No request leaves this machine."""

    def __init__(self, context, address):
        self.address, self.page, self.received, self.outside = address, context.new_page(), [], []
        context.route(ELSEWHERE, self._refuse)
        self.page.on("websocket", lambda socket: socket.on("framereceived", lambda sent: self.received.append(sent)))

    def _refuse(self, route):
        if self.page.url.startswith(self.address) and "picocss" not in route.request.url:  # the provider's style sheet
            self.outside.append(route.request.url)
        route.abort()

    def open(self, path, **parameters):
        self.page.goto(f"{self.address}/{path}?{urlencode(parameters, doseq=True)}")
        self.settle()

    def settle(self):
        driving.settle(self.page)
        assert not self.page.get_by_test_id("stException").count(), self.page.url

    def sign_in(self, person):
        self.open("")
        self.page.get_by_role("button", name="Sign in").click()
        self.page.get_by_role("button", name=f"Authorize as {person}", exact=True).first.click()
        self.page.wait_for_url(f"{self.address}/**")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()
        self.settle()

    def views(self):
        """Open each of the page's views in turn."""
        yield
        tabs = self.page.locator(".st-key-url_view button, .st-key-url_tab button")
        for place in range(1, tabs.count()):
            tabs.nth(place).click()
            self.settle()
            yield

    def download_all(self):
        for button in self.page.get_by_test_id("stDownloadButton").locator("button:visible").all():
            with self.page.expect_download() as started:
                button.dispatch_event("click")
            self.received.append(unpacked(started.value.path().read_bytes()))

    def saw(self, secrets):
        """Which of the secrets have arrived since this was last asked."""
        content, self.received = b"\n".join(self.received).replace(b"\\", b""), []
        return {name for name, pattern in secrets.items() if pattern.search(content)}


@contextmanager
def visiting(browser, address):
    with browser.new_context(viewport=driving.LAPTOP) as context:
        context.set_default_timeout(60_000)
        yield (visitor := Visitor(context, address))
    assert visitor.outside == []


def unpacked(content):
    if content.startswith(b"%PDF"):
        return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages).encode()
    if content.startswith(b"PK"):
        packed = zipfile.ZipFile(io.BytesIO(content))
        return b"\n".join(unpacked(packed.read(name)) for name in packed.namelist() if "theme" not in name)
    return content


def others(home):
    """Patterns for the other teams' names, and for their sums and the company's in every form that we write."""
    everyone = open_reader(home)
    own, last_day = everyone.for_teams([TEAM]), everyone.span()[1]

    def names(reader):
        dimensions = ("team", "job", "workflow", "cluster")
        return {row[name] for name in dimensions for row in reader.slice((name,)).rows if row[name]}

    def sums(reader):
        periods = (Selection(), Selection(last_day - timedelta(days=29), last_day))
        tables = [
            reader.slice(by, period) for by in ((), ("team",), ("month",), ("month", "team")) for period in periods
        ]
        return {row["cost_micros"] for table in tables for row in table.rows if row["cost_micros"] > 10**9}

    shared = {row["name"] for row in own.rows("SELECT name FROM clusters")} | names(own) | {"Unassigned"}
    hidden = [name for name in names(everyone) - shared if not any(name in other for other in shared)]
    found = {name: re.compile(re.escape(name.encode()) + rb"(?![a-z])") for name in hidden}
    for amount in sums(everyone) - sums(own):
        forms = [money.dollars(amount).encode(), str(money.usd(amount)).encode(), str(amount).encode()]
        found[money.dollars(amount)] = re.compile(b"|".join(map(re.escape, [*forms, struct.pack("d", amount / 1e6)])))
    return found


def test_no_deep_link_to_a_fresh_server_skips_sign_in(browser, company):
    secrets = others(company) | {TEAM: re.compile(TEAM.encode())}
    with driving.serving(company) as address, visiting(browser, address) as visitor:
        for path in reversed(PATHS):
            visitor.open(path)
            expect(visitor.page.get_by_role("button", name="Sign in")).to_be_visible()
            expect(visitor.page.get_by_role("dialog")).to_have_count(0)
            assert visitor.saw(secrets) == set(), path


@pytest.mark.parametrize("person", ["stranger", "unverified"])
def test_someone_with_no_role_sees_nothing(browser, company, address, person):
    with visiting(browser, address) as visitor:
        visitor.sign_in(person)
        visitor.open("statements")
        expect(visitor.page.get_by_text("has no role here")).to_be_visible()
        assert visitor.saw(others(company) | {TEAM: re.compile(TEAM.encode())}) == set()


def test_a_viewer_sees_everything_and_changes_nothing(browser, company, address):
    """It also shows that the search for secrets finds them where they are, and it fills the server's caches."""
    secrets = others(company)
    with visiting(browser, address) as visitor:
        visitor.sign_in("viewer")
        assert sum(name.startswith("$") for name in visitor.saw(secrets)) > 5
        for path in PATHS:
            visitor.open(path)
            expect(visitor.page.locator("input[type=file]")).to_have_count(0)
            expect(visitor.page.get_by_role("button", name=re.compile("^(Close .*20|Preview|Collect)"))).to_have_count(
                0
            )
        visitor.open("statements")
        visitor.received.clear()
        visitor.download_all()
        assert OTHER in visitor.saw(secrets)


def test_a_member_finds_no_other_team_on_any_page_or_in_any_download(browser, company, address):
    secrets, leaks = others(company), {}
    with visiting(browser, address) as visitor:
        visitor.sign_in("member")
        assert visitor.saw({TEAM: re.compile(TEAM.encode())})
        for path in PATHS:
            visitor.open(path)
            for _ in visitor.views():
                visitor.download_all()
                leaks[visitor.page.url] = visitor.saw(secrets)
        visitor.open("statements", month=closed_month(company))
        visitor.download_all()
        leaks[visitor.page.url] = visitor.saw(secrets)
    assert {url: found for url, found in leaks.items() if found} == {}


def hand_edited(home):
    everyone = open_reader(home)
    own = everyone.for_teams([TEAM])
    mine = {row["cluster"] for row in own.slice(("cluster",)).rows}
    theirs = everyone.rows(
        """SELECT job, max(run_no) AS run FROM ledger WHERE team = $team AND kind = 'spark'
        GROUP BY job ORDER BY sum(cost_micros) DESC""",
        {"team": OTHER},
    )[0]
    clusters = [row["cluster"] for row in everyone.slice(("cluster",)).rows if str(row["cluster"]).startswith("j-")]
    return [
        ("", {"team": [OTHER, TEAM], "period": "all"}),
        ("chargeback", {"team": OTHER, "job": theirs["job"], "run": theirs["run"]}),
        ("chargeback", {"run": theirs["run"]}),
        ("jobs", {"job": theirs["job"]}),
        ("what_if", {"tab": "Job", "job": theirs["job"]}),
        ("trends", {"view": "budgets", "team": OTHER, "budget": OTHER}),
        ("savings", {"team": OTHER}),
        ("scenarios", {"scenario": HALF_OF_EVERYTHING}),
        ("scenarios", {"scenario": ABOUT_THE_OTHER}),
        ("statements", {"of": OTHER, "team": OTHER}),
        ("data", {"view": "reconciliation"}),
        ("ownership", {"view": "audit"}),
        *(
            (path, {"cluster": next(cluster for cluster in clusters if (cluster in mine) == shared)} | tab)
            for shared in (True, False)
            for path, tab in (("clusters", {}), ("what_if", {"tab": "Cluster"}))
        ),
    ]


def test_hand_edited_links_show_a_member_no_more(browser, company, address):
    secrets, leaks = others(company), {}
    with visiting(browser, address) as visitor:
        visitor.sign_in("member")
        for path, parameters in hand_edited(company):
            visitor.open(path, **parameters)
            visitor.download_all()
            typed = str(parameters).replace(ABOUT_THE_OTHER, OTHER)  # a page may repeat what the link itself says
            leaks[visitor.page.url] = {name for name in visitor.saw(secrets) if name not in typed}
    assert {url: found for url, found in leaks.items() if found} == {}


def test_an_administrator_closes_a_month_under_their_own_name_and_signs_out(browser, company, address):
    with visiting(browser, address) as visitor:
        visitor.sign_in("admin")
        for path in PATHS:
            visitor.open(path)
            expect(visitor.page.get_by_role("dialog")).to_have_count(0)
        visitor.open("statements")
        visitor.page.get_by_role("button", name=re.compile("Close .*20")).click()
        visitor.page.get_by_role("button", name="Freeze the statements").click()
        expect(visitor.page.get_by_text("Closed on")).to_be_visible()
        assert audit.log(company).rows[0]["who"] == "Admin@Example.com"
        visitor.page.get_by_role("button", name="Sign out").click()
        visitor.page.wait_for_url(re.compile("end_session"))
        visitor.open("statements")
        expect(visitor.page.get_by_role("button", name="Sign in")).to_be_visible()


def test_behind_a_proxy_a_loopback_server_waits_for_a_mode(own_full_home):
    """Started by Streamlit's own command, from another folder."""
    words = [sys.executable, "-m", "streamlit", "run", APP_ROOT / "streamlit_app.py", "--server.headless=true"]
    forwarded = {"X-Forwarded-For": "192.0.2.9"}
    admin = forwarded | {"X-Forwarded-Email": "admin@example.com"}

    def admitted(headers):
        with sessions.session(address, headers) as visit:
            drawn = visit("statements")
        assert "exception" not in drawn
        return "metric" in drawn

    env = {"SPARKCOST_HOME": str(own_full_home.path)}
    with driving.listening([*words, "--server.address=127.0.0.1", "--server.port"], env) as address:
        assert [admitted(forwarded), admitted(admin), admitted({})] == [False, False, True]
        facts.configure(own_full_home, ACCESS.replace("oidc", "proxy"))
        assert [admitted(forwarded), admitted(admin), admitted({})] == [False, True, False]


VIEWS = {
    "": ["period=all"],
    "chargeback": ["", "view=pivot&by=account&by=region", "view=policies"],
    "jobs": [""],
    "clusters": [""],
    "trends": ["", "view=anomalies", "view=forecast", "view=budgets"],
    "what_if": ["", "tab=Cluster", "tab=Profile", "tab=Backtest"],
    "scenarios": ["", f"scenario={HALF_OF_EVERYTHING}"],
    "savings": ["", "view=plan", "view=realised"],
    "statements": [""],
    "data": [""],
}


def content(kind, element):
    """An element without what differs from one run to the next: a download's id, and Arrow's padding."""
    if kind == "download_button":
        return element.label
    if kind == "vega_lite_chart":
        return element.spec, [pa.ipc.open_stream(each.data.data).read_all().to_pylist() for each in element.datasets]
    return pa.ipc.open_stream(element.arrow_data.data).read_all().to_pylist() if kind == "dataframe" else element


def test_another_teams_new_spend_changes_nothing_that_a_member_is_sent(own_full_home):
    """This finds leaks that a search for names and sums cannot: counts, shares, ranks and filter choices."""
    home = own_full_home
    facts.configure(home, settings.read_text(home) + ACCESS.replace('"oidc"', '"proxy"\ngroups_header = "X-Groups"'))
    start = ((open_reader(home).span()[1] - facts.DAY).days - 5) * 24
    theirs = {"tags": {"team": "Newcomers"}, "account": "999988887777", "region": "eu-west-1"}

    def everything_drawn():
        with sessions.session(address, {"X-Forwarded-Email": "someone@example.com", "X-Groups": "finance"}) as visit:
            drawn = {(path, query): visit(path, query) for path, queries in VIEWS.items() for query in queries}
        assert all("heading" in page and "exception" not in page for page in drawn.values())
        return {
            (*view, kind): [content(kind, element) for element in elements]
            for view, page in drawn.items()
            for kind, elements in page.items()
        }

    with driving.serving(home) as address:
        before, spend = everything_drawn(), open_reader(home).total()["cost_micros"]
        facts.land(
            home,
            *(facts.glue_run(f"new-{n}", start + 24 * n, hours=20, workers=100, **theirs) for n in range(4)),
            facts.cluster("j-NEW", start, hours=48, core=20, **theirs),
            facts.yarn_app("new-app", start + 1, cluster="j-NEW", **theirs),
            origin="demo",
        )
        after = everything_drawn()
    assert open_reader(home).total()["cost_micros"] > spend + 10**9
    assert [view for view in before | after if before.get(view) != after.get(view)] == []
