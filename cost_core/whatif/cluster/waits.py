"""How late a cluster's applications finish."""

from typing import NamedTuple

import numpy as np

from cost_core.whatif.cluster.simulation import Course

_DELAYED_SECONDS = 60


class Waits(NamedTuple):
    """Over all applications. With none, every figure is None."""

    delayed: int | None = None  # by over a minute
    mean_wait_seconds: float | None = None
    p95_wait_seconds: float | None = None
    longest_wait_seconds: float | None = None


def waits_of(course: Course, beyond: Course | None = None) -> Waits:
    """The waits in a course, or what it adds to those in another."""
    seconds = np.maximum(course.wait_seconds - (beyond.wait_seconds if beyond else 0), 0).round(1)
    if not seconds.size:
        return Waits()
    figures = (seconds.mean(), np.percentile(seconds, 95), seconds.max())
    return Waits(int((seconds > _DELAYED_SECONDS).sum()), *(round(float(figure), 1) for figure in figures))
