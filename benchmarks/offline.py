"""Transcripts through the importer's reader, assembly and the checks, with no database."""

import gzip
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from toolwatch.collector.assembly.calls import finish
from toolwatch.collector.assembly.draft import Draft
from toolwatch.collector.facts import Tools
from toolwatch.collector.files.transcripts import read_transcript
from toolwatch.core import jsontext
from toolwatch.core.checks.analysis import run_checks
from toolwatch.core.definitions import read_definitions
from toolwatch.core.jsontext import Json
from toolwatch.core.model import Definition, Trace
from toolwatch.core.settings import Settings

_RECEIVED_NS = 1_800_000_000 * 10**9  # stands in for the time of a transcript that has none


def json_lines(path: Path) -> Iterator[Json]:
    """The documents of a JSON Lines file, which may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from (jsontext.parse(line) for line in lines if line.strip())


def _keep_inline(service: str, texts: tuple[str, ...], whole: bool) -> Tools:
    return Tools(texts[0], whole)


class _InlineDefinitions:
    """Reads definitions from the text that `_keep_inline` put where a stored toolset's id would be."""

    def of(self, tools: Tools) -> Mapping[str, Definition]:
        return _definitions_in(tools.toolset)

    def registered(self, service: str, tool: str) -> None:
        return None


@cache
def _definitions_in(text: str) -> dict[str, Definition]:
    return {tool.name: tool for tool in read_definitions(text)}


@cache
def _settings() -> Settings:
    return Settings()


def analyse_transcript(transcript: Json) -> Trace:
    """The transcript's conversation, with its calls checked. Nothing is masked, and a check's crash is raised."""
    trace_id, bundle = read_transcript(transcript, "transcripts", _settings(), _keep_inline)
    trace = finish(Draft(trace_id, bundle, _RECEIVED_NS), _InlineDefinitions())
    for _, crash in run_checks([trace], _settings().date_order_of):
        raise crash
    return trace
