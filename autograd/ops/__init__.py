"""Every op. Each computes a value and hands the engine a rule for its gradient."""

from .arithmetic import add, div, mul, power, sub, unbroadcast
from .basics import neg, square
