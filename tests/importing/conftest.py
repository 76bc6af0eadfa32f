import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write bytes, text or JSON under `in/`."""

    def write(name, content):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def costs(sparkcost):
    """The ledger's dollars by one dimension."""

    def report(by="service"):
        rows = json.loads(sparkcost("report", "--by", by, "--format", "json").stdout)
        return {row[by]: row["cost_usd"] and float(row["cost_usd"]) for row in rows}

    return report
