"""Every op. Each computes a value and hands the engine a rule for its gradient."""

from .arithmetic import add, div, mul, power, sub, unbroadcast
from .basics import neg, square
from .elementwise import abs, clip, exp, log, maximum, minimum, sqrt, where
from .reductions import cumsum, logsumexp, max, mean, min, std, sum, var
