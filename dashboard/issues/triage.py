"""What a reviewer can do to an issue, and what has been done."""

from dash import html

from ...core.issues import service
from ...core.issues.inputs import LONGEST_COMMENT, LONGEST_NAME
from ...core.issues.model import ACTIVE_STATES, Event, Issue
from ..components import card, element, moment, shown
from ..shell.view import Children
from ..web.context import current
from .forms import api_form, choice_field, send_form, submit, text_field

_MUTINGS = {"": "Until it gets worse", "4": "For 4 hours", "24": "For a day", "168": "For a week", "720": "For 30 days"}


def _state_forms(issue: Issue) -> list[Children]:
    request = f"PATCH {issue.path}"
    resolve = api_form(
        request,
        "Resolved. It regresses if later calls show that it is back.",
        text_field("release", "From release (optional)", maxLength=LONGEST_NAME),
        submit("Resolve", primary=True),
        fixed={"state": "resolved"},
        key="resolve",
    )
    how_long = choice_field("hours", "How long", _MUTINGS)
    mute = api_form(request, "Muted.", how_long, submit("Mute"), fixed={"state": "muted"}, key="mute")
    dismiss_button = submit("Dismiss as not a problem")
    dismiss = api_form(request, "Dismissed.", dismiss_button, fixed={"state": "dismissed"}, key="dismiss")
    reopen = api_form(request, "Reopened.", submit("Reopen"), fixed={"state": "open"}, key="reopen")
    if issue.state in ACTIVE_STATES:
        return [resolve, mute, dismiss]
    return [resolve, reopen] if issue.state == "muted" else [reopen]


def triage_card(issue: Issue) -> Children:
    actor = current()
    if not actor.has("reviewer"):
        return None
    known = dict.fromkeys([*(team.name for team in service.list_teams(actor)), actor.user])
    assign = api_form(
        f"PATCH {issue.path}",
        "The owner is saved.",
        text_field("owner", "Team or person", issue.owner or "", list="issue-owners", maxLength=LONGEST_NAME),
        element("datalist", {"id": "issue-owners"}, [element("option", {"value": owner}) for owner in known]),
        submit("Assign"),
        key=f"owner {issue.owner}",
    )
    forms = [assign, *_state_forms(issue), send_form(f"{issue.path}/send", issue.owner)]
    return card("Triage", html.Div(forms, className="issue-triage"))


def _event_words(event: Event) -> str:
    """What follows the name of whoever acted."""
    match event.action:
        case "assigned":
            return f"assigned it to {event.text}" if event.text else "left it without an owner"
        case "commented":
            return "commented"
        case "sent":
            return f"sent it to {event.text or 'the notification channels'}"
        case "noted":
            return f"noted that {event.text}"
        case "regressed":
            return f"found that it had regressed, {event.text}"
        case _:
            return f"{event.action} it {event.text}".strip()


def _event(event: Event) -> Children:
    who = html.B(html.Bdi(shown(event.user or "Toolwatch", 60)))
    line = html.Div([html.Span([who, " ", shown(_event_words(event))]), html.Small(moment(event.time))])
    has_comment = event.action == "commented" and event.text
    return html.Li([line, html.P(shown(event.text), className="comment", dir="auto") if has_comment else None])


def history_card(issue: Issue, history: list[Event]) -> Children:
    form = None
    if current().has("reviewer"):
        about = "Enter saves the comment. Shift and Enter begin a new line."
        box = {"name": "text", "aria-label": "Comment", "placeholder": about, "maxLength": LONGEST_COMMENT, "rows": 2}
        fields = element("textarea", box | {"required": True}), submit("Comment")
        form = api_form(f"POST {issue.path}/comments", "The comment is saved.", *fields, key="comment")
    return card("History", html.Ol([_event(event) for event in history], className="issue-history"), form)
