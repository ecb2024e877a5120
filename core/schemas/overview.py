"""Lint, traffic and history together: for all tools at a glance, and for one in full."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from threading import Lock

from sqlalchemy import Connection

from ..checks.lint import Problem, Provider, lint_each
from ..filters import Filter
from ..jsontext import Json
from ..model import Definition
from ..store.definitions import load_definitions
from ..store.schemas import versions_by_tool
from .edits import as_json
from .grades import Grade, grade_of
from .history import Step, current_definitions, current_of, steps_of, successions
from .inspection import Inspection, inspect, kept_inspections
from .model import ToolKey, Version

MOST_STEPS = 20
_MOST_TOOLSETS = 256

_linted: dict[tuple[object, ...], list[list[Problem]]] = {}
_linted_lock = Lock()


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
    definition: dict[str, Json] | None
    history: list[Version]  # newest first
    steps: list[Step]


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
        cached = (provider, frozenset(ignore), *(tool.version for tool in tools))
        with _linted_lock:
            if cached not in _linted:
                if len(_linted) >= _MOST_TOOLSETS:
                    _linted.clear()
                _linted[cached] = lint_each(tools, provider, ignore)
            # A span that carries only a tool's name says nothing about what the model saw.
            found |= {
                key: own if definitions[key].parameters is not None else []
                for key, own in zip(keys, _linted[cached], strict=True)
            }
    return found


def _summary(
    key: ToolKey, versions: list[Version], tool: Definition | None, problems: list[Problem], traffic: Inspection | None
) -> Summary:
    version = tool.version if tool and tool.parameters is not None else ""
    stored = sum(one.received_at is not None for one in versions)
    grade = traffic and grade_of(traffic.figures, problems)
    return Summary(*key, version, stored, problems, traffic, bool(current_of(versions).calls), grade)


def _worst_first(summary: Summary) -> tuple[int, int, int, str]:
    affected = max((finding.calls for finding in summary.traffic.findings), default=0) if summary.traffic else 0
    severities = [problem.severity for problem in summary.problems]
    return -affected, -severities.count("error"), -severities.count("warning"), summary.tool


def summaries(
    connection: Connection, service: str | None, provider: Provider | None, ignore: Collection[str]
) -> list[Summary]:
    """Every tool, worst first. Findings are the ones that the job kept."""
    tools = versions_by_tool(connection, Filter(service=service))
    definitions = current_definitions(connection, tools)
    problems = lint_tools(definitions, provider, ignore)
    kept = kept_inspections(connection, service)
    found = (
        _summary(key, versions, definitions.get(key), problems.get(key, []), kept.get((key, current_of(versions).id)))
        for key, versions in tools.items()
    )
    return sorted(found, key=_worst_first)


def services_of(connection: Connection, tool: str) -> list[str]:
    """The services that have a tool of this name, busiest first."""
    tools = versions_by_tool(connection, Filter(tool=tool))
    return [key.service for key in sorted(tools, key=lambda key: -sum(version.calls for version in tools[key]))]


def detail(connection: Connection, key: ToolKey, provider: Provider | None, ignore: Collection[str]) -> Detail | None:
    """One tool, with findings read from its calls now."""
    tools = versions_by_tool(connection, Filter(service=key.service))
    if key not in tools:
        return None
    versions, definitions = tools[key], current_definitions(connection, tools)
    definition = definitions.get(key)
    problems = lint_tools(definitions, provider, ignore).get(key, [])
    summary = _summary(key, versions, definition, problems, inspect(connection, key, current_of(versions), definition))
    return Detail(
        **vars(summary),
        definition=definition and as_json(definition),
        history=versions[::-1],
        steps=steps_of(connection, key, successions(versions)[-MOST_STEPS:]),
    )


def definitions_of(connection: Connection, found: Detail) -> dict[str, Definition]:
    """Each version that the steps compare."""
    return load_definitions(connection, {version for step in found.steps for version in (step.previous, step.version)})
