"""Normalisation: rescale groups of activations, then apply a learned scale and shift."""

import numpy as np

from ..arrays import Array, Grads, Shape
from ..engine import Tensor, TensorLike, as_tensor
from .arithmetic import unbroadcast


def layernorm(x: TensorLike, gamma: TensorLike, beta: TensorLike, eps: float = 1e-5) -> Tensor:
    """Standardise `x` (..., D) along its last axis, then scale by `gamma` and shift by `beta` (D,).

    `xhat` is shaped like `x`, and `sigma`, the square root of variance + `eps`, is (..., 1).
    """
    x, gamma, beta = as_tensor(x), as_tensor(gamma), as_tensor(beta)
    _check_features("layernorm", x, -1, gamma=gamma, beta=beta)
    xhat, sigma = standardize(x.data, (-1,), eps)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("layernorm backward")

    return Tensor.from_op(xhat * gamma.data + beta.data, (x, gamma, beta), backward)


def rms_norm(x: TensorLike, gamma: TensorLike, eps: float = 1e-6) -> Tensor:
    """Divide `x` (..., D) by its root mean square along the last axis, then scale by `gamma` (D,).

    `xhat` is shaped like `x`, and `rms`, which includes `eps`, is (..., 1).
    """
    x, gamma = as_tensor(x), as_tensor(gamma)
    _check_features("rms_norm", x, -1, gamma=gamma)
    rms = np.sqrt(np.square(x.data).mean(axis=-1, keepdims=True) + _checked_eps(eps))
    xhat = x.data / rms

    def backward(g: Array) -> Grads:
        raise NotImplementedError("rms_norm backward")

    return Tensor.from_op(xhat * gamma.data, (x, gamma), backward)


def batchnorm(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    running_mean: Array | None = None,
    running_var: Array | None = None,
    training: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each column of `x` (N, C), then scale by `gamma` and shift by `beta` (C,).

    In training the mean and variance are the batch's own, and the running arrays (C,), if given,
    move toward them in place. Otherwise the running arrays are used, and they are constants.
    `xhat` is (N, C), and `sigma`, the square root of variance + `eps`, is (1, C).
    """
    x, gamma, beta = as_tensor(x), as_tensor(gamma), as_tensor(beta)
    _check_axes("batchnorm", x, "NC")
    _check_features("batchnorm", x, 1, gamma=gamma, beta=beta)
    xhat, sigma = standardize_batch(x.data, running_mean, running_var, training, momentum, eps)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("batchnorm backward")

    return Tensor.from_op(xhat * gamma.data + beta.data, (x, gamma, beta), backward)


def batchnorm2d(
    x: TensorLike,
    gamma: TensorLike,
    beta: TensorLike,
    running_mean: Array | None = None,
    running_var: Array | None = None,
    training: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`batchnorm` for images (N, C, H, W): a channel's statistics span all images and pixels.

    `gamma`, `beta` and the running arrays are (C,). Outside training the statistics are constants.
    `xhat` is shaped like `x`, and `sigma`, the square root of variance + `eps`, is (1, C, 1, 1).
    """
    x, gamma, beta = as_tensor(x), as_tensor(gamma), as_tensor(beta)
    _check_axes("batchnorm2d", x, "NCHW")
    _check_features("batchnorm2d", x, 1, gamma=gamma, beta=beta)
    xhat, sigma = standardize_batch(x.data, running_mean, running_var, training, momentum, eps)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("batchnorm2d backward")

    y = xhat * per_channel(gamma.data) + per_channel(beta.data)
    return Tensor.from_op(y, (x, gamma, beta), backward)


def groupnorm2d(
    x: TensorLike, gamma: TensorLike, beta: TensorLike, num_groups: int, eps: float = 1e-5
) -> Tensor:
    """Standardise each image of `x` (N, C, H, W) within groups of neighbouring channels.

    `gamma` and `beta` (C,) then scale and shift each channel. `grouped` is the shape with one row
    per image and group, (N, num_groups, rest). `xhat` is shaped like `x`, and `sigma`, the square
    root of variance + `eps`, is (N, num_groups, 1).
    """
    x, gamma, beta = as_tensor(x), as_tensor(gamma), as_tensor(beta)
    _check_axes("groupnorm2d", x, "NCHW")
    _check_features("groupnorm2d", x, 1, gamma=gamma, beta=beta)
    grouped = _grouped_shape(x.shape, num_groups)
    xhat, sigma = standardize(x.data.reshape(grouped), (-1,), eps)
    xhat = xhat.reshape(x.shape)

    def backward(g: Array) -> Grads:
        raise NotImplementedError("groupnorm2d backward")

    y = xhat * per_channel(gamma.data) + per_channel(beta.data)
    return Tensor.from_op(y, (x, gamma, beta), backward)


def per_channel(values: Array) -> Array:
    """A vector (C,) as (1, C, 1, 1), so that it broadcasts against images."""
    return values.reshape(1, -1, 1, 1)


def standardize(x: Array, axes: Shape, eps: float) -> tuple[Array, Array]:
    """xhat = (x - mean) / sigma over `axes`, and sigma = sqrt(variance + eps) with `axes` kept."""
    centred, _, var = _moments(x, axes)
    return _rescaled(centred, var, eps)


def standardize_batch(
    x: Array,
    running_mean: Array | None,
    running_var: Array | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Array, Array]:
    """`standardize` over every axis but the channels', with batch norm's running statistics."""
    _check_batch(x, running_mean, running_var, training, momentum)
    if running_mean is not None and running_var is not None and not training:
        shape = (1, -1) + (1,) * (x.ndim - 2)
        mean, var = (a.reshape(shape).astype(x.dtype) for a in (running_mean, running_var))
        return _rescaled(x - mean, var, eps)
    centred, mean, var = _moments(x, (0, *range(2, x.ndim)))
    xhat, sigma = _rescaled(centred, var, eps)
    if running_mean is not None and running_var is not None:
        count = x.size // mean.size
        running_mean += momentum * (mean.ravel() - running_mean)
        running_var += momentum * (var.ravel() * count / (count - 1) - running_var)
    return xhat, sigma


def _moments(x: Array, axes: Shape) -> tuple[Array, Array, Array]:
    """x minus its mean, the mean, and the biased variance."""
    mean = x.mean(axis=axes, keepdims=True)
    centred = x - mean
    return centred, mean, np.square(centred).mean(axis=axes, keepdims=True)


def _rescaled(centred: Array, var: Array, eps: float) -> tuple[Array, Array]:
    """`centred` divided by sigma, in place, and sigma."""
    sigma = np.sqrt(var + _checked_eps(eps))
    centred /= sigma
    return centred, sigma


def _grouped_shape(shape: Shape, num_groups: int) -> Shape:
    n, c, h, w = shape
    if not isinstance(num_groups, int | np.integer) or num_groups < 1 or c % num_groups:
        raise ValueError(f"groupnorm2d: num_groups={num_groups!r} must divide the {c} channels")
    return n, num_groups, c // num_groups * h * w


def _checked_eps(eps: float) -> float:
    if eps is None or not eps >= 0:
        raise ValueError(f"eps must be a number, at least 0, not {eps}")
    return float(eps)


def _check_axes(op: str, x: Tensor, axes: str) -> None:
    if x.ndim != len(axes):
        raise ValueError(f"{op}: x must be ({', '.join(axes)}), not {x.shape}")


def _check_features(op: str, x: Tensor, axis: int, **vectors: Tensor) -> None:
    if x.ndim == 0:
        raise ValueError(f"{op}: x needs an axis of features, but is a scalar")
    for name, vector in vectors.items():
        if vector.shape != (x.shape[axis],):
            wanted = f"({x.shape[axis]},) for x of shape {x.shape}"
            raise ValueError(f"{op}: {name} must be {wanted}, not {vector.shape}")


def _check_batch(
    x: Array, mean: Array | None, var: Array | None, training: bool, momentum: float
) -> None:
    channels = x.shape[1]
    if training and x.size < 2 * channels:
        raise ValueError(f"batch norm trains on two or more values a channel, but x is {x.shape}")
    if not 0 <= momentum <= 1:
        raise ValueError(f"batch norm: momentum must be from 0 to 1, not {momentum}")
    if training and mean is None and var is None:
        return
    for name, array in (("running_mean", mean), ("running_var", var)):
        if not isinstance(array, np.ndarray) or array.dtype.kind != "f":
            raise ValueError(f"batch norm needs {name} as a NumPy array of floats, not {array!r}")
        if array.shape != (channels,):
            raise ValueError(f"batch norm: {name} must be ({channels},), not {array.shape}")
