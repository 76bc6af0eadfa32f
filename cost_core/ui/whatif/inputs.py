"""Numbers and switches that live in the URL, and the job picker that the tabs share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cost_core.ledger.reader import Reader
from cost_core.ui import text, url
from cost_core.whatif import jobs, setups, steady
from cost_core.whatif.jobs import Job

# Choices that were made for one job mean nothing for the next.
OF_ONE_JOB = ("place", "workers", "type", "flex", "scaling", "version", "growth", "runs", "deadline")


def number[Number: (int, float)](
    label: str, name: str, default: Number, least: Number, most: Number, **extra: Any
) -> Number:
    value = optional_number(label, name, least, most, default, **extra)
    return default if value is None else value


def optional_number[Number: (int, float)](
    label: str, name: str, least: Number, most: Number, default: Number | None = None, **extra: Any
) -> Number | None:
    """A whole number when `least` is one. A value in the link that cannot be used is pointed out."""
    value = default
    if asked := url.get(name):
        try:
            value = type(least)(asked)
            if not least <= value <= most:
                raise ValueError(asked)
        except ValueError:
            text.doubt(f"The link's {name} “{asked}” is not from {least:,g} to {most:,.0f}, so it is ignored.")
            value = default
    st.session_state[key := f"url_{name}"] = value

    def keep() -> None:
        url.put({name: None if st.session_state[key] is None else str(st.session_state[key])})

    form: dict[str, Any] = {"value": None if default is None else "min"}
    form |= {"format": "%g", "step": 1.0} if isinstance(least, float) else {}
    st.number_input(label, least, most, key=key, on_change=keep, **form | extra)
    return value


def switch(
    label: str, name: str, default: bool = False, unavailable: str | None = None, help: str | None = None
) -> bool:
    """`unavailable` is why it cannot be turned on."""
    value = not unavailable and {"on": True, "off": False}.get(url.get(name) or "", default)
    st.session_state[key := f"url_{name}"] = value

    def keep() -> None:
        url.put({name: "on" if st.session_state[key] else "off"})

    st.toggle(label, key=key, on_change=keep, disabled=bool(unavailable), help=unavailable or help)
    return value


def clearing(names: Sequence[str]) -> Any:
    """A select box for `url.choice` that takes other parameters out of the URL when it changes."""

    def select(label: str, options: list[str], on_change: Any, **extra: Any) -> None:
        def change() -> None:
            on_change()
            url.put(dict.fromkeys(names))

        st.selectbox(label, options, on_change=change, **extra)

    return select


def monthly_runs(job: Job) -> int:
    why = "Its runs in the last 30 days of data." if job.monthly_runs else "It has not run lately, so 30 is assumed."
    return number("Runs a month", "runs", job.monthly_runs or 30, 0, 10**9, width=170, help=why)


def glue_version(job: Job, disabled: bool = False) -> str | None:
    """None for the job's own."""
    own = job.setup.glue_version or "Not stated"
    versions = list(dict.fromkeys([own, *reversed(setups.GLUE_VERSIONS[3:])]))
    version = url.choice("Glue version", "version", versions, width=130, disabled=disabled)
    return None if version == own else version


def pick_job(reader: Reader, with_steady: bool = False) -> Job | None:
    """None when there is no job to offer. A link to a job that cannot be simulated raises, with the reason."""
    kinds = jobs.SIZED_KINDS + jobs.STEADY_KINDS * with_steady
    asked, offered = url.get("job"), jobs.job_choices(reader, kinds)
    if not (names := list(dict.fromkeys([*offered, *filter(None, [asked])]))):
        return None
    costed = reader.slice(("job", "kind")).rows
    dearest_batch = next((row["job"] for row in costed if row["kind"] in jobs.SIZED_KINDS and row["runs"]), None)
    name = url.choice("Job", "job", names, dearest_batch, widget=clearing(OF_ONE_JOB))
    found = (steady.all_jobs if with_steady else jobs.find_jobs)(reader, [name])
    places = {_place(job): job for job in found if job.name == name} or {_place(job): job for job in found}
    if len(places) == 1:
        return next(iter(places.values()))
    return places[url.choice("Where", "place", list(places), widget=clearing(OF_ONE_JOB[1:]), width=260)]


def no_jobs() -> None:
    text.info("No Glue Spark job, single-job EMR cluster or event log has been imported. Try Workload or Calculator.")


def _place(job: Job) -> str:
    return " ".join(filter(None, (text.SERVICES[job.service], job.account, job.region)))
