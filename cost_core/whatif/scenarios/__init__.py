"""Changes to many jobs and clusters, applied to a real period of the ledger."""
