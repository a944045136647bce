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


def workspace_files() -> dict[str, bytes]:
    """What lies beside the notebooks and `autograd/`. Packaging drops dotfiles, hence `dot-`."""
    return {name.replace("dot-", "."): data for name, data in folder_files(_SUPPORT).items()}
