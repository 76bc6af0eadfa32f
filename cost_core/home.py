"""Where a user's state and the product's own files live."""

import os
from dataclasses import dataclass
from pathlib import Path

lazy import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel carries the app's files inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
DATA = APP_ROOT / "data"


@dataclass(frozen=True)
class Home:
    """The folder that holds one installation's settings, store and saved work."""

    path: Path

    @classmethod
    def find(cls, given: Path | None = None) -> Home:
        """The given folder, else `SPARKCOST_HOME`, else the platform's user data folder."""
        chosen = given or os.environ.get("SPARKCOST_HOME")
        if not chosen:
            chosen = platformdirs.user_data_dir("sparkcost", appauthor=False)
        return cls(Path(chosen).expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.path / "sparkcost.toml"

    @property
    def store(self) -> Path:
        return self.path / "store"

    @property
    def saved_file(self) -> Path:
        return self.path / "saved.sqlite"

    @property
    def demo(self) -> Home:
        """The home of the sample data that the app shows while this one is empty."""
        return Home(self.path / "demo")
