"""Input past a limit is refused by a process that has little memory and processor time to do anything else."""

import gzip
import subprocess
import sys
import zipfile

import pytest

from cost_core.importing.content import MB
from tests.importing.examples import zipped

# The caps are set once the libraries are loaded, so that they measure the reading alone.
CAPPED = """
import resource, sys
import cost_core.importing.paths, psutil
from cost_core.cli import main
used = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (used.memory_info().vms + 400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(used.cpu_times()[:2])) + 10,) * 2)
main(sys.argv[1:])
"""


def sparse(path, size):
    with path.open("r+b") as file:
        file.truncate(size)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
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
    command = [sys.executable, "-c", CAPPED, "--home", home.path, "import", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    refusals = done.stderr.splitlines()
    assert (done.returncode, len(refusals)) == (1, 8), done.stderr
    assert all(line.startswith("Rejected") and "limit" in line for line in refusals), done.stderr
