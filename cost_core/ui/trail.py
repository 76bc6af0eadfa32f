"""Where the viewer is in a drill-down, with a way back to each level."""

from collections.abc import Sequence

import streamlit as st

from cost_core.ui import text, url


def show(top: str, steps: Sequence[tuple[str, str]]) -> None:
    """`steps` are the URL parameter and the label of each level below the top."""
    labels = [top, *(label for _, label in steps)]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for depth, label in enumerate(labels[:-1]):
            below = dict.fromkeys(name for name, _ in steps[depth:])
            back = f":primary[{text.safe(label)}]"
            st.button(back, key=f"trail_{depth}", type="tertiary", on_click=url.put, args=(below,))
            st.markdown(":gray[:material/chevron_right:]", width="content")
        st.markdown(f"**{text.safe(labels[-1])}**", width="content")
