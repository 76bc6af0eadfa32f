"""What tables call a run's state, in the words of `Run.status`."""

from cost_core.sources.tables.reading import Reading

_WORDS = {
    "succeeded": "succeeded success successful completed complete finished done ok passed",
    "failed": "failed failure fail error errored crashed oom outofmemory interrupted terminatedwitherrors",
    "stopped": "stopped cancelled canceled killed aborted",
    "timeout": "timeout timedout expired",
    "running": "running starting stopping waiting pending queued submitted accepted new newsaving inprogress",
}


def register_statuses(reading: Reading) -> None:
    """Offer SQL the table `statuses`, in which a word has only its letters, in lower case."""
    rows = [(word, status) for status, words in _WORDS.items() for word in words.split()]
    reading.register("statuses", ("word", "status"), rows)
