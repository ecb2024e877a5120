"""Lint problems as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping
from textwrap import fill

from typer import style

from ..core.checks.lint import RULES, SEVERITIES, Severity, Violation
from ..core.phrases import plural, printable

_COLOURS: dict[Severity, str] = {"error": "red", "warning": "yellow", "note": "blue"}
_MOST_NOTES = 30  # past a screenful they bury the errors


def _severity(severity: Severity) -> str:
    return style(f"{severity:<7}", fg=_COLOURS[severity], bold=severity == "error")


def rule_lines(names: set[str]) -> Iterator[str]:
    for rule in sorted((RULES[name] for name in names), key=lambda rule: (SEVERITIES.index(rule.severity), rule.id)):
        yield f"{_severity(rule.severity)}  {style(rule.id, bold=True)}"
        for text in (rule.reason, f"Fix: {rule.fix}"):
            yield fill(text, 110, initial_indent=" " * 9, subsequent_indent=" " * 9)


def problem_lines(by_file: Mapping[str, list[Violation]], tools: int, every_note: bool) -> Iterator[str]:
    counts = Counter(problem.severity for problems in by_file.values() for problem in problems)
    hide_notes = counts["note"] > _MOST_NOTES and not every_note
    shown: set[str] = set()
    for file, problems in by_file.items():
        tool = None
        for problem in problems:
            if hide_notes and problem.severity == "note":
                continue
            if problem.tool != tool:
                yield ("\n" if shown else "") + f"{printable(file)}: {style(printable(problem.tool), bold=True)}"
            tool = problem.tool
            shown.add(problem.rule)
            place = style(f"{printable(problem.parameter)}: ", bold=True) if problem.parameter else ""
            rule = style(f"[{problem.rule}]", dim=True)
            yield f"  {_severity(problem.severity)}  {place}{printable(problem.message)} {rule}"
    if shown:
        yield "\n" + style("Why, and how to fix", bold=True)
        yield from rule_lines(shown)
        yield ""
    found = ", ".join(plural(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    yield f"{plural(tools, 'tool')}: {found or 'no problems'}." + (" --notes lists the notes." if hide_notes else "")
