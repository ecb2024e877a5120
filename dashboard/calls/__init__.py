"""The list of calls, the drawer, and their routes."""
