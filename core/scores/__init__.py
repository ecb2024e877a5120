"""Scores: how conversations ended, as the user's own system reports it."""
