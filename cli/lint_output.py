"""Write what lint found as text for a terminal, or as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from textwrap import fill

from typer import style

from ..core import jsontext
from ..core.checks.lint import RULES, SEVERITIES, Severity, Violation
from ..core.phrases import plural, printable

_COLOURS: dict[Severity, str] = {"error": "red", "warning": "yellow", "note": "blue"}
_MOST_NOTES = 30  # past a screenful they bury the errors
_LINE_WIDTH = 110
_INDENT = " " * len("warning  ")


def _severity(severity: Severity) -> str:
    return style(f"{severity:<7}", fg=_COLOURS[severity], bold=severity == "error")


def rule_lines(names: set[str]) -> Iterator[str]:
    """Yield the reason and the fix of each named rule, worst first."""
    rules = [RULES[name] for name in names]
    for rule in sorted(rules, key=lambda rule: (SEVERITIES.index(rule.severity), rule.id)):
        yield f"{_severity(rule.severity)}  {style(rule.id, bold=True)}"
        for text in (rule.reason, f"Fix: {rule.fix}"):
            yield fill(text, _LINE_WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)


def report_lines(by_file: Mapping[str, list[Violation]], tools: int, every_note: bool) -> Iterator[str]:
    """Yield the violations under their tools, then the rules that they break, then the totals."""
    counts = Counter(violation.severity for violations in by_file.values() for violation in violations)
    hide_notes = counts["note"] > _MOST_NOTES and not every_note
    shown_rules: set[str] = set()
    for file, violations in by_file.items():
        shown = [violation for violation in violations if not (hide_notes and violation.severity == "note")]
        for tool, of_tool in groupby(shown, key=lambda violation: violation.tool):
            yield f"{printable(file)}: {style(printable(tool), bold=True)}"
            yield from map(_violation_line, of_tool)
            yield ""
        shown_rules.update(violation.rule for violation in shown)
    if shown_rules:
        yield style("Why, and how to fix", bold=True)
        yield from rule_lines(shown_rules)
        yield ""
    totals = ", ".join(plural(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    hint = " --notes lists the notes." if hide_notes else ""
    yield f"{plural(tools, 'tool')}: {totals or 'no problems'}.{hint}"


def _violation_line(violation: Violation) -> str:
    place = style(f"{printable(violation.parameter)}: ", bold=True) if violation.parameter else ""
    rule = style(f"[{violation.rule}]", dim=True)
    return f"  {_severity(violation.severity)}  {place}{printable(violation.message)} {rule}"


def report_json(by_file: Mapping[str, list[Violation]], tools: int, unreadable: list[str]) -> str:
    """Write the totals, the violations and the files that could not be read as one JSON object."""
    rows = [
        {"file": jsontext.storable(file), **vars(violation)}
        for file, violations in by_file.items()
        for violation in violations
    ]
    counts = Counter(row["severity"] for row in rows)
    totals = {f"{severity}s": counts[severity] for severity in SEVERITIES}
    messages = [jsontext.storable(message) for message in unreadable]
    return jsontext.dump({"tools": tools, **totals, "problems": rows, "unreadable": messages})
