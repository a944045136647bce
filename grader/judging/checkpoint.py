"""Reading a student's checkpoint, which may hold anything: no pickle, and a bounded size."""

import io
import zipfile
from collections.abc import Mapping

import numpy as np

from ..source.work import CHECKPOINT
from .codec import NUMERIC
from .failure import Mistake
from .inputs import Array

FORMAT = 1
LARGEST = 4 << 20  # Bytes, packed or not. A sound checkpoint has about 120,000.


def read_state(content: bytes, model: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays of a checkpoint, with the names, shapes and dtypes of those in `model`."""
    arrays = _unpack(content)
    version = arrays.pop("format", None)
    if version is None:
        raise Mistake(f"{CHECKPOINT} has no format number, so save_checkpoint did not write it.")
    if not np.array_equal(version, FORMAT):
        raise Mistake(f"{CHECKPOINT} is not of format {FORMAT}, the one that this gradkit reads.")
    if misfits := _misfits(arrays, model):
        more = f"; and {len(misfits) - 3} more" if len(misfits) > 3 else ""
        told = "; ".join(misfits[:3]) + more
        raise Mistake(f"{CHECKPOINT} does not fit SmallCNN(2): {told}.", "shape")
    state = {name: arrays[name].astype(like.dtype) for name, like in model.items()}
    for name, array in state.items():
        if not np.isfinite(array).all():
            cause = f"In {CHECKPOINT}, {name} is NaN or infinite, as when training diverges."
            raise Mistake(cause, "non-finite")
    return state


def _misfits(arrays: Mapping[str, Array], model: Mapping[str, Array]) -> list[str]:
    reshaped = [
        f"{name} has shape {arrays[name].shape} instead of {like.shape}"
        for name, like in model.items()
        if name in arrays and arrays[name].shape != like.shape
    ]
    missing = [f"{name} is missing" for name in model if name not in arrays]
    return reshaped + missing + [f"{name[:60]!r} is extra" for name in arrays if name not in model]


def _unpack(content: bytes) -> dict[str, Array]:
    too_large = Mistake(f"{CHECKPOINT} holds over {LARGEST >> 20} MB, far more than a SmallCNN(2).")
    if len(content) > LARGEST:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > LARGEST:
                raise too_large
            return {m.filename.removesuffix(".npy"): _array(archive, m) for m in members}
    except Mistake:
        raise
    except Exception as error:  # Damaged bytes surface as errors of a dozen types.
        cause = f"{CHECKPOINT} is truncated, damaged or not an .npz file ({len(content):,} bytes)."
        raise Mistake(cause) from error


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("other methods unpack without a bound")
    with archive.open(member) as file:
        stream = io.BytesIO(file.read(LARGEST))
    first = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = header(stream)
    if dtype.kind not in NUMERIC:
        name = member.filename.removesuffix(".npy")[:60]
        raise Mistake(f"In {CHECKPOINT}, {name!r} is not real numbers. Pickles are never loaded.")
    return np.frombuffer(stream.read(), dtype).reshape(shape, order="F" if fortran else "C")
