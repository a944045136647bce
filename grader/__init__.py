"""gradkit: the course, its checker, and the tools of students and instructors."""

__version__ = "0.1.0"
