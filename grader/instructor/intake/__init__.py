"""From whatever students hand in to work that can be checked."""

from .discovery import Handin, discover, one_handin
from .submission import Submission, read_submission

__all__ = ["Handin", "Submission", "discover", "one_handin", "read_submission"]
