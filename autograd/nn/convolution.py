"""Layers for images (N, C, H, W). Sizes are one number or (height, width)."""

import math

import numpy as np

from ..engine import Tensor, TensorLike
from ..ops import avgpool2d, conv2d, maxpool2d, maxpool2d_stride
from ..ops.windows import Size, pair
from .init import Seed, check_sizes, uniform_parameter
from .module import Module


class Conv2d(Module):
    """A learned convolution.

    Attributes:
        weight: (out_channels, in_channels, KH, KW).
        bias: (out_channels,), or None.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size = 0,
        *,
        bias: bool = True,
        rng: Seed = None,
    ) -> None:
        check_sizes(self, in_channels=in_channels, out_channels=out_channels)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size = pair("kernel_size", kernel_size)
        self.stride, self.padding = pair("stride", stride), pair("padding", padding, least=0)
        height, width = self.kernel_size
        rng, bound = np.random.default_rng(rng), 1 / math.sqrt(in_channels * height * width)
        self.weight = uniform_parameter((out_channels, in_channels, height, width), bound, rng)
        self.bias = uniform_parameter((out_channels,), bound, rng) if bias else None

    def forward(self, x: TensorLike) -> Tensor:
        """Convolve `x` with the layer's `weight` and `bias`, at its `stride` and `padding`."""
        raise NotImplementedError("Conv2d.forward")


class AvgPool2d(Module):
    """Average pooling over tiles that do not overlap."""

    def __init__(self, kernel_size: Size) -> None:
        self.kernel_size = pair("kernel_size", kernel_size)

    def forward(self, x: TensorLike) -> Tensor:
        """The mean of each tile of `self.kernel_size`, which is (height, width)."""
        raise NotImplementedError("AvgPool2d.forward")


class MaxPool2d(Module):
    """Max pooling. By default the stride is the kernel's size, so that windows do not overlap."""

    def __init__(self, kernel_size: Size, stride: Size | None = None, padding: Size = 0) -> None:
        self.kernel_size = pair("kernel_size", kernel_size)
        self.stride = self.kernel_size if stride is None else pair("stride", stride)
        self.padding = pair("padding", padding, least=0)

    def forward(self, x: TensorLike) -> Tensor:
        """The largest value in each window, by the layer's `kernel_size`, `stride` and `padding`.

        Each of the three is (height, width).
        """
        raise NotImplementedError("MaxPool2d.forward")
