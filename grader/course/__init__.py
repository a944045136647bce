"""What is asked: the units, their exercises, and each exercise's probes and hints."""

from .catalog import all_exercises, all_units, find_exercise, find_unit, select, with_needs
from .inputs import Call, Draw, Wrt, call
from .model import Exercise, Hints, Unit
from .probes import Checkpoint, Extreme, Gradient, Kink, Mistake, Probe, Property, Reference

__all__ = [
    "Call",
    "Checkpoint",
    "Draw",
    "Exercise",
    "Extreme",
    "Gradient",
    "Hints",
    "Kink",
    "Mistake",
    "Probe",
    "Property",
    "Reference",
    "Unit",
    "Wrt",
    "all_exercises",
    "all_units",
    "call",
    "find_exercise",
    "find_unit",
    "select",
    "with_needs",
]
