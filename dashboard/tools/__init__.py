"""The list of tools, one tool's page, and their routes."""
