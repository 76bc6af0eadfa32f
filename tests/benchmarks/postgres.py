"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


def programs():
    """The folder that has `initdb`, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).parent


@contextmanager
def server():
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *words):
            subprocess.run(
                [programs() / program, "-D", f"{folder}/data", *words],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        call("initdb", "--auth=trust", "--username=bench", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -c work_mem=512MB -c shared_buffers=1GB -c fsync=off"
        call("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            with psycopg.connect(host="127.0.0.1", port=port, user="bench", dbname="postgres", autocommit=True) as con:
                yield con
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
