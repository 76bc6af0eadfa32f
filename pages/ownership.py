"""Ownership: give every dollar an owner."""

import streamlit as st

from cost_core.ui import ownership_panels, url, visit

here = visit.current()
if not here.viewer.is_admin:
    st.stop()
st.title("Ownership")
desk = ownership_panels.open_desk(here.reader, here.viewer.name)
if not ownership_panels.proposal(desk):
    views = {
        "unassigned": ("Unassigned", ownership_panels.unassigned),
        "rules": ("Rules", ownership_panels.rules),
        "teams": ("Teams", ownership_panels.teams),
        "audit": ("Audit log", ownership_panels.audit_log),
    }
    views[url.view({name: label for name, (label, _) in views.items()})][1](desk)
