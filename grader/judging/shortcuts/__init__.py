"""Answers that can be right without being the student's derivation. They are sent for review."""
