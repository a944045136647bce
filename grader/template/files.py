"""The files that a new workspace starts with."""

from pathlib import Path

_SUPPORT = Path(__file__).resolve().parent / "workspace"


def folder_files(folder: Path) -> dict[str, bytes]:
    """Every file under `folder` by its relative path, without the caches that tools leave."""
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and not {"__pycache__", ".ipynb_checkpoints"} & set(name.parts)
    }


def support_files(folder: Path) -> dict[str, bytes]:
    """The same, with `dot-` in a name made a dot: packaging would drop a real dotfile."""
    return {name.replace("dot-", "."): data for name, data in folder_files(folder).items()}


def workspace_files() -> dict[str, bytes]:
    """What lies beside the notebooks and `autograd/`."""
    return support_files(_SUPPORT)
