"""Derive the course's images from Fashion-MNIST: `python scripts/derive_fashion.py [FOLDER]`.

FOLDER holds the four original `*-ubyte.gz` files. Debian's `dataset-fashion-mnist` puts them in
the default place. No random number is drawn, so every run gives the same arrays.
"""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[1]
DEBIAN = Path("/usr/share/datasets/fashion-mnist")
FORMAT = 1
PULLOVER, COAT = 2, 4

# Each split's source file, and which images of each class it takes from there.
SHIPPED = {
    "train": ("train", slice(0, 4000)),
    "reweight": ("train", slice(4000, 4400)),
    "test": ("t10k", slice(0, 1000)),
}
HELD_OUT = {"heldout": ("train", slice(4400, 6000))}


def derive(folder: Path, splits: dict[str, tuple[str, slice]]) -> dict[str, Any]:
    """The arrays of one .npz file: `<split>_images` and `<split>_labels`, both uint8."""
    arrays: dict[str, Any] = {"format": FORMAT}
    for split, (source, share) in splits.items():
        images = _read(folder / f"{source}-images-idx3-ubyte.gz", header=16).reshape(-1, 28, 28)
        labels = _read(folder / f"{source}-labels-idx1-ubyte.gz", header=8)
        rows = np.sort(np.hstack([np.flatnonzero(labels == c)[share] for c in (PULLOVER, COAT)]))
        arrays[f"{split}_images"] = _shrink(images[rows])
        arrays[f"{split}_labels"] = (labels[rows] == COAT).astype(np.uint8)
    return arrays


def _read(path: Path, header: int) -> Array:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def _shrink(images: Array) -> Array:
    """Pad 28×28 to 32×32 with black, then average each 2×2 block."""
    padded = np.pad(images, ((0, 0), (2, 2), (2, 2)))
    return np.asarray(padded.reshape(-1, 16, 2, 16, 2).mean(axis=(2, 4)).round(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEBIAN)
    folder = parser.parse_args().folder
    try:
        shipped, held_out = derive(folder, SHIPPED), derive(folder, HELD_OUT)
    except OSError as error:
        parser.error(f"{error}. Install dataset-fashion-mnist, or name the folder with its files.")
    np.savez_compressed(ROOT / "solutions" / "data" / "fashion.npz", **shipped)
    np.savez_compressed(ROOT / "heldout" / "fashion.npz", **held_out)


if __name__ == "__main__":
    main()
