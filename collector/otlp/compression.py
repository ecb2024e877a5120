"""Inflate a request's body, up to a limit."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

import zstandard

from .refusals import BadData, TooLarge, Unsupported

_CHUNK = 1024  # zstd can turn this much into 32 MiB, the most by which the limit is overshot
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "deflate": zlib.decompressobj,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}


def too_large(limit: int) -> TooLarge:
    return TooLarge(
        "request too large", f"the limit is {limit >> 20} MiB after decompression (TOOLWATCH_MAX_REQUEST_MB)"
    )


def _inflated_pieces(body: bytes | bytearray, encoding: str, limit: int) -> Iterator[bytes]:
    if encoding not in _DECOMPRESSORS:
        raise Unsupported("unknown compression", "use gzip, deflate, zstd or none")
    stream = _DECOMPRESSORS[encoding]()
    size = at = 0
    while at < len(body):
        if stream.eof:  # streams may be concatenated
            stream = _DECOMPRESSORS[encoding]()
        chunk = bytes(body[at : at + _CHUNK])
        try:
            piece = stream.decompress(chunk)
        except (zlib.error, zstandard.ZstdError):
            raise BadData("broken compression", f"the body is not {encoding}") from None
        at += len(chunk) - len(stream.unused_data)
        size += len(piece)
        if size > limit:
            raise too_large(limit)
        yield piece
    if not stream.eof:
        raise BadData("broken compression", f"the {encoding} stream is cut short")


def _is_plain(body: bytes | bytearray, encoding: str) -> bool:
    return encoding in ("", "identity", "none") or not body


def inflate(body: bytes | bytearray, encoding: str, limit: int) -> bytes | bytearray:
    """Return the body without its compression."""
    if _is_plain(body, encoding):
        return body
    inflated = bytearray()
    for piece in _inflated_pieces(body, encoding, limit):
        inflated += piece
    return inflated


def inflate_if_small(body: bytes | bytearray, encoding: str, small: int, limit: int) -> bytes | bytearray | None:
    """Return the inflated body, or None if it has over `small` bytes. One over `limit` is refused, and never held."""
    if _is_plain(body, encoding):
        return body if len(body) <= small else None
    inflated = bytearray()
    for piece in _inflated_pieces(body, encoding, limit):
        if len(inflated) <= small:
            inflated += piece
    return inflated if len(inflated) <= small else None
