"""Checks of what a call did, given the records and the calls before it. Each module with a `CHECK` is run."""
