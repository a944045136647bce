"""Python files that were renamed, or handed in without their `autograd/` folder."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from ...course import Syllabus
from .contents import answered, exercises_in, top_level_names


def place(files: Mapping[PurePosixPath, str], syllabus: Syllabus) -> dict[str, str]:
    """The files that belong in the package, under their names there.

    Of two copies of a file, the later in `files` counts.
    """
    sources, others, homes = {}, {}, set()
    for path, text in files.items():
        if target := _home(text, syllabus):
            sources[target] = text
            homes.add((path.parent, PurePosixPath(target).parent))
        elif path.name != "__init__.py":
            others[path] = text
    # A helper module lies beside the file that imports it.
    for path, text in others.items():
        for folder, home in sorted(homes):
            if path.is_relative_to(folder):
                name = str(home / path.relative_to(folder))
                if name not in syllabus.skeleton.sources:
                    sources[name] = text
    return sources


def renamed(sources: Mapping[str, str], syllabus: Syllabus) -> dict[str, str]:
    """For each file of the package that has no answer, the one copy beside it that has some."""
    copies: dict[str, list[str]] = {}
    for name, text in sources.items():
        home = None if name in syllabus.skeleton.sources else _home(text, syllabus)
        if home and PurePosixPath(home).parent == PurePosixPath(name).parent:
            slots = syllabus.skeleton.stubs(home).values()
            if any(answered({home: text}, slots)) and not any(answered(sources, slots)):
                copies.setdefault(home, []).append(name)
    return {home: names[0] for home, names in copies.items() if len(names) == 1}


def _home(text: str, syllabus: Syllabus) -> str | None:
    """The file of the skeleton that this is a whole copy of, whatever it is now called."""
    files = {exercise.file for exercise in exercises_in(text, syllabus)}
    if len(files) != 1 or "\nfrom ." not in text:
        return None
    file = files.pop()
    given = top_level_names(syllabus.skeleton.text(file))
    return file if 2 * len(given & top_level_names(text)) >= len(given) else None
