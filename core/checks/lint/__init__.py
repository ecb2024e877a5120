"""Static checks of tool definitions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import get_args

from ...errors import UserError
from ...model import Definition
from . import parameters, providers, structure, tools
from .rule import RULES, Severity
from .subject import LintedTool, Provider, Toolset

__all__ = ["RULES", "SEVERITIES", "Provider", "Severity", "Violation", "check_rule_names", "lint", "lint_each"]
__all__ += ["parameters", "providers", "structure", "tools"]  # importing them registers their rules

SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Violation:
    tool: str
    parameter: str  # "" for the whole tool
    rule: str
    severity: Severity
    message: str
    reason: str
    fix: str


def check_rule_names(names: Collection[str]) -> None:
    for name in names:
        if name not in RULES:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, RULES, n=1))
            raise UserError(f"there is no lint rule {name!r}.{hint} `toolwatch lint --rules` lists them.")


def lint_each(
    definitions: Sequence[Definition], provider: Provider | None = None, ignore: Collection[str] = ()
) -> list[list[Violation]]:
    """The problems of each of some tools that are offered together, worst first."""
    toolset = Toolset(definitions, provider)
    rules = sorted(
        (rule for rule in RULES.values() if rule.id not in ignore), key=lambda rule: SEVERITIES.index(rule.severity)
    )
    return [
        [
            Violation(tool.definition.name, parameter, rule.id, rule.severity, message, rule.reason, rule.fix)
            for rule in rules
            for parameter, message in dict.fromkeys(rule.check(tool))
        ]
        for tool in (LintedTool(definition, toolset) for definition in definitions)
    ]


def lint(
    definitions: Sequence[Definition], provider: Provider | None = None, ignore: Collection[str] = ()
) -> list[Violation]:
    return [problem for problems in lint_each(definitions, provider, ignore) for problem in problems]
