"""One module for each source. Each fetches; the parsing is that of imported files."""
