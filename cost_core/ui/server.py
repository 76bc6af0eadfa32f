"""Starting Streamlit's server."""

import gc
import importlib
import os
import sys

from streamlit import net_util
lazy from streamlit.web import cli

from cost_core.home import APP_ROOT, Home
from cost_core.ui.connection import is_loopback


def serve(home: Home, address: str, port: int | None, shared: bool) -> None:
    """Run the app until it is stopped. With no port, it takes the first free one from 8501.

    `shared` says that the settings choose an access mode, so a proxy may stand in front even on loopback.
    """
    os.environ["SPARKCOST_HOME"] = str(home.path)
    options = [f"--server.address={address}", f"--server.headless={not _has_display()}"]
    if port:
        options.append(f"--server.port={port}")
    if (secrets := home.path / "secrets.toml").exists():
        options.append(f"--secrets.files={secrets}")
    if (shared or not is_loopback(address)) and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        options.append("--server.allowedHosts=*")  # others reach it by names that we cannot know
    stay_offline()
    cli.main(["run", str(APP_ROOT / "streamlit_app.py"), *options], prog_name="streamlit")


def stay_offline() -> None:
    """Streamlit has no setting to stop it from asking outside hosts for this machine's address."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def load_libraries() -> None:
    """Streamlit collects garbage after every rerun. Setting the libraries' objects aside makes that quick."""
    for name in ("altair", "pandas", "pyarrow"):
        importlib.import_module(name)
    gc.freeze()


def _has_display() -> bool:
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
