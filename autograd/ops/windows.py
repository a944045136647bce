"""Sliding windows over images: the bookkeeping behind convolution and pooling.

Images always have the shape (N, C, H, W). Those made here keep the batch axis last in memory, so
that NumPy's inner loops run along whole rows of a whole batch, not a few pixels at a time.
Elementwise ops preserve that layout. It changes the speed and never the result.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from ..arrays import Array, Shape

# One number for both directions, or (height, width).
Size: TypeAlias = int | tuple[int, int]

# On Linux the allocator keeps freed memory up to twice the largest block that it has seen, and
# gives the rest back to the system. Showing it one large block, never touched, lets a training
# step reuse the previous step's memory instead of faulting in every page afresh.
np.empty(30 * 2**20, np.uint8)


class Windows:
    """Every place where a kernel fits on images of `shape`. Rows and columns left over are unused.

    Attributes:
        kernel, stride, padding: each as (height, width).
        grid: (OH, OW), how many windows fit down and across. The batch has P = N·OH·OW in all.
    """

    def __init__(self, shape: Shape, kernel: Size, stride: Size, padding: Size) -> None:
        self.shape = shape
        self.kernel = pair("kernel_size", kernel)
        self.stride = pair("stride", stride)
        self.padding = pair("padding", padding, least=0)
        self.grid = _grid(shape, self.kernel, self.stride, self.padding)

    def unfold(self, x: Array, fill: float = 0.0) -> Array:
        """Copy out each window of `x` as a column: (C, KH·KW, P). This is known as im2col."""
        n, c = self.shape[:2]
        padded, inside = self._canvas(fill, x.dtype)
        inside[...] = x
        columns = np.empty((c, self.kernel[0] * self.kernel[1], *self.grid, n), x.dtype)
        for k, pixels in enumerate(self._under_kernel(padded)):
            columns[:, k] = pixels
        return columns.reshape(*columns.shape[:2], n * self.grid[0] * self.grid[1])

    def fold(self, columns: Array) -> Array:
        """Add each entry of `columns` onto the pixel that `unfold` takes it from: (N, C, H, W).

        `columns` is (C, KH·KW, P) or (C·KH·KW, P). What lands on the padding is dropped.
        """
        n, c = self.shape[:2]
        area, count = self.kernel[0] * self.kernel[1], n * self.grid[0] * self.grid[1]
        if columns.shape not in ((c, area, count), (c * area, count)):
            wanted = f"{(c, area, count)} or {(c * area, count)}"
            raise ValueError(f"fold: the columns must be {wanted}, not {columns.shape}")
        columns = columns.reshape(c, area, *self.grid, n)
        padded, inside = self._canvas(0, columns.dtype)
        for k, pixels in enumerate(self._under_kernel(padded)):
            pixels += columns[:, k]
        return inside

    def to_images(self, rows: Array) -> Array:
        """One value per channel and window, (channels, P), as images (N, channels, OH, OW)."""
        return rows.reshape(len(rows), *self.grid, self.shape[0]).transpose(3, 0, 1, 2)

    def to_rows(self, images: Array) -> Array:
        """The inverse of `to_images`: from (N, channels, OH, OW) to (channels, P)."""
        return images.transpose(1, 2, 3, 0).reshape(images.shape[1], -1)

    def _canvas(self, fill: float, dtype: np.dtype[np.generic]) -> tuple[Array, Array]:
        """Padded images with the batch axis last, and an (N, C, H, W) view of their inside."""
        (n, c, h, w), (top, left) = self.shape, self.padding
        padded = np.full((c, h + 2 * top, w + 2 * left, n), fill, dtype)
        return padded, padded[:, top : top + h, left : left + w].transpose(3, 0, 1, 2)

    def _under_kernel(self, padded: Array) -> Iterator[Array]:
        """For each entry of the kernel, a view of the pixels that it meets: (C, OH, OW, N)."""
        (rows, columns), (down, across) = self.grid, self.stride
        for i, j in np.ndindex(self.kernel):
            yield padded[:, i : i + rows * down : down, j : j + columns * across : across]


def tiles(x: Array, kernel_size: Size) -> Array:
    """A view of `x` (N, C, H, W) cut into windows that do not overlap: (N, C, OH, KH, OW, KW).

    Rows and columns left over are not in it. Writing to the view writes to `x`.
    """
    kh, kw = kernel = pair("kernel_size", kernel_size)
    oh, ow = _grid(x.shape, kernel, kernel, (0, 0))
    return x[:, :, : oh * kh, : ow * kw].reshape(*x.shape[:2], oh, kh, ow, kw)


def pair(name: str, size: Size, least: int = 1) -> tuple[int, int]:
    """The argument `name` as (height, width)."""
    sizes = np.asarray(size)
    if sizes.dtype.kind not in "iu" or sizes.shape not in ((), (2,)) or sizes.min() < least:
        raise ValueError(f"{name} must be an integer or two, each at least {least}, not {size!r}")
    height, width = np.broadcast_to(sizes, 2).tolist()
    return height, width


def check_images(shape: Shape) -> None:
    if len(shape) != 4:
        raise ValueError(f"x must be a batch of images (N, C, H, W), not {shape}")


def _grid(shape: Shape, kernel: Shape, stride: Shape, padding: Shape) -> tuple[int, int]:
    check_images(shape)
    oh, ow = ((shape[2 + i] + 2 * padding[i] - kernel[i]) // stride[i] + 1 for i in range(2))
    if min(oh, ow) < 1:
        raise ValueError(f"a kernel of {kernel} does not fit x of {shape} with padding {padding}")
    return oh, ow
