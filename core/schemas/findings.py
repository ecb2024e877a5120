"""Everything that one version's traffic shows, ranked by the calls affected."""

from collections.abc import Sequence

from .answer_findings import flawed_errors, seldom_recovered, slow_calls
from .model import Finding
from .parameter_findings import (
    accepts_forbidden,
    broken_rule,
    confused_tool,
    invented_parameter,
    missing_parameter,
    suspect_values,
)
from .traffic import Traffic
from .value_findings import date_formats, duration_formats, enum_drift, few_values

_CAUSES = (date_formats, duration_formats, enum_drift, few_values)
_SYMPTOMS = (broken_rule, suspect_values)
_OTHERS = (
    *(invented_parameter, missing_parameter, accepts_forbidden, confused_tool),
    *(seldom_recovered, flawed_errors, slow_calls),
)
# The rules, or "" for suspect values, whose breaking each cause accounts for.
_EXPLAINS = {
    "date-formats": ("format", "pattern", "semantic", ""),
    "duration-formats": ("semantic", ""),
    "enum-drift": ("enum",),
    "few-values": ("semantic",),
}


def findings_in(traffic: Traffic) -> list[Finding]:
    causes = [finding for find in _CAUSES for finding in find(traffic)]
    explained = {(cause.parameter, rule) for cause in causes for rule in _EXPLAINS[cause.kind]}
    symptoms = (finding for find in _SYMPTOMS for finding in find(traffic))
    found = [
        *causes,
        *(symptom for symptom in symptoms if (symptom.parameter, symptom.filter.get("rule", "")) not in explained),
        *(finding for find in _OTHERS for finding in find(traffic)),
    ]
    return sorted(found, key=lambda finding: -finding.calls)


def principal(findings: Sequence[Finding]) -> list[Finding]:
    """For lists of many tools: all that is wrong with a tool's errors is one change, named by its sharpest finding."""
    about_errors = [finding for finding in findings if finding.kind.startswith("error-")]
    sharpest = max(
        about_errors, key=lambda one: (one.calls and one.kind != "error-lacks-guidance", one.calls), default=None
    )
    return [finding for finding in findings if finding is sharpest or finding not in about_errors]
