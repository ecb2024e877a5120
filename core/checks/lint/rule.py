"""What a rule is. One is added by decorating one function, whose name becomes its id."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .subject import LintedTool

Severity = Literal["error", "warning", "note"]
Hits = Iterable[tuple[str, str]]  # a parameter's path, or "" for the whole tool, and what is wrong with it
Check = Callable[[LintedTool], Hits]


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    reason: str
    fix: str
    check: Check


RULES: dict[str, Rule] = {}


def rule(severity: Severity, *, reason: str, fix: str) -> Callable[[Check], Check]:
    """Register the decorated function as a rule. Keep `error` for what will break or silently mislead."""

    def register(check: Check) -> Check:
        name = check.__name__.replace("_", "-")
        RULES[name] = Rule(name, severity, reason, fix, check)
        return check

    return register
