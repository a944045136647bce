"""Running a student's work in a worker. `checker.Checker` is the way in."""
