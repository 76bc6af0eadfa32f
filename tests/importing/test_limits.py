"""Input past a limit is refused by a process that has little memory and processor time to do anything else."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from cost_core.importing.content import MB
from tests.importing.examples import zipped
from tests.sources.tables.tables import RUN, as_csv

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")

# The caps are set once the libraries are loaded, so that they measure the reading alone.
CAPPED = """
import resource, sys
import cost_core.importing.paths, cost_core.sources.tables, psutil
from cost_core.cli import main
used = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (used.memory_info().vms + 400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(used.cpu_times()[:2])) + 10,) * 2)
main(sys.argv[1:])
"""


def sparse(path, size):
    with path.open("r+b") as file:
        file.truncate(size)


def far_cell():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write(1_000_000, 16_000, "x")
    return content.getvalue()


def refusals(home, path):
    command = [sys.executable, "-c", CAPPED, "--home", home.path, "import", path]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = done.stderr.splitlines()
    assert done.returncode == 1 and all(line.startswith("Rejected") for line in lines), done.stderr
    return lines


def test_refusals_under_a_cap_on_memory_and_time(save, home):
    sparse(save("huge.json", '{"JobRuns": ['), 300 * MB)
    sparse(save("huge-yarn.json", '{"apps": {'), 2000 * MB)
    save("bomb.json.gz", gzip.compress(b'{"JobRuns": [') + gzip.compress(b" " * MB) * 200)
    with zipfile.ZipFile(save("bomb.zip", ""), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", "{}")
        archive.writestr("b.json", "{}")
        archive.filelist[1].file_size = 4000 * MB
    save("deep.json", '{"JobRuns":' + "[" * 10**6)
    save("deep-yarn.json", '{"apps": {"app": [{"x":' + "[" * 10**6)
    save("deep.xml", "<apps>" + "<a>" * 10**6)
    folder = save("deep.zip", zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d": "{}"})})})})).parent
    found = refusals(home, folder)
    assert (len(found), all("limit" in line for line in found)) == (8, True), found


def test_tables_are_refused_under_the_same_cap(save, home):
    save("bomb.csv.gz", gzip.compress(as_csv(RUN).encode() + b"\n" * 70 * MB))
    save("far.xlsx", far_cell())
    sparse(huge := save("huge.csv", as_csv(RUN) + "\n" * 17 * MB), 51 * 1024 * MB)
    bomb, far, too_long = refusals(home, huge.parent)
    assert ("500 times" in bomb, "20,000,000 cells" in far, "50 GB" in too_long) == (True, True, True)


def test_an_event_log_is_refused_under_the_same_cap(save, home):
    start = b'{"Event":"SparkListenerLogStart","Spark Version":"3.5.0"}\n'
    (bomb,) = refusals(home, save("log.gz", gzip.compress(start) + gzip.compress(b"\n" * MB) * 2000))
    assert "unpacks to over" in bomb
