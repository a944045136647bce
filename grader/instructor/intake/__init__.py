"""From whatever students hand in to work that can be checked."""

from .discovery import discover, one_handin, unread
from .handins import Handin
from .strays import HandedOut, handed_out
from .submission import Submission, read_submission

__all__ = [
    "HandedOut",
    "Handin",
    "Submission",
    "discover",
    "handed_out",
    "one_handin",
    "read_submission",
    "unread",
]
