"""Alerts: from the counts to one notification for each incident."""
