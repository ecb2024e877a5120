"""Flags, with those that the judge raised marked as its own."""

from collections.abc import Sequence

from ...core.figures.flags import flag_kind
from ...core.model import Flag
from ..components import badge
from ..components.flags import flag_badge
from ..shell.view import Children


def marked_badges(flags: Sequence[Flag]) -> list[Children]:
    """One badge for each kind and basis, in the flags' order."""
    by_kind = {(flag.kind, flag.basis): flag for flag in flags}
    return [_judge_badge(flag) if flag.basis == "judge" else flag_badge(flag) for flag in by_kind.values()]


def _judge_badge(flag: Flag) -> Children:
    kind = flag_kind(flag.kind)
    return badge(f"Judge: {kind.title}", "flagged", title=f"Raised by the model judge. {kind.meaning}")
