"""The data sets of the lessons. Nothing is downloaded."""

from .images import BACKGROUNDS, CLASSES, GROUPS, Split, fashion, tinted_fashion
from .manual import python_manual
from .sequences import flatten, hashed_ngrams, length_sorted_batches, unflatten, unpad
