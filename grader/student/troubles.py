"""A record of the mistakes that a student has made, which practice leans toward."""

from contextlib import suppress

from ..course.tasks import NOT_MENDED
from ..errors import GradkitError
from ..judging.results import Report
from .workspace import Workspace

_TOPIC = "mistakes"


def note_troubles(workspace: Workspace, report: Report) -> None:
    """A workspace that cannot be written to is checked all the same."""
    with suppress(GradkitError, OSError):
        for verdict in (v for v in report.exercises if v.status in ("failed", "error")):
            name = (verdict.mistake or "").partition("/")[2] or verdict.diagnosis or verdict.status
            known = troubles(workspace).get(verdict.id, [])
            if name not in (*known, NOT_MENDED):
                workspace.remember(_TOPIC, verdict.id, [*known, name])


def troubles(workspace: Workspace) -> dict[str, list[str]]:
    """For each exercise, the ids of its known mistakes, or else their diagnoses."""
    kept = workspace.recall(_TOPIC).items()
    return {name: list(map(str, ids)) for name, ids in kept if isinstance(ids, list)}
