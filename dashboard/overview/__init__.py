"""The overview, and the routes of its figures."""
