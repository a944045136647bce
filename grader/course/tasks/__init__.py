"""Generated ops, for personal tasks and for practice.

Students have this package, so it knows forward passes alone. The rules are in `heldout/`.
"""

# Each is the name of a unit, of its file in `autograd/`, and the start of its exercises' ids.
PERSONAL, PRACTICE = "personal", "practice"

# The id of the mistake in a rule that still behaves as it did when it was handed out.
NOT_MENDED = "not-mended"
