"""What runs before every page: sign-in, the menu, and the label on sample data."""

from pathlib import Path

import streamlit as st

from cost_core.home import Home
from cost_core.ui import access, navigation, text, url, visit

_LOGO = str(Path(__file__).with_name("logo.svg"))


def run() -> None:
    # Without an icon of our own, the browser would fetch the page's Material icon from Google.
    st.set_page_config(page_icon=_LOGO, layout="wide", initial_sidebar_state=210)
    visit.end()
    with text.calm():
        home = Home.find()
        viewer = access.admit(access.settings_of(home))
        page = navigation.choose(viewer.is_admin)
        st.set_page_config(page_title=f"{page.title} · Spark Cost Explorer")
        st.logo(str(Path(__file__).with_name("wordmark.svg")), size="large", icon_image=_LOGO)
        url.carry_filters(page.url_path)
        with st.container():
            if visit.begin(home, viewer).is_demo:
                _label_sample(offer_import=viewer.is_admin and page.url_path != "data")
        page.run()


def _label_sample(offer_import: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.badge("Sample data", icon=":material/science:", color="orange")
        st.caption("These figures belong to a made-up company.", width="content")
        if offer_import:
            navigation.link("data", "**Use your own data**")
