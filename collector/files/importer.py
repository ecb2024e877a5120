"""Store what files hold. A bad document costs only itself."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import Engine

from ...core import jsontext
from ...core.privacy.masking import Masker
from ...core.settings import Settings
from ..bundles import Bundle
from ..masking_writer import content_id, masked_copy
from ..otlp.decoding import Request, Signal, decode, records_of
from ..otlp.json_form import decode_json
from ..otlp.refusals import BadData
from ..receiver import Receiver
from ..rejections import Rejections
from ..scores import FoundScores
from ..scrubbing import name
from .documents import Problem, documents_in
from .transcripts import read_transcript

DEFAULT_SERVICE = "imported"
_BATCH_SIZE = 4 << 20
_OTLP_JSON = re.compile(r'\{\s*"resource_?(?:spans|logs|metrics)"', re.IGNORECASE)


class Importer:
    def __init__(self, engine: Engine, settings: Settings, service: str | None) -> None:
        self.trace_ids: set[str] = set()
        self._engine = engine
        self._settings = settings
        self._service = name(service or DEFAULT_SERVICE)
        self._receiver = Receiver(engine, settings, imported=True, service=service)
        self._unsaved: list[tuple[str, Bundle]] = []
        self._unsaved_scores = FoundScores()
        self._unsaved_size = 0

    def read(self, file: io.BufferedReader) -> Iterator[Problem | None]:
        """Yields once or more for each document: its problems, or None."""
        empty = True
        for document in documents_in(file, self._settings.max_request_mb << 20):
            empty = False
            if isinstance(document, Problem):
                yield document
                continue
            try:
                causes = self._take(document.content)
            except (BadData, ValueError, RecursionError) as error:
                causes = [_cause(error)]
            yield from [Problem(document.place, cause) for cause in causes] or [None]
            if self._unsaved_size > _BATCH_SIZE:
                yield from (Problem("", cause) for cause in self._flush())
        yield from (Problem("", cause) for cause in self._flush())
        if empty:
            yield Problem("", "there is nothing in it")

    def _take(self, content: str | bytes) -> list[str]:
        """Read one document, and return why any of its records were rejected."""
        if isinstance(content, bytes):
            causes = self._take_request(*_protobuf_request(content))
        elif _OTLP_JSON.match(content):
            request = decode_json(content.encode())
            causes = self._take_request("traces", request) + self._take_request("logs", request)
        else:
            causes = self._take_transcript(jsontext.parse(content))
        self._unsaved_size += len(content)
        return causes

    def _take_request(self, signal: Signal, request: Request) -> list[str]:
        receipt = self._receiver.read(signal, request)
        self._unsaved += receipt.bundles
        return [_summary(receipt.rejected)] if receipt.rejected.count else []

    def _take_transcript(self, document: jsontext.Json) -> list[str]:
        trace_id, bundle = read_transcript(document, self._service, self._settings, self._receiver.catalogue)
        trace_id, bundle = _with_safe_ids(self._receiver.masker, trace_id, bundle)
        self._unsaved.append((trace_id, bundle))
        assert isinstance(document, dict)  # it was read as a transcript
        rejected = Rejections()
        self._unsaved_scores.read_transcript(document.get("scores"), trace_id, bundle.facts[0].labels, rejected)
        return [_summary(rejected)] if rejected.count else []

    def _flush(self) -> list[str]:
        """Store what has been read, and return why any scores were rejected."""
        rejected = Rejections()
        self._receiver.store(self._unsaved)
        self._unsaved_scores.store(self._engine, rejected)
        self.trace_ids.update(trace_id for trace_id, _ in self._unsaved)
        self._unsaved, self._unsaved_scores, self._unsaved_size = [], FoundScores(), 0
        return [_summary(rejected)] if rejected.count else []


def _with_safe_ids(masker: Masker, trace_id: str, bundle: Bundle) -> tuple[str, Bundle]:
    """A transcript's ids are digests of its text. Where that holds a secret, make them from the masked text."""
    [fact] = bundle.facts
    masked = masked_copy(masker, fact).history
    if masked == fact.history:
        return trace_id, bundle
    fact.span = content_id(masked)
    if not fact.labels.conversation:
        return content_id([fact.labels, fact.start, masked]), bundle
    # A conversation is named after the user's first words, so that it stays one trace as it grows.
    first = next((index for index, line in enumerate(masked) if line.role == "user"), None)
    if first is not None and masked[first] != fact.history[first]:
        trace_id = content_id([fact.labels, fact.start, masked[first]])
    return trace_id, bundle


def _protobuf_request(body: bytes) -> tuple[Signal, Request]:
    """Protobuf does not name its type, but a log record read as a span has no span id."""
    with suppress(BadData):
        request = decode("traces", body, is_json=False)
        if any(span.span_id for *_, spans in records_of("traces", request) for span in spans):
            return "traces", request
    return "logs", decode("logs", body, is_json=False)


def _summary(rejected: Rejections) -> str:
    if rejected.count == 1:
        return rejected.first_message
    return f"{rejected.count:,} records were rejected. The first: {rejected.first_message}"


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON ({error.msg}, at column {error.colno})"
    if isinstance(error, UnicodeError):
        return "not UTF-8; save the file as UTF-8"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)
