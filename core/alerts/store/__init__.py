"""The alerts' queries."""
