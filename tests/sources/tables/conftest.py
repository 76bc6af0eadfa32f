import pytest


@pytest.fixture
def file(tmp_path):
    """A name that says nothing of the content, in a folder that would match as a pattern."""
    folder = tmp_path / "o'brien [1]"
    folder.mkdir()
    return folder / "table"
