"""The ids that a student types, for themself or for a team."""

import re
from collections.abc import Sequence

from ..errors import GradkitError
from .workspace import Workspace

_PLACEHOLDER = re.compile(r"(?i)\W*your[\W_]*(student[\W_]*)?id\W*")


def team(workspace: Workspace, students: Sequence[str], outcome: str) -> list[str]:
    """The ids, once each, if the assignment allows that many. `outcome` goes into any refusal."""
    if not students or not all(map(_is_an_id, students)):
        raise GradkitError("The student id must be one line of text: use the one your course gave.")
    if placeholder := next(filter(_PLACEHOLDER.fullmatch, students), None):
        raise GradkitError(
            f"{outcome}. In place of {placeholder}, write the id that your course gave."
        )
    spellings = {student.strip().casefold(): student.strip() for student in reversed(students)}
    ids = list(dict.fromkeys(spellings[student.strip().casefold()] for student in students))
    name, most = workspace.assignment.name, workspace.assignment.team_size
    if name and len(ids) > most:
        limit = (
            "each student hands in alone" if most == 1 else f"a team has at most {most} students"
        )
        raise GradkitError(
            f"In {name}, {limit}, and you named {len(ids)}. {outcome}. If larger teams "
            "are allowed, ask your instructor to amend the release with --team-size."
        )
    return ids


def _is_an_id(text: str) -> bool:
    return bool(text.strip()) and text.isprintable()
