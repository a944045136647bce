import pytest

from tests.support.answers import skeleton
from tests.support.notebooks import make_workspace


@pytest.fixture
def workspace(tmp_path):
    """A new workspace in which `unbroadcast` is solved."""
    return make_workspace(tmp_path / "my course é", skeleton("unbroadcast"))
