"""Findings, cost changes, anomalies, forecasts and budgets."""
