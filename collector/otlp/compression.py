"""Inflate a request's body, up to a limit."""

import zlib
from collections.abc import Callable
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


def inflate(body: bytes, encoding: str, limit: int) -> bytes:
    if encoding in ("", "identity", "none") or not body:
        return body
    if encoding not in _DECOMPRESSORS:
        raise Unsupported("unknown compression", "use gzip, deflate, zstd or none")
    stream, pieces, size, at = _DECOMPRESSORS[encoding](), list[bytes](), 0, 0
    while at < len(body):
        if stream.eof:  # streams may be concatenated
            stream = _DECOMPRESSORS[encoding]()
        chunk = body[at : at + _CHUNK]
        try:
            pieces.append(stream.decompress(chunk))
        except (zlib.error, zstandard.ZstdError):
            raise BadData("broken compression", f"the body is not {encoding}") from None
        at += len(chunk) - len(stream.unused_data)
        if (size := size + len(pieces[-1])) > limit:
            raise too_large(limit)
    if not stream.eof:
        raise BadData("broken compression", f"the {encoding} stream is cut short")
    return b"".join(pieces)
