"""Streamlit widgets and Altair charts that pages share."""
