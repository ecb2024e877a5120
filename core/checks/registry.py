"""The checks that raise flags, and the kinds of flag that there are."""

from functools import cache

from ..discovery import modules_of
from ..errors import UserError
from . import actions
from .check import Check, FlagKind
from .value_flags import VALUE_KINDS

AGAINST_POLICY = FlagKind(
    "against_policy",
    "model",
    "Against policy",
    "The system prompt forbids this call. Only the judge finds these.",
    "Have the tool refuse what the policy forbids, and state the rule in its description.",
)


@cache
def all_checks() -> tuple[Check, ...]:
    """The `CHECK` of each module in `actions` that has one."""
    return tuple(module.CHECK for module in modules_of(actions) if hasattr(module, "CHECK"))


@cache
def flag_kinds() -> dict[str, FlagKind]:
    """Every kind of flag, by its name."""
    kinds = [*VALUE_KINDS, *(kind for check in all_checks() for kind in check.kinds), AGAINST_POLICY]
    return {kind.name: kind for kind in kinds}


def kind_named(name: str) -> FlagKind:
    """The kind of that name, or a `UserError` that lists them."""
    if name not in flag_kinds():
        raise UserError(f"flag should be one of: {', '.join(sorted(flag_kinds()))}")
    return flag_kinds()[name]
