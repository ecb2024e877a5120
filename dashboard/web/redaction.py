"""What a viewer sees of a call: what would outlast retention, without the user's id."""

from msgspec.structs import replace

from ...core.filters import Filter
from ...core.model import Call
from ...core.privacy.content import without_content
from .context import current


def visible(call: Call) -> Call:
    """The call as the current person may see it."""
    if current().sees_content:
        return call
    return replace(without_content(call), user_id=None)


def check_filter(where: Filter) -> Filter:
    """Refuse a viewer the filters that would reveal content by what they find."""
    if where.text is not None or where.user is not None:
        current().require("reviewer")
    return where
