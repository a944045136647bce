"""Sharing out the time and memory that Gradescope gives to one whole submission."""

import os
import time
from dataclasses import dataclass, field
from typing import Self

from ...errors import GradkitError
from ...running.process import Limits

# The rest of the time is for starting Python, and for writing the results.
_SHARE_FOR_MARKS, _SHARE_WITH_MESSAGES = 0.8, 0.9
# For the grader itself, the sandbox's scratch space, and a result that is being judged.
_RESERVED_MEGABYTES = 256
_LEAST_MEGABYTES = 768
_LONGEST_REPLY = 2 << 20


@dataclass(frozen=True)
class Budget:
    """The defaults are Gradescope's."""

    seconds: float = 600
    megabytes: int = _LEAST_MEGABYTES
    started: float = field(default_factory=time.monotonic)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            seconds = float(os.environ.get("AUTOGRADER_SECONDS", cls.seconds))
            megabytes = int(os.environ.get("AUTOGRADER_MEGABYTES", cls.megabytes))
            if seconds > 0 and megabytes >= _LEAST_MEGABYTES:
                return cls(seconds, megabytes)
        except ValueError:
            pass
        raise GradkitError(
            "In run_autograder, AUTOGRADER_SECONDS must be a number above 0, and "
            f"AUTOGRADER_MEGABYTES a whole number from {_LEAST_MEGABYTES} up."
        )

    @property
    def for_marks(self) -> Limits:
        return self._limits(_SHARE_FOR_MARKS)

    @property
    def for_messages(self) -> Limits:
        return self._limits(_SHARE_WITH_MESSAGES)

    def _limits(self, share: float) -> Limits:
        return Limits(
            memory=(self.megabytes - _RESERVED_MEGABYTES) << 20,
            reply=_LONGEST_REPLY * self.megabytes // _LEAST_MEGABYTES,
            deadline=self.started + share * self.seconds,
        )
