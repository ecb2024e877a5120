"""Check the alert rules."""

from datetime import timedelta

from ..alerts.watch import check

EVERY = timedelta(seconds=30)

run = check
