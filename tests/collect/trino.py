"""A real Trino server on a loopback port. TRINO_HOME is its folder, the one with `lib` and `plugin`."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests


@contextmanager
def trino(folder):
    """Yield a function from SQL to its column names and rows."""
    installed = Path(os.environ["TRINO_HOME"])
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, session = f"http://127.0.0.1:{port}", requests.Session()
    session.trust_env = False
    session.headers.update({"X-Trino-User": "test", "X-Trino-Catalog": "memory"})
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "etc/catalog/memory.properties").write_text("connector.name=memory")
    (folder / "plugin").mkdir()
    (folder / "plugin/memory").symlink_to(installed / "plugin/memory")
    (folder / "etc/config.properties").write_text(
        f"node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
        f"http-server.http.port={port}\ndiscovery.uri={url}\n"
    )

    def run(sql):
        reply, names, rows = session.post(f"{url}/v1/statement", sql.encode(), timeout=60).json(), [], []
        while True:
            if "error" in reply:
                raise RuntimeError(reply["error"]["message"])
            names, rows = [column["name"] for column in reply.get("columns", ())] or names, rows + reply.get("data", [])
            if "nextUri" not in reply:
                return names, rows
            reply = session.get(reply["nextUri"], timeout=60).json()

    options = [
        "-Xmx1G",
        "-XX:TieredStopAtLevel=1",
        "-Djdk.attach.allowAttachSelf=true",
        "-Dconfig=etc/config.properties",
    ]
    command = ["java", *options, "-cp", f"{installed}/lib/*", "io.trino.server.TrinoServer"]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        _wait_until_ready(server, run, folder / "log")
        yield run
    finally:
        server.kill()
        server.wait()


def _wait_until_ready(server, run, log):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(requests.RequestException, RuntimeError):
            run("CREATE TABLE IF NOT EXISTS default.ready AS SELECT 1 AS one")
            return
        time.sleep(1)
    raise RuntimeError(f"Trino did not start: {log.read_text()[-2000:]}")
