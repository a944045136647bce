"""Rosters and gradebooks: the files that come from an LMS or a spreadsheet, and go back."""

CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = "canvas", "moodle", "blackboard", "brightspace"
