"""What the labels of one queue add up to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from .agreement import Agreement
from .estimator import Estimate, estimate, precision, recall
from .model import NO_PARAMETER, Case, Stratum, Vote, deciding
from .weights import Weighted


@dataclass(frozen=True)
class ParameterResult:
    parameter: str
    wrong: Estimate  # among the calls that have this parameter


@dataclass(frozen=True)
class ToolResult:
    tool: str
    wrong: Estimate
    parameters: list[ParameterResult]


@dataclass(frozen=True)
class Results:
    wrong: Estimate
    precision: Estimate  # of the rules: the flagged calls that are wrong
    recall: Estimate  # the wrong calls that were flagged
    tools: list[ToolResult]  # the surest to be bad first
    agreement: Agreement
    calls: int  # in the period, sampled or not
    uncounted: int  # labelled items left out: hand-picked, or in a sample that has barely begun


def _blames(parameter: str, case: Case, vote: Vote) -> bool:
    blamed = [case.parameters[row] for row in vote.rows] or [NO_PARAMETER]
    return vote.judgement == "wrong" and parameter in blamed


def _worst_first(name: str, wrong: Estimate) -> tuple[bool, float, int, int, str]:
    return wrong.rate is None, -wrong.rate.low if wrong.rate else 0, -wrong.wrong, -wrong.labels, name


def _parameters(items: Sequence[Weighted], share_flagged: float) -> list[ParameterResult]:
    having: dict[str, Sequence[Weighted]] = {}
    for name in {name for item in items if item.labelled for name in item.case.parameters}:
        having[name] = [item for item in items if name in item.case.parameters]
    votes = ((item.case, vote) for item in items if item.labelled for vote in deciding(item.case.votes))
    if having and any(_blames(NO_PARAMETER, case, vote) for case, vote in votes):
        having[NO_PARAMETER] = items
    found = [
        ParameterResult(name, estimate(own, share_flagged, partial(_blames, name))) for name, own in having.items()
    ]
    return sorted(found, key=lambda result: _worst_first(result.parameter, result.wrong))


def flagged_share(counts: Mapping[Stratum, int]) -> float:
    """The share of the traffic that is flagged."""
    flagged = sum(count for stratum, count in counts.items() if stratum.flagged)
    return flagged / max(1, sum(counts.values()))


def summarise(items: Sequence[Weighted], counts: Mapping[Stratum, int], agreed: Agreement, labelled: int) -> Results:
    """`counts` is the traffic in each stratum, and `labelled` the number of items with a label, sampled or not."""
    by_tool: dict[str, list[Weighted]] = defaultdict(list)
    for item in items:
        by_tool[item.case.tool].append(item)
    tools = []
    for tool, own in by_tool.items():
        if any(item.labelled for item in own):
            unflagged, flagged = (counts.get(Stratum(tool, flag), 0) for flag in (False, True))
            share = flagged / max(1, unflagged + flagged)
            tools.append(ToolResult(tool, estimate(own, share), _parameters(own, share)))
    share = flagged_share(counts)
    return Results(
        wrong=estimate(items, share),
        precision=precision(items),
        recall=recall(items, share),
        tools=sorted(tools, key=lambda result: _worst_first(result.tool, result.wrong)),
        agreement=agreed,
        calls=sum(counts.values()),
        uncounted=labelled - sum(bool(item.labelled) for item in items),
    )
