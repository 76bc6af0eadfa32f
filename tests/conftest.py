import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cost_core.home import Home

os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)
for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_REGION", "SPARKCOST_HOME"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def samples():
    """Other people's real files, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the sample files are not beside this checkout")
    return folder


@pytest.fixture
def sparkcost(home):
    """Run a command in this test's home. Returns click's result, with `stdout`, `stderr` and `exit_code`."""
    from click.testing import CliRunner

    from cost_core.cli import main

    return lambda *words: CliRunner().invoke(main, ["--home", str(home.path), *map(str, words)], catch_exceptions=False)
