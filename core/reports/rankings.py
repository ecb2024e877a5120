"""The report's lists. Rates are ranked by the low end of their interval, so that a handful of calls cannot lead."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..checks.lint import Problem
from ..model import UNDECLARED, UNKNOWN_TOOL
from ..phrases import code
from ..schemas.effects import FEWEST_COMPARED_CALLS, compare
from ..schemas.findings import principal
from ..schemas.grades import REJECTED_COST, SILENT_COST, grade_of
from ..schemas.model import Counts, Finding, ToolKey
from ..schemas.traffic import is_often
from ..statistics import wilson
from .model import ConfusedPair, GradedTool, Recommendation, Trend, WeakParameter

RECOMMENDATIONS = 5
LONGEST_LIST = 10
_MOST_FOR_ONE_TOOL = 2
_WEIGHTS = {"accepts-forbidden": SILENT_COST, "suspect-values": SILENT_COST, "slow-calls": REJECTED_COST}

ByTool = Mapping[ToolKey, Counts]
Problems = Mapping[ToolKey, list[Problem]]


def _cost(finding: Finding, counts: Counts) -> float:
    """The calls affected, weighed as the grade weighs them."""
    if finding.kind in _WEIGHTS:
        return _WEIGHTS[finding.kind] * finding.calls
    cost = float(finding.calls)
    if not finding.kind.startswith("error-"):
        narrowed = finding.filter.get("parameter"), finding.filter.get("rule")
        faults = (own for (path, rule), own in counts.faults.items() if narrowed in ((path, rule), (path, None)))
        cost -= (1 - REJECTED_COST) * min(finding.calls, sum(fault["fixed"] for fault in faults))
    return cost + SILENT_COST * counts.suspects[finding.parameter] * finding.kind.endswith("-formats")


def _candidates(
    key: ToolKey, findings: list[Finding], problems: list[Problem], counts: Counts
) -> Iterable[tuple[int, float, Recommendation]]:
    """Each with its tier (harmful findings, lint errors, harmless findings, lint warnings) and its weight in it."""
    for one in principal(findings):
        entry = Recommendation(*key, one.parameter, one.kind, one.calls, one.estimated, one.summary, one.advice)
        yield (0, _cost(one, counts), entry) if one.calls else (2, counts.totals["calls"], entry)
    for problem in problems:
        if problem.severity != "note":
            # The problem's own message can quote a default or an example.
            summary = f"{code(problem.parameter) if problem.parameter else 'It'} fails the lint rule `{problem.rule}`."
            entry = Recommendation(*key, problem.parameter, problem.rule, 0, False, summary, problem.fix)
            yield 1 if problem.severity == "error" else 3, counts.totals["calls"], entry


def recommendations(
    findings: Mapping[ToolKey, list[Finding]], problems: Problems, week: ByTool
) -> list[Recommendation]:
    """One for each parameter, and a tool's third only after every other tool's first two."""
    ranked = []
    for key, found in findings.items():
        own: dict[str, tuple[int, float, Recommendation]] = {}
        for tier, weight, entry in sorted(
            _candidates(key, found, problems.get(key, []), week[key]), key=lambda item: (item[0], -item[1])
        ):
            about = entry.kind if entry.kind.startswith("error-") else entry.parameter or entry.kind
            own.setdefault(about, (tier, weight, entry))
        ranked += [
            (tier, at >= _MOST_FOR_ONE_TOOL, -weight, entry) for at, (tier, weight, entry) in enumerate(own.values())
        ]
    best = [entry for *_, entry in sorted(ranked, key=lambda item: item[:3])[:RECOMMENDATIONS]]
    return sorted(best, key=lambda entry: -entry.calls)


def graded_tools(week: ByTool, before: ByTool, problems: Problems, problems_before: Problems) -> list[GradedTool]:
    tools = []
    for key, counts in week.items():
        own, figures = problems.get(key, []), counts.figures
        severities = Counter(problem.severity for problem in own)
        previous = grade_of(before[key].figures, problems_before.get(key, [])) if key in before else None
        tools.append(
            GradedTool(*key, grade_of(figures, own), previous, figures, severities["error"], severities["warning"])
        )
    return sorted(tools, key=lambda tool: (tool.grade.score if tool.grade else 101, -tool.figures.calls))


def weak_parameters(week: ByTool) -> list[WeakParameter]:
    found = []
    for key, counts in week.items():
        rules: dict[str, Counter[str]] = {path: Counter() for path in counts.suspects}
        for (path, rule), measures in counts.faults.items():
            rules.setdefault(path, Counter())[rule] = measures["calls"]
        for path, broken in rules.items():
            calls, names = counts.totals["calls"], [rule for rule, _ in broken.most_common(3)]
            found.append(WeakParameter(*key, path, names, min(calls, broken.total()), counts.suspects[path], calls))
    return sorted(found, key=lambda one: -wilson(one.invalid + one.suspect, one.calls).low)[:LONGEST_LIST]


def _problems(counts: Counts) -> Counter[str]:
    def name(path: str) -> str:
        return "An undeclared parameter" if path == UNDECLARED else code(path) if path else "The call"

    return Counter(
        {f"{name(path)} breaks {code(rule)}": measures["calls"] for (path, rule), measures in counts.faults.items()}
        | {f"{name(path)} holds suspect values": calls for path, calls in counts.suspects.items()}
        | {f"It is mistaken for {code(other)}": calls for other, calls in counts.replacements.items()}
    )


def _appeared(week: ByTool, other: ByTool, *, needs_both: bool) -> Iterable[Trend]:
    """Problems that are frequent in one week, and clearly less than a quarter as frequent in the other."""
    for key, counts in week.items():
        other_counts = other.get(key, Counts())
        calls, other_calls, others = counts.totals["calls"], other_counts.totals["calls"], _problems(other_counts)
        for problem, hits in _problems(counts).items():
            rates = compare(others[problem], other_calls, hits, calls)
            is_unused = not needs_both and other_calls < FEWEST_COMPARED_CALLS and not others[problem]
            if is_often(hits, calls) and (is_unused or (rates.verdict == "worse" and rates.before < rates.after / 4)):
                yield Trend(*key, problem, hits, calls, others[problem], other_calls)


def new_problems(week: ByTool, before: ByTool) -> list[Trend]:
    found = _appeared(week, before, needs_both=False) if before else ()
    return sorted(found, key=lambda trend: -trend.now)[:LONGEST_LIST]


def fixed_problems(week: ByTool, before: ByTool) -> list[Trend]:
    """A tool that was not called has not been fixed."""
    found = (
        Trend(one.service, one.tool, one.problem, one.before, one.before_calls, one.now, one.now_calls)
        for one in _appeared(before, week, needs_both=True)
    )
    return sorted(found, key=lambda trend: -trend.before)[:LONGEST_LIST]


def confused_pairs(week: ByTool, before: ByTool) -> list[ConfusedPair]:
    found = (
        ConfusedPair(*key, other, retries, counts.totals["calls"], before.get(key, Counts()).replacements[other])
        for key, counts in week.items()
        for other, retries in counts.replacements.items()
        if other != UNKNOWN_TOOL
    )
    return sorted(found, key=lambda pair: -pair.retries)[:LONGEST_LIST]
