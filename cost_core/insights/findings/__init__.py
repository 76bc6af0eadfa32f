"""Findings: what to change, who owns it, what it saves and why we believe it. Start at `advice.advise`."""
