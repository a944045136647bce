"""From whatever students hand in to work that can be checked."""

from .discovery import discover, one_handin, unread
from .handins import Handin
from .submission import Submission, read_submission

__all__ = ["Handin", "Submission", "discover", "one_handin", "read_submission", "unread"]
