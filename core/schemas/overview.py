"""Lint, traffic and history together: for all tools at a glance, and for one in full."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sqlalchemy import Connection

from ..calls.definitions import ALL_SERVICES, load_definitions
from ..checks.lint import Problem, Provider, lint_each
from ..figures.rollbacks import Rollback, rollbacks_of
from ..filters import Filter
from ..jsontext import Json
from ..model import Definition
from .edits import as_json, diff_of
from .grades import Grade, grade_of
from .history import Step, current_definitions, current_of, steps_of, successions, versions_of
from .inspection import Inspection, inspect, kept_inspections
from .model import ToolKey, Version

MOST_STEPS = 20


@dataclass(frozen=True)
class _Toolset:
    """Equal to another with the same versions, so that its lint can be remembered."""

    versions: tuple[str, ...]
    tools: list[Definition] = field(compare=False)


@dataclass(frozen=True)
class Summary:
    service: str
    tool: str
    version: str  # the current one; "" where no schema is known
    versions: int
    problems: list[Problem]
    traffic: Inspection | None  # None until it has been called, and inspected
    called: bool
    grade: Grade | None


@dataclass(frozen=True)
class Detail(Summary):
    services: list[str]  # all that have a tool of this name, busiest first
    definition: dict[str, Json] | None
    history: list[Version]  # newest first
    steps: list[Step]
    diffs: dict[str, str]  # for each step, by its version
    rollbacks: list[Rollback]  # newest first


@lru_cache(maxsize=256)
def _linted(toolset: _Toolset, provider: Provider | None, ignore: frozenset[str]) -> list[list[Problem]]:
    found = lint_each(toolset.tools, provider, ignore)
    # A span that carries only a tool's name says nothing about what the model saw.
    return [[] if tool.parameters is None else own for tool, own in zip(toolset.tools, found, strict=True)]


def lint_tools(
    definitions: Mapping[ToolKey, Definition], provider: Provider | None, ignore: Collection[str]
) -> dict[ToolKey, list[Problem]]:
    """The tools of one service count as offered together."""
    by_service: dict[str, list[ToolKey]] = defaultdict(list)
    for key in definitions:
        by_service[key.service].append(key)
    found = {}
    for keys in by_service.values():
        tools = [definitions[key] for key in keys]
        toolset = _Toolset(tuple(tool.version for tool in tools), tools)
        found.update(zip(keys, _linted(toolset, provider, frozenset(ignore)), strict=True))
    return found


def _summaries(
    tools: Mapping[ToolKey, list[Version]],
    definitions: Mapping[ToolKey, Definition],
    traffic: Mapping[tuple[ToolKey, str], Inspection | None],
    provider: Provider | None,
    ignore: Collection[str],
) -> Iterator[Summary]:
    """A grade is the same whichever provider is asked about."""
    shown, graded = (lint_tools(definitions, one, ignore) for one in (provider, None))
    for key, versions in tools.items():
        tool, current = definitions.get(key), current_of(versions)
        inspection = traffic.get((key, current.id))
        yield Summary(
            *key,
            version=tool.version if tool and tool.parameters is not None else "",
            versions=sum(one.received_at is not None for one in versions),
            problems=shown.get(key, []),
            traffic=inspection,
            called=bool(current.calls),
            grade=inspection and grade_of(inspection.figures, graded.get(key, [])),
        )


def _worst_first(summary: Summary) -> tuple[int, int, int, str]:
    affected = max((finding.calls for finding in summary.traffic.findings), default=0) if summary.traffic else 0
    severities = [problem.severity for problem in summary.problems]
    return -affected, -severities.count("error"), -severities.count("warning"), summary.tool


def summaries(
    connection: Connection, service: str | None, provider: Provider | None, ignore: Collection[str]
) -> list[Summary]:
    """Every tool, worst first. Findings are the ones that the job kept."""
    tools = versions_of(connection, Filter(service=service))
    definitions, kept = current_definitions(connection, tools), kept_inspections(connection, service)
    return sorted(_summaries(tools, definitions, kept, provider, ignore), key=_worst_first)


def detail(
    connection: Connection, tool: str, service: str | None, provider: Provider | None, ignore: Collection[str]
) -> Detail | None:
    """One tool, with findings read from its calls now. Without a service, in the one that calls it most."""
    namesakes = versions_of(connection, Filter(tool=tool))
    services = [key.service for key in sorted(namesakes, key=lambda key: -sum(one.calls for one in namesakes[key]))]
    if services and (service is None or services == [ALL_SERVICES]):
        service = services[0]
    if service is None or service not in services:
        return None
    key, tools = ToolKey(service, tool), versions_of(connection, Filter(service=service))
    versions = tools[key] = namesakes[key]
    definitions = current_definitions(connection, tools)
    definition, current = definitions.get(key), current_of(versions)
    traffic = {(key, current.id): inspect(connection, key, current, definition)}
    summary = next(_summaries({key: versions}, definitions, traffic, provider, ignore))
    steps = steps_of(connection, key, successions(versions)[-MOST_STEPS:])
    compared = load_definitions(connection, {version for step in steps for version in (step.previous, step.version)})
    rollbacks = rollbacks_of(connection, Filter(service=service, tool=tool), "version") if steps else []
    return Detail(
        **vars(summary),
        services=services,
        definition=definition and as_json(definition),
        history=versions[::-1],
        steps=steps,
        diffs={step.version: diff_of(compared[step.previous], compared[step.version]) for step in steps},
        rollbacks=rollbacks[::-1][:MOST_STEPS],
    )


def for_viewers(found: Detail) -> Detail:
    """Without examples, and without the fixes that hold values."""
    if found.traffic is None:
        return found
    findings = [
        replace(one, examples=[], fix=None if one.fix and one.fix.from_values else one.fix)
        for one in found.traffic.findings
    ]
    return replace(found, traffic=replace(found.traffic, findings=findings))
