"""The page of wrong-tool retries."""
