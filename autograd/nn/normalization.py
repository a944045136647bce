"""The normalisation layers. Each calls its scale `weight` and its shift `bias`, as PyTorch does."""

import numpy as np

from ..arrays import Array
from ..engine import Tensor, TensorLike, as_tensor
from ..ops import batchnorm, batchnorm2d, groupnorm2d, layernorm, rms_norm
from .init import check_sizes, constant_parameter
from .module import Module


class LayerNorm(Module):
    """Layer normalisation of a last axis of length `normalized_shape`."""

    def __init__(self, normalized_shape: int, eps: float = 1e-5) -> None:
        check_sizes(self, normalized_shape=normalized_shape)
        self.eps = eps
        self.weight = constant_parameter(normalized_shape, 1)
        self.bias = constant_parameter(normalized_shape, 0)

    def forward(self, x: TensorLike) -> Tensor:
        """Layer norm of `x` (..., D), with the layer's `weight`, `bias` and `eps`."""
        raise NotImplementedError("LayerNorm.forward")


class RMSNorm(Module):
    """Root-mean-square normalisation of a last axis of length `normalized_shape`."""

    def __init__(self, normalized_shape: int, eps: float | None = None) -> None:
        check_sizes(self, normalized_shape=normalized_shape)
        self.eps = eps
        self.weight = constant_parameter(normalized_shape, 1)

    def forward(self, x: TensorLike) -> Tensor:
        """RMS norm of `x` (..., D), with the layer's `weight`.

        `eps` is the layer's or, if that is None, the precision of the dtype of `x`.
        """
        x = as_tensor(x)
        eps = float(np.finfo(x.dtype).eps) if self.eps is None else self.eps
        raise NotImplementedError("RMSNorm.forward")


class GroupNorm(Module):
    """Normalisation of each image within `num_groups` groups of its `num_channels` channels."""

    def __init__(self, num_groups: int, num_channels: int, eps: float = 1e-5) -> None:
        check_sizes(self, num_groups=num_groups, num_channels=num_channels)
        if num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_groups=} must divide {num_channels=}")
        self.num_groups, self.eps = num_groups, eps
        self.weight = constant_parameter(num_channels, 1)
        self.bias = constant_parameter(num_channels, 0)

    def forward(self, x: TensorLike) -> Tensor:
        """Group norm of `x` (N, C, H, W), with `self.weight`, `bias`, `num_groups` and `eps`."""
        raise NotImplementedError("GroupNorm.forward")


class _BatchNorm(Module):
    """The parameters and buffers of both batch norms."""

    running_mean: Array
    running_var: Array
    num_batches_tracked: Array

    def __init__(self, num_features: int, eps: float = 1e-5, momentum: float = 0.1) -> None:
        check_sizes(self, num_features=num_features)
        self.eps, self.momentum = eps, momentum
        self.weight = constant_parameter(num_features, 1)
        self.bias = constant_parameter(num_features, 0)
        self.register_buffer("running_mean", np.zeros(num_features, np.float32))
        self.register_buffer("running_var", np.ones(num_features, np.float32))
        self.register_buffer("num_batches_tracked", np.int64(0))


class BatchNorm1d(_BatchNorm):
    """Batch normalisation of `num_features` columns."""

    def forward(self, x: TensorLike) -> Tensor:
        """Batch norm of `x` (N, C), with the layer's `weight`, `bias`, `momentum` and `eps`.

        In training mode it updates the buffers `running_mean` and `running_var`, and adds 1 to
        `num_batches_tracked`. In evaluation mode it uses the first two and changes nothing.
        """
        raise NotImplementedError("BatchNorm1d.forward")


class BatchNorm2d(_BatchNorm):
    """Batch normalisation of images with `num_features` channels."""

    def forward(self, x: TensorLike) -> Tensor:
        """Batch norm of `x` (N, C, H, W), with the layer's `weight`, `bias`, `momentum` and `eps`.

        In training mode it updates the buffers `running_mean` and `running_var`, and adds 1 to
        `num_batches_tracked`. In evaluation mode it uses the first two and changes nothing.
        """
        raise NotImplementedError("BatchNorm2d.forward")
