"""Figures as they read in a sentence."""


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def size(count_bytes: float) -> str:
    unit = min(max(len(f"{count_bytes:.0f}") - 1, 0) // 3, 4)
    return f"{count_bytes / 1000**unit:,.4g} {('bytes', 'kB', 'MB', 'GB', 'TB')[unit]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
