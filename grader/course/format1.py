"""The syllabus of a format-1 release, which kept it inside gradkit's wheel."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .. import archives, template
from ..archives import Files
from ..errors import GradkitError
from ..files import decode, folder_files, under
from ..source.work import PACKAGE
from .freezing import API, NOTEBOOKS, outline_text, repoint
from .key import REFERENCE
from .outline import EXERCISES, OUTLINE
from .syllabus import Syllabus

# `grader/course/` and the Python files of `autograd/` as gradkit 0.1.0 had them. It stands in
# for a wheel that is lost.
STAND_IN = template.HERE / "format-1.zip"

_REPLACED = ("__init__", "catalog", "inputs", "model", "probes")
_OLD_IMPORTS = {
    "from ..files import read_text": "read_text = lambda path: path.read_text('utf-8')",
    "from ..template import SKELETON": (
        f"from pathlib import Path; SKELETON = Path(__file__).parents[1] / '{PACKAGE}'"
    ),
}


def syllabus_of(wheels: Iterable[Path], given: Mapping[str, str], home: Path | None) -> Syllabus:
    """From the first of the release's own `wheels` that can be read.

    `given` is the text of the skeleton's files, if it is known. `home` is where to unpack.
    """
    for wheel in wheels:
        try:
            return Syllabus.load(archives.cached_folder(wheel.read_bytes(), _migrate, home))
        except (OSError, ValueError):
            continue
    if not STAND_IN.is_file():
        raise GradkitError(
            "This assignment's probes were in gradkit-0.1.0-py3-none-any.whl, which is missing or "
            "damaged. Put that file back, or run `gradkit update` on a release."
        )
    stock = Syllabus.stock()

    def read(_: bytes) -> Files:
        files = under(PACKAGE, folder_files(stock.skeleton.folder))
        data = {name: content for name, content in files.items() if not name.endswith(".py")}
        return data | _migrate(STAND_IN.read_bytes()) | {f: t.encode() for f, t in given.items()}

    return Syllabus.load(archives.cached_folder(ascii(given).encode(), read, home))


def _migrate(wheel: bytes) -> dict[str, bytes]:
    old = {n.removeprefix("grader/template/"): c for n, c in archives.unpack(wheel).items()}
    modules = re.findall(r"(?m)^grader/course/(\w+)\.py$", "\n".join(old))
    frozen = [module for module in modules if module not in _REPLACED]
    units = sorted(re.findall(r"(?m)^grader/course/units/u(\d\d_\w+)\.py$", "\n".join(old)))
    if not units:
        raise ValueError("this wheel is not of format 1")
    texts = {OUTLINE: outline_text(units, [])}
    for module in frozen:
        text = decode(old[f"grader/course/{module}.py"])
        for line, instead in _OLD_IMPORTS.items():
            text = text.replace(line, instead)
        texts[f"course/{module}.py"] = repoint(text, API, frozen)
    for unit in units:
        text = decode(old[f"grader/course/units/u{unit}.py"])
        texts[f"units/{unit}/{EXERCISES}"] = repoint(text, f"{API}.units", frozen)
    files = {name.removeprefix("grader/course/"): content for name, content in old.items()}
    kept = {n: c for n, c in files.items() if n.split("/")[0] in (PACKAGE, NOTEBOOKS, REFERENCE)}
    return kept | {name: text.encode() for name, text in texts.items()}
