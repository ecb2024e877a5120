"""The example agents. Each has its tools, and scenes that write one conversation at a time."""
