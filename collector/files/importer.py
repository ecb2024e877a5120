"""Store what files hold. A bad document costs only itself."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import Engine

from ...core import jsontext
from ...core.settings import Settings
from ..bundles import Bundle
from ..otlp.decoding import Request, Signal, decode, records_of
from ..otlp.json_form import decode_json
from ..otlp.refusals import BadData
from ..receiver import Receiver
from ..rejections import Rejections
from ..scrubbing import name
from .documents import Problem, documents_in
from .transcripts import read_transcript

DEFAULT_SERVICE = "imported"
_BATCH_SIZE = 4 << 20
_OTLP_JSON = re.compile(r'\{\s*"resource_?(?:spans|logs|metrics)"', re.IGNORECASE)


class Importer:
    def __init__(self, engine: Engine, settings: Settings, service: str | None) -> None:
        self.trace_ids: set[str] = set()
        self._settings = settings
        self._service = name(service or DEFAULT_SERVICE)
        self._receiver = Receiver(engine, settings, imported=True, service=service)
        self._unsaved: list[tuple[str, Bundle]] = []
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
        self._flush()
        if empty:
            yield Problem("", "there is nothing in it")

    def _take(self, content: str | bytes) -> list[str]:
        """Read one document, and return why any of its records were rejected."""
        requests: list[tuple[Signal, Request]] = []
        if isinstance(content, bytes):
            requests = [_protobuf_request(content)]
        elif _OTLP_JSON.match(content):
            request = decode_json(content.encode())
            requests = [("traces", request), ("logs", request)]
        else:
            document = jsontext.parse(content)
            self._unsaved.append(read_transcript(document, self._service, self._settings, self._receiver.catalogue))
        receipts = [self._receiver.read(*request) for request in requests]
        self._unsaved += (bundle for receipt in receipts for bundle in receipt.bundles)
        self._unsaved_size += len(content)
        if self._unsaved_size > _BATCH_SIZE:
            self._flush()
        return [_summary(receipt.rejected) for receipt in receipts if receipt.rejected.count]

    def _flush(self) -> None:
        self._receiver.store(self._unsaved)
        self.trace_ids.update(trace_id for trace_id, _ in self._unsaved)
        self._unsaved, self._unsaved_size = [], 0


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
