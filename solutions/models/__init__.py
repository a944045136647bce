"""Whole networks, built from the layers in `nn`."""

from .cnn import ConvNet, ResNet, SmallCNN
from .mlp import MLP, ResMLP
