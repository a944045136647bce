"""Answers that can be right without being the student's derivation. They are sent for review.

A reason that is about one exercise starts with its id and a colon.
"""
