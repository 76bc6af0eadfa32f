"""DuckDB generations for facts and the ledger, and SQLite for what people save."""
