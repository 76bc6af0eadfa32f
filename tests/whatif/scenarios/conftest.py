import pytest

from cost_core.home import Home
from cost_core.ledger.reader import open_reader
from tests.facts import land
from tests.whatif.scenarios.company import records


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("company"))
    land(home, *records())
    return open_reader(home)
