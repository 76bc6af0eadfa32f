"""Data: bring files in, and see what they cover."""

import streamlit as st

from cost_core import times
from cost_core.ledger import coverage
from cost_core.ui import tables, visit

here = visit.current()
st.title("Data")
tables.show(coverage.sources(here.reader, times.today()), "coverage")
