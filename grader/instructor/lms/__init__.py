"""Rosters and gradebooks: the files that come from an LMS or a spreadsheet, and go back."""
