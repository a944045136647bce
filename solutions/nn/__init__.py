"""Layers, with PyTorch's names, parameter layouts and defaults. Parameters start as float32."""

from .attention import MultiheadAttention
from .containers import ModuleList, Sequential
from .convolution import AvgPool2d, Conv2d, MaxPool2d
from .dropout import Dropout
from .init import kaiming_normal, xavier_uniform
from .linear import Embedding, Linear
from .module import Module, Parameter
from .normalization import BatchNorm1d, BatchNorm2d, GroupNorm, LayerNorm, RMSNorm
from .recurrent import LSTM
