"""Scores: their routes, the page of their names, and how they show on calls and issues."""
