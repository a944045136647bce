"""What gradkit ships besides its code."""

from pathlib import Path

from ..files import folder_files

HERE = Path(__file__).resolve().parent

# gradkit's own syllabus lies here in a wheel, and at the root in a clone. The wheel that comes
# with a release has none.
STOCK = HERE if (HERE / "units").is_dir() else HERE.parents[1]


def support_files(folder: Path) -> dict[str, bytes]:
    """A folder's files, with `dot-` in a name made a dot: packaging would drop a real dotfile."""
    return {name.replace("dot-", "."): data for name, data in folder_files(folder).items()}


def workspace_files() -> dict[str, bytes]:
    """What lies beside the notebooks and `autograd/` in a new workspace."""
    return support_files(HERE / "workspace")
