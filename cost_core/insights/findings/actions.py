"""Changes as shell commands to copy. Every name from the data is quoted, and nothing here is ever run."""

import json
import shlex
from typing import Any

from cost_core.insights.findings.month import Subject

# `get-job` returns these, and `update-job` refuses them.
READ_ONLY_FIELDS = ("Name", "CreatedOn", "LastModifiedOn", "ProfileName", "AutoUpgradeMetadata", "CurrentGlueVersion")
_WRITABLE = f"del({', '.join(f'.{name}' for name in (*READ_ONLY_FIELDS, 'AllocatedCapacity'))})"
_ONE_SIZE = "if .WorkerType then del(.MaxCapacity) else . end"  # it refuses both together


def aws(subject: Subject, words: str, **options: object) -> str:
    """`--key=value` keeps a name that starts with a dash from being read as an option."""
    given = options | {"region": subject.stated_region}
    flags = (
        f"--{key.replace('_', '-')}={shlex.quote(str(value))}" for key, value in given.items() if value is not None
    )
    return " ".join(["aws", words, *flags])


def update_job(subject: Subject, arguments: dict[str, str] | None = None, **fields: Any) -> str:
    """`update-job` replaces the whole definition, so this reads the present one and changes only these fields."""
    edits = [f".{name} = {json.dumps(value)}" for name, value in fields.items()]
    edits += [f".DefaultArguments[{json.dumps(name)}] = {json.dumps(text)}" for name, text in (arguments or {}).items()]
    update = aws(subject, "glue update-job", job_name=subject.name, job_update="file://job.json")
    return _from_definition(subject, " |\n    ".join([*edits, _WRITABLE, _ONE_SIZE]), update)


def copy_as_python_shell(subject: Subject, dpu: float) -> str:
    command = '{Name: "pythonshell", PythonVersion: "3.9", ScriptLocation: .Command.ScriptLocation}'
    program = f'{{Name: (.Name + "-shell"), Role, MaxCapacity: {dpu:g},\n    Command: {command}}}'
    return _from_definition(subject, program, aws(subject, "glue create-job", cli_input_json="file://job.json"))


def _from_definition(subject: Subject, program: str, then: str) -> str:
    """`jq -e` fails when it reads nothing, so a failed `get-job` changes nothing."""
    read = aws(subject, "glue get-job", job_name=subject.name, query="Job", output="json")
    return f"{read} |\n  jq -e {shlex.quote(program)} > job.json &&\n{then}"
