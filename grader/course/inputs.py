"""The inputs of a probe, under the name that units import."""

from ..judging.inputs import Array, Call, Draw, Wrt, call, map_tree

__all__ = ["Array", "Call", "Draw", "Wrt", "call", "map_tree"]
