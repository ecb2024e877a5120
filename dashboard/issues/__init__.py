"""The inbox of issues, one issue, and the teams that own them."""
