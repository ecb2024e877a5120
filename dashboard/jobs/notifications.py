"""Send what the alerts have queued. It runs apart from them, so that a channel that hangs delays no check."""

from datetime import timedelta

from ..alerts.delivery import deliver

EVERY = timedelta(seconds=10)

run = deliver
