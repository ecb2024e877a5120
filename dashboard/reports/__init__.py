"""The page and the routes of the weekly reports."""
