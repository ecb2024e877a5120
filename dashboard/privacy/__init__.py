"""The route of erasure."""
