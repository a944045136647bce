"""Optimizers, with the names and defaults of `torch.optim`, and gradient clipping."""

from .adam import Adam, AdamW
from .classic import SGD, Adagrad, RMSprop
from .clipping import clip_grad_norm, clip_grad_value
from .optimizer import Optimizer
from .variants import AdaBelief, Adamax, Lion, NAdam, RAdam
