"""The instructor's tools: building the course, releasing it and grading a class."""
