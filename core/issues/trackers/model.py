"""An issue's ticket in a tracker, and the ways in which a tracker can fail."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ...settings import Settings

Tracker = Literal["github", "webhook"]
TicketState = Literal["waiting", "open", "closed", "deleted"]  # "waiting" to be filed

TIMEOUT_SECONDS = 10


@dataclass
class Ticket:
    issue_id: int
    tracker: Tracker
    marker: str  # random; the tracker's copy carries it, so that a repeat can be recognised
    state: TicketState
    reported_at: datetime  # the tracker needs no news of the issue's changes up to this time
    due_at: datetime | None  # of the next attempt or look
    failures: int = 0  # in a row
    error: str | None = None
    paused_until: datetime | None = None  # no request goes to this tracker before then, for any ticket
    # The rest is GitHub's.
    repository: str | None = None
    attempted_at: datetime | None = None  # of a request to file it that may have succeeded
    number: int | None = None
    url: str | None = None
    etag: str | None = None


class TrackerError(Exception):
    """A request failed, and may still have taken effect. The text holds no secret."""

    def __init__(self, reason: str, *, pause_seconds: float = 0) -> None:
        super().__init__(reason)
        self.pause_seconds = pause_seconds  # for which every other request would fail too


class RequestRefused(TrackerError):
    """The tracker answered that it did nothing."""


def configured_trackers(settings: Settings) -> list[Tracker]:
    destinations: dict[Tracker, str | None] = {
        "github": settings.github_repository,
        "webhook": settings.issue_webhook_url,
    }
    return [tracker for tracker, destination in destinations.items() if destination]
