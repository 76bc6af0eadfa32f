import csv
import io
import json
import zipfile
from collections import Counter
from decimal import Decimal

import openpyxl
import pypdf
import pytest

from cost_core import money, settings
from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from cost_core.statements import closing, documents, pdf
from tests import facts

TEAM = "Équipe Łódź"
JOBS = ("données-Ärger-őű", "выгрузка-Ωμέγα-Việt", "<b>&amp;<img src='x'/>", "=1+1")
RULES = f"""
[teams."{TEAM}"]
monthly_budget_usd = 9

[[rules]]
job = "shared"
split = {{ "{TEAM}" = 33.3, Other = 66.7 }}
"""


@pytest.fixture(scope="module")
def april(tmp_path_factory):
    """Odd fractions of a cent everywhere, idle cost, an adjustment, and a team that has only a refund."""
    home = Home(tmp_path_factory.mktemp("documents"))
    facts.configure(home, RULES)
    apps = [facts.yarn_app(name, hours=1.37 + n / 7, tags={"team": TEAM}) for n, name in enumerate((*JOBS, "shared"))]

    def march(amounts):
        return [
            facts.cur_line(usd, on=-31, resource=f"job/{team}", tags={"team": team}) for team, usd in amounts.items()
        ]

    facts.land(home, facts.cluster(hours=10.123), *apps, *march({TEAM: "2.504", "Gone": "1.117"}))
    closing.close(open_reader(home), "2026-03", "admin@example.com")
    facts.land(home, *march({TEAM: "3.759"}))
    return closing.close(open_reader(home), "2026-04", "admin@example.com")


def totals(statement):
    return {row["team"]: money.usd(row["total_micros"]) for row in statement.summary().rows}


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def pdf_text(content):
    return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages)


def test_the_teams_add_up_to_the_cluster_and_the_correction(april):
    # 3 nodes for 36,443 s at $0.24 an hour are $7.2886; March went from $3.62 to $3.76.
    assert sum(totals(april).values()) == Decimal("7.29") + Decimal("0.14")
    assert totals(april)["Gone"] == Decimal("-1.12")


def test_the_journal_balances_and_has_each_teams_total(april):
    rows, net = csv_rows(documents.journal_csv(april)), Counter()
    for row in rows:
        assert len(row["debit_usd"].partition(".")[2]) == 2
        net[row["account"]] += Decimal(row["debit_usd"]) - Decimal(row["credit_usd"])
    assert net == totals(april) | {"AWS Spark clearing": -sum(totals(april).values())}


def test_the_focus_export_has_each_teams_total_and_marks_corrections(april):
    rows, sums = csv_rows(documents.focus_csv(april)), Counter()
    for row in rows:
        sums[json.loads(row["Tags"])["team"]] += Decimal(row["EffectiveCost"])
    assert sums == totals(april)
    assert {(row["ChargeClass"], row["ChargePeriodStart"], row["BillingPeriodEnd"]) for row in rows} == {
        ("", "2026-04-01T00:00:00Z", "2026-05-01T00:00:00Z"),
        ("Correction", "2026-03-01T00:00:00Z", "2026-05-01T00:00:00Z"),
    }


@pytest.mark.parametrize("team", [TEAM, "Other", "Gone"])
def test_a_workbook_adds_up_across_and_down(april, team):
    book = openpyxl.load_workbook(io.BytesIO(documents.team_workbook(april, team)))
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    (summary,), jobs, adjustments = (
        [dict(zip(header, row, strict=True)) for row in rows] for header, *rows in (sheet.values for sheet in book)
    )

    def total(rows, *names):
        return sum(Decimal(str(row[f"{name}_usd"])) for row in rows for name in names)

    for name in ("used", "idle", "unmatched", "cost"):
        assert total(jobs, name) == total([summary], name)
    assert all(total([job], "used", "idle", "unmatched") == total([job], "cost") for job in jobs)
    assert total(jobs, "cost") + total(adjustments, "adjustment") == total([summary], "total") == totals(april)[team]
    assert {row["team"] for row in (summary, *jobs, *adjustments)} == {team}


def test_a_pdf_shows_names_as_they_are_and_only_its_own_team(april):
    content = documents.team_pdf(april, TEAM)
    words = " ".join(pdf_text(content).split())
    for expected in (TEAM, *JOBS, f"Total charged ${totals(april)[TEAM]:.2f}", "Budget $9.00", "March 2026 $2.50"):
        assert expected in words
    assert "Other" not in words
    assert content == documents.team_pdf(april, TEAM)


def test_a_long_pdf_sums_the_jobs_that_it_leaves_out(april, monkeypatch):
    monkeypatch.setattr(pdf, "MOST_LINES", 2)
    rest = sum(row["cost_micros"] for row in april.only(TEAM.__eq__).jobs().rows[2:])
    assert " ".join(pdf_text(documents.team_pdf(april, TEAM)).split()).partition("3 more")[2].split()[
        4
    ] == money.dollars(rest)


def test_the_rules_come_back_as_settings(april):
    assert settings.parse(documents.rules_toml(april)) == settings.parse(RULES)


def test_every_team_gets_files_of_its_own_inside_the_folder(finance, sparkcost, tmp_path):
    teams = ["R&D", "R+D", "..", "東京 서울", "x" * 3000]
    finance.bill(m04={f"{team}/{'job' * 400}{n}": 1 for n, team in enumerate(teams)})
    assert sparkcost("statement", "2026-04", "--documents", tmp_path / "out").exit_code == 0
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert len(names) == 3 + 2 * len(teams)
    assert sorted(zipfile.ZipFile(io.BytesIO(documents.archive(finance.statement("04")))).namelist()) == names
    assert "Draft" in pdf_text((tmp_path / "out" / "statement-2026-04-東京-서울.pdf").read_bytes())


def test_a_pdf_has_a_font_for_every_letter_or_spells_it_out(finance):
    team, jobs = "東京 データ 서울", ("数据平台-臺灣-ｶﾀｶﾅ", "ข้อมูล", "ship-🚀")
    finance.bill(m04={f"{team}/{job}": 1 for job in jobs})

    content = documents.team_pdf(finance.statement("04"), team)

    for expected in (team, *jobs[:2], "ship-[U+1F680]", "The Excel statement has the names as they are"):
        assert expected in " ".join(pdf_text(content).split())
