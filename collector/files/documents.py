"""Split a file into the documents that it holds, without reading it whole."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TextIO

_HEAD = 4096
_CHUNK = 1 << 20
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_HEADING = r"(?:\s*+[^\s\[{][^\n]*+\n)*+"  # a title, a comment or a code fence
_OPENS_MANY_LINES = re.compile(_HEADING + r'\s*(?:\[|\{[^\n]*\n(?:[ \t]*\n)*(?:[ \t]+["\[\]}]|"))')
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\[\]\ufeff]*")
_PROSE = re.compile(r'(?!null|true|false)[^{"\d-][^\n]*')
_RESOURCE_TAG = b"\n"  # field 1, of any length
_skipper = json.JSONDecoder(parse_int=str, strict=False)


class Document(NamedTuple):
    place: str  # "line 3", or "record 3" in a binary file
    content: str | bytes  # JSON, or an OTLP request as protobuf


class Problem(NamedTuple):
    place: str
    cause: str


def documents_in(file: io.BufferedReader, limit: int) -> Iterator[Document | Problem]:
    try:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        head = stream.peek(_HEAD)[:_HEAD]
        marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not marked and _BINARY.search(head[:64]):
            yield from _protobuf_requests(stream, limit)
            return
        encoding = "utf-16" if marked else "utf-8-sig"
        text = io.TextIOWrapper(stream, encoding, "replace" if marked else "surrogateescape")
        many_lines = _OPENS_MANY_LINES.match(head.decode(encoding, "ignore").replace("\r", "\n"))
        yield from (_json_values if many_lines else _json_lines)(text, limit)
        text.detach()  # or it would close the caller's file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        yield Problem("", "the gzip stream is damaged or cut short")


def _too_large(place: str, limit: int) -> Problem:
    return Problem(place, f"larger than {limit >> 20} MiB (TOOLWATCH_MAX_REQUEST_MB)")


def _json_lines(text: TextIO, limit: int) -> Iterator[Document | Problem]:
    for number, line in enumerate(iter(lambda: text.readline(limit), ""), 1):
        if len(line) == limit and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(_CHUNK)
            yield _too_large(f"line {number}", limit)
        elif content := line.strip().lstrip("\ufeff").removesuffix(","):  # files are joined with their BOMs
            yield Document(f"line {number}", content)


def _json_values(text: TextIO, limit: int) -> Iterator[Document | Problem]:
    """The items of an array, or values that follow each other, each of any number of lines."""
    buffer, at, line, ended = "", 0, 1, False
    while True:
        gap = _BETWEEN_DOCUMENTS.match(buffer, at)
        start = gap.end() if gap else at
        line, at = line + buffer.count("\n", at, start), start
        if ended and at == len(buffer):
            return
        if (prose := _PROSE.match(buffer, at)) and (ended or prose.end() < len(buffer)):
            yield Problem(f"line {line}", "not JSON")
            at = prose.end()
            continue
        try:
            end = _skipper.raw_decode(buffer, at)[1]
        except (json.JSONDecodeError, RecursionError) as error:
            if ended or len(buffer) - at > limit:
                yield _unreadable(error, buffer, at, line) if ended else _too_large(f"line {line}", limit)
                return
            more = text.read(max(_CHUNK, len(buffer) - at))
            buffer, at, ended = buffer[at:] + more, 0, not more
            continue
        yield Document(f"line {line}", buffer[at:end])
        line, at = line + buffer.count("\n", at, end), end


def _unreadable(error: json.JSONDecodeError | RecursionError, buffer: str, at: int, line: int) -> Problem:
    if isinstance(error, RecursionError):
        return Problem(f"line {line}", "nested too deeply; nothing after it could be read")
    line += buffer.count("\n", at, error.pos)
    return Problem(f"line {line}", f"not JSON ({error.msg}); nothing after it could be read")


def _protobuf_requests(stream: io.BufferedIOBase, limit: int) -> Iterator[Document | Problem]:
    """A request's resources one by one, or the length-prefixed requests that the Collector's file exporter writes."""
    for number in count(1):
        if not (first := stream.read(1)):
            return
        prefix = b""
        if first == _RESOURCE_TAG:
            while (byte := stream.read(1)) and len(prefix := prefix + byte) < 10 and byte[0] & 0x80:
                pass
            size, prefix = sum((part & 0x7F) << 7 * at for at, part in enumerate(prefix)), first + prefix
        else:
            size = int.from_bytes(first + stream.read(3))
        if size > limit and prefix:
            yield _too_large(f"record {number}", limit)
            return
        if not 0 < size <= limit or len(body := stream.read(size)) < size:
            if prefix and not size:
                continue
            yield Problem(f"record {number}", "neither JSON in UTF-8 nor OTLP protobuf, or cut short")
            return
        yield Document(f"record {number}", prefix + body)
