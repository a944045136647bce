import gc
import os

# Set before NumPy and PyTorch load: tests run side by side, and their arrays are small.
for setting in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(setting, "1")
# Tests start hundreds of processes, each of which would otherwise compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# As in the `gradkit` command. By default, a tenth of this process's time goes on seeking garbage.
gc.set_threshold(100_000)

import pytest  # noqa: E402

from grader.running.checker import Checker  # noqa: E402
from grader.running.process import Worker  # noqa: E402
from tests.support.answers import STOCK  # noqa: E402


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests last to the end, so no search need visit them.


@pytest.fixture(scope="session")
def checker():
    return Checker(STOCK)


@pytest.fixture(scope="session")
def worker():
    """One worker for the tests whose answers are well behaved, which saves starting many."""
    with Worker() as shared:
        yield shared
