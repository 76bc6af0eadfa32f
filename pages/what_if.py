"""What-if: what a job or a cluster would cost at another size, and how long it would take."""

import streamlit as st

from cost_core.ui import url, visit
from cost_core.ui.whatif import backtest, calculator, cluster, job, profile, services, workload

TABS = {
    "Job": job.job_tab,
    "Cluster": cluster.cluster_tab,
    "Services": services.services_tab,
    "Workload": workload.workload_tab,
    "Profile": profile.profile_tab,
    "Backtest": backtest.backtest_tab,
    "Calculator": calculator.calculator_tab,
}

reader = visit.current().reader
st.title("What-if")
TABS[url.view({name: name for name in TABS}, "tab")](reader)
