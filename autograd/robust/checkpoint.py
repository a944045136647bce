"""The capstone's checkpoint: a model's `state_dict` and a format number, in one .npz file."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..data import CLASSES
from ..models import SmallCNN

FORMAT = 1

# Where the grader looks: beside this package, at the root of the workspace.
CHECKPOINT = Path(__file__).resolve().parents[2] / "checkpoint.npz"


def save_checkpoint(model: SmallCNN, path: str | Path = CHECKPOINT) -> None:
    """Write `path` in one step, so that a failure or an interruption leaves the old file whole."""
    if not isinstance(model, SmallCNN):
        raise ValueError(f"a checkpoint holds a SmallCNN, not {type(model).__name__}")
    arrays: dict[str, Any] = model.state_dict()
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name} is NaN or infinite: training diverged, so nothing was saved")
    path = Path(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            np.savez(file, format=FORMAT, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_checkpoint(path: str | Path = CHECKPOINT) -> SmallCNN:
    """The `SmallCNN(2)` that `save_checkpoint` wrote, in evaluation mode."""
    state = read_arrays(path)
    if not np.array_equal(state.pop("format", []), FORMAT):
        raise ValueError(f"{path} is not a checkpoint of format {FORMAT}: use save_checkpoint")
    model = SmallCNN(len(CLASSES))
    model.load_state_dict(state)
    return model.eval()


def read_arrays(path: str | Path) -> dict[str, Any]:
    """Every array of an .npz file, by name. Nothing is unpickled."""
    from zipfile import BadZipFile

    try:
        with Path(path).open("rb") as raw, np.lib.npyio.NpzFile(raw) as file:
            return dict(file)
    except (BadZipFile, ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npz file of numbers: {error}") from error
