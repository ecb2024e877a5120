"""Issues as tickets in other trackers: on GitHub, through a signed webhook, or as Markdown to paste."""
