"""Telling people about alerts through Apprise, once for each event and destination.

A destination's URL is a secret. It is stored only as a hash, and messages name it by its place in the settings.
"""

import hashlib
import logging
import os
import re
from dataclasses import dataclass, field

import filelock
lazy import apprise

from cost_core import times
from cost_core.home import Home
from cost_core.insights.check import Alert
from cost_core.store.saved import saved

_TABLES = """
CREATE TABLE IF NOT EXISTS notified (
    destination TEXT NOT NULL, mark TEXT NOT NULL, at_ms INTEGER NOT NULL, PRIMARY KEY (destination, mark)
)
"""
_MOST_LISTED = 20
_TIMEOUT_SECONDS = 30
# Job names come from anyone who can start a job. These would make mentions, links or markup in a chat or an e-mail.
_INERT = str.maketrans({"<": "‹", ">": "›", "[": "(", "]": ")", "@": "＠"})


@dataclass
class Outcome:
    sent: int = 0  # alerts, counted for each destination
    problems: list[str] = field(default_factory=list)


def notify(home: Home, destinations: tuple[str, ...], found: list[Alert]) -> Outcome:
    """Send each destination the alerts that it has not had. What fails is tried again by the next call."""
    outcome = Outcome()
    for number, destination in enumerate(destinations, 1):
        variable = destination.removeprefix("env:") if destination.startswith("env:") else None
        url = destination if variable is None else os.environ.get(variable, "")
        problem = _deliver(home, url.strip(), found, outcome) if url.strip() else "is empty, or its variable is not set"
        if problem:
            outcome.problems.append(f"Entry {number} of `alerts.notify` {problem}.")
    return outcome


def _deliver(home: Home, url: str, found: list[Alert], outcome: Outcome) -> str | None:
    # Apprise logs URLs and servers' replies.
    logger = logging.getLogger("apprise")
    logger.propagate, logger.disabled = False, True
    sender = apprise.Apprise()
    if not sender.add(url):
        return "is not a URL that Apprise knows, such as slack://, mailtos:// or jsons://"
    destination = hashlib.sha256(url.encode()).hexdigest()
    with saved(home, _TABLES):
        lock = filelock.FileLock(home.path / "notify.lock")
    # The lock keeps two checks from both sending, without holding up other saved work while a server is slow.
    with lock:
        with saved(home, _TABLES) as con:
            told = {
                row["mark"] for row in con.execute("SELECT mark FROM notified WHERE destination = ?", [destination])
            }
        new = [alert for alert in found if told.isdisjoint(alert.marks)]
        title = f"Spark Cost Explorer: {len(new)} new alert{'s' * (len(new) > 1)}"
        if new and not sender.notify(
            _body(new), title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT, timeout=_TIMEOUT_SECONDS
        ):
            return "did not take the notification. Check its address; the next check tries again"
        with saved(home, _TABLES, write=True) as con:
            marks = [(destination, mark, times.now_ms()) for alert in found for mark in alert.marks]
            con.executemany("INSERT OR IGNORE INTO notified VALUES (?, ?, ?)", marks)
    outcome.sent += len(new)
    return None


def _body(new: list[Alert]) -> str:
    lines = [re.sub(r"\s+", " ", alert.message).translate(_INERT) for alert in new[:_MOST_LISTED]]
    if len(new) > _MOST_LISTED:
        lines.append(f"And {len(new) - _MOST_LISTED:,} more, which `sparkcost check` lists.")
    return "\n".join(lines)
