"""The parts of the Ownership page. Every edit is first a proposal, shown with the dollars that it moves."""

import hashlib
from dataclasses import asdict, dataclass

import msgspec
import streamlit as st

from cost_core import money, settings
from cost_core.ledger import suggestions
from cost_core.ledger.ownership import IDLE, UNASSIGNED
from cost_core.ledger.reader import Reader
from cost_core.ledger.suggestions import Change
from cost_core.report_table import Table
from cost_core.settings import editing
from cost_core.settings.ledger import Rule
from cost_core.statements import books
from cost_core.store import audit
from cost_core.ui import rule_form, tables, text, tiles

_PROPOSED, _SEEN, _SAVED = "ownership_proposed", "ownership_seen", "ownership_saved"
_MOST_ENTRIES = 1000


@dataclass(frozen=True)
class Desk:
    reader: Reader
    who: str
    text: str  # of the settings file

    def key(self, name: str) -> str:
        """Widgets belong to one version of the file, so a click on rule 2 never lands on another rule 2."""
        return f"{name}_{hashlib.sha256(self.text.encode()).hexdigest()[:8]}"

    @property
    def teams(self) -> list[str]:
        known = {*self.reader.teams(), *self.reader.settings.teams} - {UNASSIGNED, IDLE}
        return sorted(known, key=str.lower)


def open_desk(reader: Reader, who: str) -> Desk:
    desk = Desk(reader, who, settings.read_text(reader.home))
    seen, st.session_state[_SEEN] = st.session_state.get(_SEEN, desk.text), desk.text
    if saved := st.session_state.pop(_SAVED, None):
        st.success(text.safe(f"Saved. {saved}."), icon=":material/check_circle:")
    elif seen != desk.text and _PROPOSED not in st.session_state:
        text.warning("Someone else has just changed the settings. This is their version; make your change again.")
    return desk


def proposal(desk: Desk) -> bool:
    """Show the change that waits to be saved, if there is one."""
    change: Change | None = st.session_state.get(_PROPOSED)
    if change is None:
        return False
    st.subheader("Preview")
    st.markdown(text.safe(change.action))
    if outdated := change.before != desk.text:
        text.error(
            "Someone else changed the settings meanwhile, so this cannot be saved. Discard it and make it again."
        )
    else:
        _dollars_that_move(desk.reader, change)
    st.code(change.diff, "diff")
    with st.container(horizontal=True):
        save, discard = st.button("Save", type="primary", disabled=outdated), st.button("Discard")
    if save and not outdated:
        suggestions.save(desk.reader.home, change, desk.who)
        st.session_state[_SAVED] = change.action
    if discard or (save and not outdated):
        del st.session_state[_PROPOSED]
        st.rerun()
    return True


def unassigned(desk: Desk) -> None:
    groups, teams = suggestions.unassigned(desk.reader), desk.reader.slice(("team",))
    if not groups:
        st.success("Every dollar has an owner.", icon=":material/check_circle:")
        return
    loose = next(row["cost_micros"] for row in teams.rows if row["team"] == UNASSIGNED)
    tiles.show(
        tiles.cost("Unassigned, over all time", loose),
        tiles.Tile("Share of all spend", text.percent(loose, teams.total("cost_micros"))),
        tiles.cost("Largest group", groups[0].cost_micros),
    )
    rows = [asdict(group) | {"rule": f"{group.field} = {group.pattern}"} for group in groups]
    columns = ("rule", "cost_micros", "team", "why", "jobs", "runs", "example")
    with st.card("Spend with no owner", caption="In groups that one rule can assign, dearest first."):
        tables.show(Table(columns, rows), "unassigned", labels={"rule": "Suggested rule", "team": "Suggested team"})
    with st.card("Give it an owner"):
        by_rule = {row["rule"]: group for row, group in zip(rows, groups, strict=True)}
        chosen = st.selectbox("Assign a group", list(by_rule), key=desk.key("group"))
        start = {by_rule[chosen].field: by_rule[chosen].pattern, "team": by_rule[chosen].team}
        if rule := rule_form.ask(desk.key(f"assign_{chosen}"), desk.teams, start):
            _propose(desk, f"Added a rule: {_sentence(rule)}", editing.add_rule(desk.text, rule))


def rules(desk: Desk) -> None:
    present = settings.parse(desk.text).rules
    rows = [{"rule": number} | rule_form.describe(rule) for number, rule in enumerate(present, 1)]
    about = "The first rule that matches wins. After the rules come tags, then the naming convention."
    with st.card("Rules", caption=about):
        tables.show(Table(("rule", "when", "owner", "days"), rows), "rules", empty="There are no rules yet.")
    labels = {0: "A new rule"} | {number: f"Rule {number}: {_sentence(rule)}" for number, rule in enumerate(present, 1)}
    with st.card("Add or change a rule"):
        number = st.selectbox("Edit", list(labels), format_func=labels.__getitem__, key=desk.key("edit"))
        _edit_rule(desk, present, number) if number else _new_rule(desk, len(present))


def teams(desk: Desk) -> None:
    configured = desk.reader.settings.teams
    costs = {row["team"]: row["cost_micros"] for row in desk.reader.slice(("team",)).rows}
    rows = [
        {"team": team, "cost_micros": costs.get(team, 0)}
        | {"other_spellings": ", ".join(configured[team].aliases) if team in configured else ""}
        for team in desk.teams
    ]
    with st.card("Teams", caption="Cost is over all time."):
        listed = Table(("team", "cost_micros", "other_spellings"), rows)
        tables.show(listed, "teams", empty="No team has been found yet.")
    alike = suggestions.similar_teams(desk.reader)
    with st.card("Merge spellings of a team"):
        if alike:
            text.caption("These look alike: " + "; ".join(f"{one} and {other}" for one, other in alike[:10]) + ".")
        left, right = st.columns(2)
        team = right.selectbox("Into", desk.teams, None, accept_new_options=True, key=desk.key("into"))
        spellings = left.multiselect("Merge", desk.teams, accept_new_options=True, key=desk.key("merge"))
        text.caption("Members of a merged team will see the whole of the team that it joins.")
        ready = bool(team and team.strip() and set(spellings) - {team})
        if st.button("Preview", key=desk.key("merge_preview"), type="primary", disabled=not ready) and team:
            change = suggestions.merge(desk.reader, desk.text, team, [name for name in spellings if name != team])
            _propose(desk, change.action, change.after)


def audit_log(desk: Desk) -> None:
    home = desk.reader.home
    log = audit.log(home, _MOST_ENTRIES)
    with st.card("Audit log", caption="Latest first."):
        tables.show(log, "audit-log", whole=lambda: audit.log(home), empty="Nothing has been changed here yet.")


def _new_rule(desk: Desk, count: int) -> None:
    place = st.number_input("Position", 1, count + 1, count + 1, key=desk.key("position"), width=160) if count else 1
    if rule := rule_form.ask(desk.key("new"), desk.teams, {}):
        _propose(desk, f"Added rule {place}: {_sentence(rule)}", editing.add_rule(desk.text, rule, place - 1))


def _edit_rule(desk: Desk, present: tuple[Rule, ...], number: int) -> None:
    key, place, about = desk.key(f"rule{number}"), number - 1, _sentence(present[number - 1])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        to = st.number_input("Position", 1, len(present), number, key=f"{key}_position", width=160)
        if st.button("Move there", key=f"{key}_move", disabled=to == number, icon=":material/swap_vert:"):
            _propose(
                desk, f"Moved rule {number} to position {to}: {about}", editing.move_rule(desk.text, place, to - 1)
            )
        if st.button("Remove", key=f"{key}_remove", icon=":material/delete:"):
            _propose(desk, f"Removed rule {number}: {about}", editing.remove_rule(desk.text, place))
    if rule := rule_form.ask(key, desk.teams, msgspec.structs.asdict(present[place])):
        _propose(desk, f"Changed rule {number}: {_sentence(rule)}", editing.change_rule(desk.text, place, rule))


def _dollars_that_move(reader: Reader, change: Change) -> None:
    moved = suggestions.preview(reader, change, tuple(books.closed_months(reader.home)))
    if gained := sum(max(row["change_micros"], 0) for row in moved.rows):
        text.caption(f"{money.dollars(gained)} moves between teams, over all time.")
    tables.show(moved, "preview", empty="No team's cost changes.")
    if any(row["in_closed_months_micros"] for row in moved.rows):
        text.warning(
            "Closed statements stay as they are: the part in closed months becomes an adjustment on the first open "
            "month. To leave those months alone, give the rule a From day."
        )


def _propose(desk: Desk, action: str, after: str) -> None:
    if after == desk.text:
        text.info("That changes nothing.")
        return
    st.session_state[_PROPOSED] = Change(action, desk.text, after)
    st.rerun()


def _sentence(rule: Rule) -> str:
    parts = rule_form.describe(rule)
    return f"{parts['when']} goes to {parts['owner']}" + ("" if parts["days"] == "always" else f", {parts['days']}")
