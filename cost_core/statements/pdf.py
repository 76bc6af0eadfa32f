"""One team's statement as a PDF. The same statement always gives the same bytes."""

import io
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

import pymupdf_fonts
from reportlab.lib import colors, pagesizes
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Spacer, Table

from cost_core.money import dollars
from cost_core.statements.model import Statement, days_of, month_before

MOST_LINES = 500  # the rest are summed in one line; the Excel statement has them all

_MARGIN = 40
_WIDTH = pagesizes.A4[0] - 2 * _MARGIN - 12
_REGULAR, _BOLD = "figo", "figbo"  # FiraGO
# PDF's standard Chinese, Japanese and Korean fonts, which viewers supply, each with an encoding of the letters it has.
_STANDARD = {"STSong-Light": "gbk", "HeiseiMin-W3": "shift_jis", "HYSMyeongJo-Medium": "cp949"}
_GREY = colors.HexColor("#5b6470")
_BODY = ParagraphStyle("body", fontName=_REGULAR, fontSize=8.5, leading=11)
_NOTE = ParagraphStyle("note", _BODY, textColor=_GREY, spaceAfter=3)
_TITLE = ParagraphStyle("title", fontName=_BOLD, fontSize=20, leading=25, spaceAfter=4)
_HEADING = ParagraphStyle("heading", fontName=_BOLD, fontSize=11, leading=14, spaceBefore=16, spaceAfter=4)
_LONGEST_NAME = 300


def to_pdf(statement: Statement) -> bytes:
    """`statement` holds one team."""
    _register_fonts()
    (team,) = statement.summary().rows
    title = f"Spark cost statement for {days_of(statement.month)[0]:%B %Y}"
    story = [
        _text(team["team"], _TITLE),
        _text(f"{title}. {statement.status}.", _NOTE),
        *_summary(statement, team),
        *_jobs(statement),
        *_adjustments(statement),
        Spacer(0, 14),
        *(_text(note, _NOTE) for note in _notes(statement, team)),
    ]

    def footer(canvas: Any, document: Any) -> None:
        canvas.setFont(_REGULAR, 8)
        canvas.setFillColor(_GREY)
        canvas.drawString(_MARGIN + 6, 28, title + ("" if statement.closing else " (draft)"))
        canvas.drawRightString(_MARGIN + 6 + _WIDTH, 28, f"Page {document.page}")

    content = io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    about = {"title": f"{team['team']}: {title}", "author": "Spark Cost Explorer", "invariant": True}
    SimpleDocTemplate(content, pagesize=pagesizes.A4, **margins, **about).build(story, footer, footer)
    return content.getvalue()


def _summary(statement: Statement, team: dict[str, Any]) -> list[Flowable]:
    labels = {"used": "Used", "idle": "Idle", "unmatched": "Unmatched", "cost": "Cost of the month"}
    labels |= {"adjustment": "Adjustments", "total": "Total charged"}
    charges = [[label, dollars(team[f"{name}_micros"])] for name, label in labels.items()]
    before = f"{days_of(month_before(statement.month))[0]:%B %Y}"
    compared = [
        [label, dollars(other), _signed(None if None in (other, team["cost_micros"]) else team["cost_micros"] - other)]
        for label, other in ((f"Cost of {before}", team["previous_micros"]), ("Budget", team["budget_micros"]))
    ]
    return [
        _text("Summary", _HEADING),
        _table(["Charge", "USD"], charges, [110], 1),
        Spacer(0, 10),
        _table(["Compared with", "USD", "This month's cost is"], compared, [110, 110], 2, total=False),
    ]


def _jobs(statement: Statement) -> list[Flowable]:
    names = ("used_micros", "idle_micros", "unmatched_micros", "cost_micros")
    jobs = statement.jobs().rows
    rows = [
        [
            _job(row, " *" * (row["basis"] != "billed")),
            row["service"],
            f"{row['runs']:,}",
            *(dollars(row[n]) for n in names),
        ]
        for row in jobs[:MOST_LINES]
    ]
    for label, part in _sums(jobs):
        rows.append([label, "", f"{sum(row['runs'] for row in part):,}", *(_sum(part, name) for name in names)])
    header = ["Job", "Service", "Runs", "Used", "Idle", "Unmatched", "Cost"]
    return [_text("Jobs", _HEADING), _table(header, rows, [66, 40, 60, 54, 54, 62], 5)] if jobs else []


def _adjustments(statement: Statement) -> list[Flowable]:
    found = statement.adjustments().rows
    rows = [
        [_job(row), row["for_month"], _text(row["reason"]), dollars(row["adjustment_micros"])]
        for row in found[:MOST_LINES]
    ]
    rows += [[label, "", "", _sum(part, "adjustment_micros")] for label, part in _sums(found)]
    header = ["Job", "For", "Why", "Amount"]
    return [_text("Adjustments", _HEADING), _table(header, rows, [50, 170, 70], 1)] if found else []


def _notes(statement: Statement, team: dict[str, Any]) -> list[str]:
    allocation = statement.rules.allocation
    notes = [
        "Used is what runs account for. Idle is capacity that was paid for and that no run held. Unmatched is billed "
        "money that no collected run explains. Adjustments are later differences in months that were closed.",
        f"Shared clusters are split with weight = {allocation.weight} and idle = {allocation.idle}. Days are in UTC.",
    ]
    if team["basis"] != "billed":
        notes.append("* Estimated, in whole or in part. When the bill arrives, any difference becomes an adjustment.")
    names = [team["team"], *(line.job or "" for line in statement.lines)]
    if not all(_font_of(letter, _REGULAR) for letter in set(_letters("".join(names)))):
        notes.append(
            "[U+...] stands for a letter that no font here has. The Excel statement has the names as they are."
        )
    if team["unknown"]:
        notes.append(f"{team['unknown']:,} charges lack a price or a usage figure and are not in these sums.")
    return notes


def _sums(rows: list[dict[str, Any]]) -> list[tuple[str, list[dict[str, Any]]]]:
    rest = rows[MOST_LINES:]
    return [(f"{len(rest):,} more", rest)] * bool(rest) + [("Total", rows)]


def _sum(rows: list[dict[str, Any]], name: str) -> str:
    known = [row[name] for row in rows if row[name] is not None]
    return dollars(sum(known) if known else None)


def _signed(difference: int | None) -> str:
    if not difference:
        return dollars(None) if difference is None else "the same"
    return f"{dollars(abs(difference))} {'more' if difference > 0 else 'less'}"


def _job(row: dict[str, Any], mark: str = "") -> Paragraph:
    return _text((row["job"] or "(no job)")[:_LONGEST_NAME] + mark)


def _table(header: list[str], rows: Sequence[list[Any]], widths: list[int], numbers: int, total: bool = True) -> Table:
    """The first column takes the width that is left, and the last `numbers` columns are set to the right."""
    style: list[tuple[Any, ...]] = [
        ("FONT", (0, 0), (-1, -1), _REGULAR, 8.5, 11),
        ("FONT", (0, 0), (-1, 0), _BOLD, 8.5, 11),
        ("BACKGROUND", (0, 0), (-1, 0), colors.HexColor("#eef1f5")),
        ("LINEBELOW", (0, 1), (-1, -1), 0.25, colors.HexColor("#d5dae1")),
        ("ALIGN", (-numbers, 0), (-1, -1), "RIGHT"),
        ("LEFTPADDING", (0, 0), (-1, -1), 3),
        ("RIGHTPADDING", (0, 0), (-1, -1), 3),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ]
    if total:
        style += [("FONT", (0, -1), (-1, -1), _BOLD, 8.5, 11), ("LINEABOVE", (0, -1), (-1, -1), 0.75, colors.black)]
    return Table([header, *rows], [_WIDTH - sum(widths), *widths], style=style, repeatRows=1)


def _text(text: str, style: ParagraphStyle = _BODY) -> Paragraph:
    """Text that stays text, each letter in a font that has it."""
    letters = _letters(text[: 2 * _LONGEST_NAME])
    shown = "".join(each if _font_of(each, style.fontName) else f"[U+{ord(each):04X}]" for each in letters)
    runs = groupby(shown[: 2 * _LONGEST_NAME], lambda letter: _font_of(letter, style.fontName))
    return Paragraph("".join(f'<font name="{font}">{escape("".join(run))}</font>' for font, run in runs), style)


def _letters(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _font_of(letter: str, usual: str) -> str | None:
    if ord(letter) in pdfmetrics.getFont(usual).face.charToGlyph:
        return usual
    return next((name for name, encoding in _STANDARD.items() if letter.encode(encoding, "ignore")), None)


@cache
def _register_fonts() -> None:
    for name in (_REGULAR, _BOLD):
        pdfmetrics.registerFont(TTFont(name, io.BytesIO(pymupdf_fonts.myfont(name))))
    for name in _STANDARD:
        pdfmetrics.registerFont(UnicodeCIDFont(name))
