"""Masks written as functions of the indices, and the map of blocks that attention can skip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array

# mask_mod(b, h, q_idx, kv_idx) is True where a query may see a key. Its arguments are integer
# arrays that broadcast against each other, so combine conditions with & and |.
MaskMod: TypeAlias = Callable[[Array, Array, Array, Array], ArrayLike]


@dataclass(frozen=True, eq=False)
class BlockMask:
    """Which square blocks of the (Q_LEN, KV_LEN) score matrix are worth computing.

    Attributes:
        visible: (B, H, query blocks, key blocks), True where the mask allows some pair.
        full: the same shape, True where it allows every pair, and so need not be consulted.
        mask_mod: the mask itself, for the blocks in between.
        seq_lengths: (Q_LEN, KV_LEN).
        block_size: the side of a block. The last ones are shorter if it does not divide a length.
    """

    visible: Array
    full: Array
    mask_mod: MaskMod
    seq_lengths: tuple[int, int]
    block_size: int = 128

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """The (query positions, key positions) of each block that some batch or head can see."""
        rows, cols = (spans(length, self.block_size) for length in self.seq_lengths)
        return ((rows[i], cols[j]) for i, j in np.argwhere(self.visible.any(axis=(0, 1))))

    def is_full(self, rows: slice, cols: slice) -> bool:
        """Whether these positions lie wholly in full blocks, for every batch and head."""
        n = self.block_size
        i, j = (slice(span.start // n, (span.stop + n - 1) // n) for span in (rows, cols))
        return bool(self.full[:, :, i, j].all())

    def sparsity(self) -> float:
        """The percentage of blocks that are empty."""
        return 100 * float(np.mean(~self.visible))


def create_block_mask(
    mask_mod: MaskMod, B: int | None, H: int | None, Q_LEN: int, KV_LEN: int, BLOCK_SIZE: int = 128
) -> BlockMask:
    """Sort the blocks of a mask into empty, partial and full, for B sequences and H heads.

    B or H is None when the mask does not depend on that index, and its axis then has length 1.
    `visible` and `full` are boolean, and shaped (B, H, query blocks, key blocks). Where
    BLOCK_SIZE does not divide a length, the last block is shorter, and only its real pairs count.

    The whole mask may not fit in memory: ask `mask_mod` about at most one row or one column of
    blocks at a time, and only about positions that exist. `allowed(mask_mod, B, H, rows, cols)`
    asks it about two slices of positions.
    """
    B, H = 1 if B is None else B, 1 if H is None else H
    _check_sizes(B=B, H=H, Q_LEN=Q_LEN, KV_LEN=KV_LEN, BLOCK_SIZE=BLOCK_SIZE)
    raise NotImplementedError("create_block_mask")


def and_masks(*mask_mods: MaskMod) -> MaskMod:
    """The mask that allows a pair when all of these do."""
    return lambda *index: reduce(np.logical_and, (mod(*index) for mod in mask_mods), np.array(True))


def or_masks(*mask_mods: MaskMod) -> MaskMod:
    """The mask that allows a pair when any of these does."""
    return lambda *index: reduce(np.logical_or, (mod(*index) for mod in mask_mods), np.array(False))


def spans(length: int, size: int) -> list[slice]:
    """The positions below `length`, cut into slices of `size`. The last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def indices(B: int, H: int, rows: slice, cols: slice) -> tuple[Array, ...]:
    """b, h, q_idx and kv_idx, each along its own axis of (B, H, rows, cols)."""
    queries, keys = np.arange(rows.start, rows.stop), np.arange(cols.start, cols.stop)
    return np.ix_(np.arange(B), np.arange(H), queries, keys)


def allowed(mask_mod: MaskMod, B: int, H: int, rows: slice, cols: slice) -> Array:
    """The mask for these query and key positions, as booleans shaped (B, H, rows, cols)."""
    index = indices(B, H, rows, cols)
    mask = np.asarray(mask_mod(*index))
    if mask.dtype != bool:
        raise ValueError(f"mask_mod must return booleans, not {mask.dtype}")
    return np.broadcast_to(mask, [axis.size for axis in index])


def _check_sizes(**sizes: int) -> None:
    for name, size in sizes.items():
        if not isinstance(size, int | np.integer) or size < 1:
            raise ValueError(f"create_block_mask: {name} must be a positive integer, not {size!r}")
