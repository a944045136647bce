"""Judging results: numerical truth, diagnoses and verdicts. Nothing here knows a syllabus."""
