"""Packing the autograder's zip."""

import io
import re
import zipfile
from email import message_from_bytes
from pathlib import Path

from ...course.assignment import FROZEN
from ...course.sealed import Sealed
from ...errors import GradkitError
from ...files import write_atomic
from ...template import support_files

_FILES = Path(__file__).parent / "files"
_PROGRAMS = ("setup.sh", "run_autograder")
_NOT_FOR_GRADING = ("jupyterlab", "watchfiles", "pytest")


def make_bundle(course: Path, name: str | None, out: Path) -> Path:
    """Write the zip to `out`, or into it if it is a folder. It is laid out as a small course."""
    name = name or only_assignment(course)
    Sealed.read(course, name)
    if out.is_dir() or out.suffix.lower() != ".zip":
        out = out / f"{name}-autograder.zip"
    if any(out.resolve().is_relative_to((course / f).resolve()) for f in ("source", "release")):
        raise GradkitError(f"Students receive what is in {out.parent}. Choose another --out.")
    source = course / "source" / name
    wheel = next(source.glob("gradkit-*.whl"), None)
    if wheel is None:
        raise GradkitError(f"{source} has lost gradkit's wheel. `release --amend` makes it again.")
    keys = Sealed.folder(course, name)
    kept = (*keys.glob("*.json"), *keys.glob(FROZEN), *source.glob("*.ipynb"))
    files = {n: text.replace(b"\r\n", b"\n") for n, text in support_files(_FILES).items()}
    files |= {path.relative_to(course).as_posix(): path.read_bytes() for path in kept}
    files |= {wheel.name: wheel.read_bytes(), "requirements.txt": _requirements(wheel).encode()}
    write_atomic(out, _zip(files))
    return out


def only_assignment(course: Path) -> str:
    names = Sealed.names(course)
    if len(names) == 1:
        return names[0]
    raise GradkitError(
        f"{course} has several assignments: {', '.join(names)}. Name one with --assignment."
        if names
        else f"{course.resolve()} has no assignment. Give --course the folder that `release` wrote."
    )


def _requirements(wheel: Path) -> str:
    """The wheel's own dependencies, less those that only a student's editor needs."""
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (n for n in archive.namelist() if n.endswith(".dist-info/METADATA"))
        wanted = message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    unwanted = re.compile(rf"^({'|'.join(_NOT_FOR_GRADING)})\b|\bextra *==")
    return "".join(f"{line}\n" for line in wanted if not unwanted.search(line))


def _zip(files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or the permissions would be ignored.
            member.external_attr = (0o100755 if name in _PROGRAMS else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
