"""Collecting from AWS and YARN. `run.collect` is the way in, and each module of `sources` reads one source."""
