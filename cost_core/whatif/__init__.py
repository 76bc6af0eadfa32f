"""Runtime models, replays and scenarios."""
