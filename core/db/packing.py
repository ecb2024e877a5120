"""Structs as compressed bytes."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")


class _Codecs(threading.local):
    """Zstandard contexts are costly to make and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(content: bytes) -> bytes:
    return _codecs.compressor.compress(content)


def decompress(body: bytes) -> bytes:
    return _codecs.decompressor.decompress(body)


def pack(value: object) -> bytes:
    return compress(msgspec.msgpack.encode(value))


def unpack(body: bytes, decoder: msgspec.msgpack.Decoder[T]) -> T:
    return decoder.decode(decompress(body))
