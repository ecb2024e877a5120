"""What an amendment is, and what it does to a call. Pure."""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..model import Call, Flag, Rejection, counted_name

# Who said it, and to which question. A call has at most one amendment from each.
AmendmentSource = Literal["judge of call", "judge of retry", "review of call", "review of retry"]


class Amendment(Struct, frozen=True, omit_defaults=True):
    """What one source says of a call. Only the added flags hold content."""

    added: tuple[Flag, ...] = ()
    is_wrong: bool | None = None  # the call, or for a retry its choice of tool
    right_parameters: tuple[str, ...] = ()  # of a wrong call, by their counted names


def unamended(call: Call) -> Call:
    """The call as the rules left it."""
    flags = [replace(flag, rejected=None) for flag in call.flags if flag.basis == "rule"]
    return replace(call, flags=flags, retry_rejected=None)


def is_rejected_by(label: Amendment, flag: Flag) -> bool:
    """Whether reviewers found the call right, or the value that the flag is on."""
    return label.is_wrong is False or counted_name(flag) in label.right_parameters


def _rejection_of(flag: Flag, label: Amendment, set_aside: Collection[str]) -> Rejection | None:
    if is_rejected_by(label, flag):
        return "reviewers"
    if flag.basis == "rule" and flag.kind in set_aside:
        return "set_aside"
    return None


def _retry_rejection(amendments: Mapping[AmendmentSource, Amendment]) -> Rejection | None:
    """Reviewers have the last word."""
    if label := amendments.get("review of retry"):
        return None if label.is_wrong else "reviewers"
    verdict = amendments.get("judge of retry")
    return "judge" if verdict and verdict.is_wrong is False else None


def amended(call: Call, amendments: Mapping[AmendmentSource, Amendment], set_aside: Collection[str]) -> Call:
    """The call with these amendments in place of any that it had. `set_aside` has those kinds of flag of its tool."""
    label = amendments.get("review of call", Amendment())
    flags = unamended(call).flags + [flag for amendment in amendments.values() for flag in amendment.added]
    return replace(
        call,
        flags=[replace(flag, rejected=_rejection_of(flag, label, set_aside)) for flag in flags],
        retry_rejected=_retry_rejection(amendments) if call.replaced_by else None,
    )
