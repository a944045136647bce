"""gradkit's part of a course's nbgrader_config.py."""

import re
from pathlib import Path

from ...files import read_text
from ..gradebook import CONFIG

FILES = Path(__file__).parent / "files"

_BLOCK = re.compile(r"^# BEGIN gradkit\b.*?^# END gradkit$\n?", re.MULTILINE | re.DOTALL)

_NEW_COURSE = """\
c = get_config()

c.CourseDirectory.course_id = "{course_id}"
# To hand out and collect with nbgrader, name a folder that students can write to:
# c.Exchange.root = "/srv/nbgrader/exchange"
"""


def config_text(course: Path) -> str:
    """The course's configuration, with gradkit's block up to date and the rest as it is."""
    block = read_text(FILES / "settings.txt")
    if (course / CONFIG).exists():
        text = read_text(course / CONFIG)
    else:
        text = _NEW_COURSE.format(course_id=re.sub(r"[^\w.-]", "_", course.name))
    if _BLOCK.search(text):
        return _BLOCK.sub(lambda _: block, text, count=1)
    return f"{text.rstrip()}\n\n\n{block}"
