"""Sheets for a supervised viva, set from each student's own code, and the keys to them."""
