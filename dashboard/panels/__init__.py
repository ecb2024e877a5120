"""The panels of the overview, tool, calls and retries pages, and the drawer."""
