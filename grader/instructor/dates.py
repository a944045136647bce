"""Due dates."""

import re
from datetime import UTC, date, datetime, time

from ..errors import GradkitError


def parse_due(text: str | None) -> str | None:
    """An ISO 8601 time with its offset. A bare date means its last second, in local time."""
    if not (text := (text or "").strip()):
        return None
    try:
        if re.fullmatch(r"[\d-]+", text):
            moment = datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        else:
            moment = datetime.fromisoformat(re.sub(r"\s*UTC$", "Z", text))
        return (moment if moment.tzinfo else moment.astimezone()).isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        raise GradkitError(
            f"--due '{text}' is not a time. Write 2027-03-01, '2027-03-01 17:00' or "
            "2027-03-01T17:00-05:00."
        ) from None


def is_past(due: str) -> bool:
    return datetime.fromisoformat(due) < datetime.now(UTC)
