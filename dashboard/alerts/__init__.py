"""The page and the routes of alerts."""
