"""Running checks on a Dask cluster. Work and key travel as bytes, so no disk is shared."""

from __future__ import annotations

import pickle
import threading
from concurrent.futures import Future

from ...errors import GradkitError, require
from ...source.work import Work
from ..grading.records import Checked
from .conditions import Conditions, kit_fingerprint
from .submission_checker import SubmissionChecker

_PATIENCE = 30
_thread = threading.local()


class Cluster:
    def __init__(self, conditions: Conditions, address: str) -> None:
        distributed = require("distributed", "cluster")
        try:
            self.client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GradkitError(
                f"Could not reach a Dask scheduler at {address} ({error}). Check the address, "
                "or leave out --scheduler to grade on this machine."
            ) from error
        try:
            self.client.wait_for_workers(1, timeout=4 * _PATIENCE)
            self.client.run(kit_fingerprint)
        except Exception as error:
            self.close()
            raise GradkitError(
                f"The cluster at {address} cannot grade ({error}). Start at least one worker, "
                "with this version of gradkit installed."
            ) from error
        # The result of a task, unlike scattered data, is made again when its worker is lost.
        self.conditions = self.client.submit(
            bytes, pickle.dumps((conditions, kit_fingerprint())), pure=False
        )
        self.executor = self.client.get_executor(pure=False)

    @property
    def capacity(self) -> int:
        return 2 * max(1, sum(self.client.nthreads().values()))

    def submit(self, work: Work) -> Future[Checked]:
        future: Future[Checked] = self.executor.submit(_check, self.conditions, pickle.dumps(work))
        return future

    def close(self) -> None:
        self.client.close()


def _check(packed: bytes, work: bytes) -> Checked:
    if getattr(_thread, "packed", None) != packed:
        conditions, kit = pickle.loads(packed)
        if kit != kit_fingerprint():
            raise GradkitError(
                "A worker of the cluster has another version of gradkit, so its marks could "
                "differ. Install this one on every worker, and restart them."
            )
        _thread.checker, _thread.packed = SubmissionChecker(conditions), packed
    checker: SubmissionChecker = _thread.checker
    return checker.check(pickle.loads(work))
