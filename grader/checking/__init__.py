"""Running a student's work and judging it. `checker.Checker` is the way in."""
