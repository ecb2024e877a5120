"""The Setup page, and the routes that say what has arrived."""
