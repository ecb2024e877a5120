"""Cut a history into blocks, in the same places whichever part of the conversation a request repeats."""

from collections.abc import Iterable
from zlib import crc32

import msgspec

from ..core.calls.blocks import Block
from .facts import Line

_USUAL_BLOCK = 2048  # characters, on average. Shorter blocks pack worse, and longer ones leave more in every row.
_SHORTEST_BLOCK = 512  # a block's row and its entries in indexes take some 200 bytes
_LINE_OVERHEAD = 16
_CHECKSUMS = 2**32
# All traffic may share a prompt. Storing it anew each hour bounds the rows that list one block, and so a sweep's work.
_PROMPT_PERIOD = 3600 * 10**9

_lines_decoder = msgspec.msgpack.Decoder(list[Line])


def lines_in(blocks: Iterable[Block]) -> list[Line]:
    lines: list[Line] = []
    for block in blocks:
        lines += block.decoded(_lines_decoder)
    return lines


def _measure(line: Line) -> tuple[int, bool]:
    """A line's size, and whether a block may end with it. That is drawn from the line alone, with odds by its size."""
    text = line.text or ""
    size = len(text) + len(line.call_id) + _LINE_OVERHEAD
    if size >= _USUAL_BLOCK:
        return size, True
    checksum = crc32(f"{line.call_id}{text}".encode(errors="replace"))
    return size, checksum * _USUAL_BLOCK < size * _CHECKSUMS


class Cutter:
    """One for each request. Its traces repeat each other's lines, so each line and each block is worked out once."""

    def __init__(self) -> None:
        self._measures: dict[Line, tuple[int, bool]] = {}
        self._blocks: dict[tuple[int, tuple[Line, ...]], Block] = {}

    def cut(self, lines: list[Line], time_ns: int) -> tuple[list[Block], list[Line]]:
        """The blocks, and the lines after the last of them."""
        blocks: list[Block] = []
        start = held = 0
        for end, line in enumerate(lines, 1):
            if line.role == "system" and len(line.text or "") >= _SHORTEST_BLOCK:  # other conversations have it too
                if held:
                    blocks.append(self._block(lines[start : end - 1]))
                blocks.append(self._block([line], time_ns // _PROMPT_PERIOD))
                start, held = end, 0
                continue
            size, may_end = self._measures.get(line) or self._measures.setdefault(line, _measure(line))
            held += size
            # The second test ends a run of lines that are all the same, none of which may ever be drawn.
            if (may_end and held >= _SHORTEST_BLOCK) or held >= 8 * _USUAL_BLOCK:
                blocks.append(self._block(lines[start:end]))
                start, held = end, 0
        return blocks, lines[start:]

    def _block(self, lines: list[Line], period: int = 0) -> Block:
        key = period, tuple(lines)
        return self._blocks.get(key) or self._blocks.setdefault(key, Block.of(lines, period))
