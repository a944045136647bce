"""What hand-ins share that is improbable. It is for staff to read, and changes no mark."""

from .collector import Collector
from .findings import NOTE, Evidence
from .given import Given

__all__ = ["NOTE", "Collector", "Evidence", "Given"]
