"""Tell any tracker of a filed issue and its later states, signed as https://www.standardwebhooks.com describes."""

import base64
import hmac
import time

import httpx
import msgspec

from ...settings import Settings
from ..model import Issue
from .markdown import ticket_text, ticket_title
from .model import TIMEOUT_SECONDS, Ticket, TrackerError

_PAUSE_SECONDS = 60  # after no answer, so that each ticket does not wait for its own


def _signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}


def _post(settings: Settings, issue: Issue, event: str, message_id: str) -> None:
    assert settings.issue_webhook_url and settings.issue_webhook_secret
    about_issue = {
        "id": issue.id,
        **issue.key._asdict(),
        "state": issue.state,
        "owner": issue.owner,
        "calls": issue.counts.calls,
        "tool_calls": issue.counts.tool_calls,
        "title": ticket_title(issue),
        "markdown": ticket_text(issue, settings),
        "link": settings.url + issue.path,
    }
    body = msgspec.json.encode({"type": f"issue.{event}", "timestamp": issue.changed_at, "data": about_issue})
    headers = {"content-type": "application/json", **_signed_headers(settings.issue_webhook_secret, message_id, body)}
    try:
        answer = httpx.post(settings.issue_webhook_url, content=body, headers=headers, timeout=TIMEOUT_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL):
        raise TrackerError("The webhook did not answer.", pause_seconds=_PAUSE_SECONDS) from None
    if not answer.is_success:
        raise TrackerError(f"The webhook answered {answer.status_code}.")


def send_news(settings: Settings, ticket: Ticket, issue: Issue) -> None:
    """Send what is due, and change `ticket` to match. A message that is tried again keeps its id."""
    if ticket.state == "waiting":
        _post(settings, issue, "filed", ticket.marker)
        ticket.state = "open"
    elif issue.changed_at > ticket.reported_at:
        event = "reopened" if issue.state == "open" else issue.state
        _post(settings, issue, event, f"{ticket.marker}-{issue.changed_at:%Y%m%d%H%M%S%f}")
        ticket.reported_at = issue.changed_at
    ticket.due_at = None
