"""Make and send the report of each week that has ended."""

from datetime import timedelta

from ..reports.archive import publish

EVERY = timedelta(minutes=1)

run = publish
