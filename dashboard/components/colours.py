"""One colour has one meaning on every page. Style sheets have them as `var(--invalid)` and so on."""

from ...core.model import Call, Verdict
from ..shell.view import Children
from .elements import element

# They differ in lightness as well as hue, for colour-blind readers, and show on both light and dark.
COLOURS = {
    "ok": "#6fbfae",
    "invalid": "#dc4a26",
    "accepted": "#e288c4",
    "error": "#eeb422",
    "unknown_tool": "#8c6140",
    "unknown": "#a3a9b5",
    "replaced": "#3d9be9",
    "flagged": "#7c56e0",
    "suspect": "#7c56e0",  # a flag on a parameter
    "neutral": "#7d8799",
}

LABELS = {
    "ok": "OK",
    "invalid": "Invalid",
    "accepted": "Invalid but accepted",
    "error": "Other error",
    "unknown_tool": "Unknown tool",
    "unknown": "No answer seen",
    "replaced": "Wrong-tool retry",
    "flagged": "Flagged",
    "suspect": "Suspect value",
}

_VERDICT_MEANINGS = {"match": "ok", "unchecked": "unknown"}


def badge(text: Children, meaning: str = "neutral", title: str | None = None) -> Children:
    return element("span", {"className": "badge", "style": {"--tone": COLOURS[meaning]}, "title": title}, text)


def outcome_badge(call: Call) -> Children:
    meaning = "accepted" if call.accepted else call.outcome
    return badge(LABELS[meaning], meaning)


def verdict_badge(verdict: Verdict) -> Children:
    return badge(verdict.capitalize(), _VERDICT_MEANINGS.get(verdict, "suspect"))
