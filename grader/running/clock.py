"""Counting the time that is the student's, and leaving out what the machine stole."""

from time import monotonic, process_time

TICK = 0.05
# However little of a processor the code gets, it is stopped at this many times its limit.
STRETCH = 5

_LONGEST_TICK = 0.5
_QUIET_SHARE = 0.02
_QUIET_TICKS = 5


class Stopwatch:
    """Counts this process's computing and its waiting. Another thread calls `tick` every `TICK`.

    A frozen process does not tick, and one that shares its processor is seldom quiet for long.
    """

    def __init__(self) -> None:
        self._wall, self._cpu = monotonic(), process_time()
        self._first_cpu = self._cpu
        self._awake = self._waited = self._unwitnessed = 0.0
        self._quiet_ticks = 0

    def tick(self) -> None:
        wall, cpu = monotonic(), process_time()
        passed, used = min(wall - self._wall, _LONGEST_TICK), cpu - self._cpu
        self._wall, self._cpu = wall, cpu
        self._awake += passed
        self._quiet_ticks = self._quiet_ticks + 1 if used < _QUIET_SHARE * passed else 0
        if self._quiet_ticks > _QUIET_TICKS:
            self._waited += passed
        # A virtual machine that is paused can charge the pause to whatever was running.
        self._unwitnessed += max(used - _LONGEST_TICK, 0)

    def read(self) -> tuple[float, float]:
        """The seconds that count toward the limit, and those of them that may be the machine's."""
        computed = process_time() - self._first_cpu
        spent = max(computed + self._waited, self._awake / STRETCH)
        return spent, spent - computed + self._unwitnessed
