"""Pools, allocation, ownership, slices and reconciliation."""
