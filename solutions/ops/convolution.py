"""Convolution and pooling. Sizes are one number or (height, width); leftover pixels are unused."""

import numpy as np

from ..arrays import Array, Grads
from ..engine import Tensor, TensorLike, as_tensor
from .windows import Size, Windows, check_images, tiles


def conv2d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Size = 1,
    padding: Size = 0,
) -> Tensor:
    """Slide `weight` (O, C, KH, KW), unflipped, over `x` (N, C, H, W) and add `bias` (O,).

    The result is (N, O, OH, OW). `kernels` is (O, C·KH·KW) and `columns` is (C·KH·KW, P), for P
    windows in all. The parents are `x`, `weight` and, only if there is one, `bias`.
    """
    x, weight = as_tensor(x), as_tensor(weight)
    bias = None if bias is None else as_tensor(bias)
    _check_convolution(x, weight, bias)
    windows = Windows(x.shape, (weight.shape[2], weight.shape[3]), stride, padding)
    kernels = weight.data.reshape(len(weight), -1)
    columns = windows.unfold(x.data).reshape(kernels.shape[1], -1)
    y = kernels @ columns
    if bias is not None:
        y = y + bias.data[:, None]

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        dy = windows.to_rows(g)
        dx = windows.fold(kernels.T @ dy) if x.requires_grad else None
        dweight = (dy @ columns.T).reshape(weight.shape)
        return (dx, dweight) if bias is None else (dx, dweight, dy.sum(axis=1))
        ### END SOLUTION

    parents = (x, weight) if bias is None else (x, weight, bias)
    return Tensor.from_op(windows.to_images(y), parents, backward)


def global_avg_pool(x: TensorLike) -> Tensor:
    """The mean of each channel of each image: from (N, C, H, W) to (N, C)."""
    x = as_tensor(x)
    check_images(x.shape)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        _, _, h, w = x.shape
        return np.full_like(x.data, g[:, :, None, None] / (h * w))
        ### END SOLUTION

    return Tensor.from_op(x.data.mean(axis=(2, 3)), (x,), backward)


def avgpool2d(x: TensorLike, kernel_size: Size) -> Tensor:
    """The mean of each tile of `x`: from (N, C, H, W) to (N, C, OH, OW).

    Tiles do not overlap, and rows and columns left over are unused. `blocks` is
    (N, C, OH, KH, OW, KW).
    """
    x = as_tensor(x)
    blocks = tiles(x.data, kernel_size)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        area = blocks.shape[3] * blocks.shape[5]
        dx = np.zeros_like(x.data)
        tiles(dx, kernel_size)[...] = g[:, :, :, None, :, None] / area
        return dx
        ### END SOLUTION

    return Tensor.from_op(blocks.mean(axis=(3, 5)), (x,), backward)


def maxpool2d(x: TensorLike, kernel_size: Size) -> Tensor:
    """The largest value in each tile of `x`: from (N, C, H, W) to (N, C, OH, OW).

    Tiles do not overlap, and rows and columns left over are unused. `blocks` is
    (N, C, OH, KH, OW, KW) and `largest` is (N, C, OH, 1, OW, 1). At a tie any subgradient will do.
    """
    x = as_tensor(x)
    blocks = tiles(x.data, kernel_size)
    largest = blocks.max(axis=(3, 5), keepdims=True)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        winners = (blocks == largest).astype(g.dtype)
        share = g.reshape(largest.shape) / winners.sum(axis=(3, 5), keepdims=True)
        dx = np.zeros_like(x.data)
        tiles(dx, kernel_size)[...] = winners * share
        return dx
        ### END SOLUTION

    return Tensor.from_op(largest[:, :, :, 0, :, 0], (x,), backward)


def maxpool2d_stride(x: TensorLike, kernel_size: Size, stride: Size, padding: Size = 0) -> Tensor:
    """The largest value in each window of `x`: from (N, C, H, W) to (N, C, OH, OW).

    Windows may overlap or leave gaps. Padding never wins, and is at most half the kernel. For P
    windows, `columns` is (C, KH·KW, P) and `largest` is (C, P). At a tie any subgradient will do.
    """
    x = as_tensor(x)
    windows = Windows(x.shape, kernel_size, stride, padding)
    if any(2 * pad > size for pad, size in zip(windows.padding, windows.kernel, strict=True)):
        raise ValueError(f"maxpool2d_stride: {padding=} is more than half of {kernel_size=}")
    columns = windows.unfold(x.data, fill=-np.inf)
    largest = columns.max(axis=1)

    def backward(g: Array) -> Grads:
        ### BEGIN SOLUTION
        winners = (columns == largest[:, None]).astype(g.dtype)
        share = windows.to_rows(g) / winners.sum(axis=1)
        return windows.fold(winners * share[:, None])
        ### END SOLUTION

    return Tensor.from_op(windows.to_images(largest), (x,), backward)


def _check_convolution(x: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    check_images(x.shape)
    if weight.ndim != 4 or weight.shape[1] != x.shape[1]:
        wanted = f"(O, {x.shape[1]}, KH, KW) for x of shape {x.shape}"
        raise ValueError(f"conv2d: weight must be {wanted}, not {weight.shape}")
    if bias is not None and bias.shape != (len(weight),):
        raise ValueError(f"conv2d: bias must be ({len(weight)},), not {bias.shape}")
