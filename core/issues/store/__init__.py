"""The rows of issues, their history, teams and the outbox."""
