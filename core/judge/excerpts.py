"""Fit a conversation into a size limit, keeping what bears on one call."""

from collections.abc import Collection, Sequence
from html import escape

from ..model import Message

_GAP = " [... left out ...] "
_MOST_MENTIONS = 8  # passages kept from the middle of one long text
_LATEST_MESSAGES = 6  # enough for a proposal, the user's answer and a lookup or two
_FEWEST_WHOLE_MESSAGES = 8  # no message takes more than this share of the room, unless room is left over
_SHORTEST_EXCERPT = 200
_LEFT_OUT_LINE = len('<left_out messages="000000"/>\n')


def as_data(text: str) -> str:
    """The text with no character that could open or close a frame."""
    return escape(text, quote=False)


def excerpt(text: str, limit: int, values: Collection[str] = ()) -> str:
    """At most `limit` characters of a text: its start, its end, and the passages that mention the values."""
    if len(text) <= limit:
        return text
    mentions = sorted({at for value in values if (at := text.find(value)) >= 0})
    mentions = mentions[: min(_MOST_MENTIONS, limit // _SHORTEST_EXCERPT)]
    width = max(1, limit // (len(mentions) + 2) - len(_GAP))
    starts = sorted({0, len(text) - width, *(max(0, at - width // 3) for at in mentions)})
    pieces: list[str] = []
    kept_to = 0
    for start in starts:
        if start > kept_to:
            pieces.append(_GAP)
        pieces.append(text[max(start, kept_to) : start + width])
        kept_to = start + width
    return "".join(pieces)


def _framed(message: Message, text: str) -> str:
    tag = {"call": "earlier_call", "assistant": "agent"}.get(message.role, message.role)
    tool = f' tool="{escape(message.tool[:100])}"' if message.tool else ""
    return f"<{tag}{tool}>{text}</{tag}>"


def _by_importance(messages: Sequence[Message], texts: Sequence[str], values: Collection[str]) -> list[int]:
    """The messages' indexes: the latest, the user's, those that mention a value, then the rest, newest first."""

    def rank(index: int) -> int:
        if index >= len(messages) - _LATEST_MESSAGES:
            return 0
        if messages[index].role in ("user", "system"):
            return 1
        return 2 if any(value in texts[index] for value in values) else 3

    return sorted(range(len(messages)), key=lambda index: (rank(index), -index))


def _lengths_to_keep(
    messages: Sequence[Message], texts: Sequence[str], room: int, values: Collection[str]
) -> dict[int, int]:
    """How many characters each message that is kept may have."""
    longest = max(_SHORTEST_EXCERPT, room // _FEWEST_WHOLE_MESSAGES)
    room -= _LEFT_OUT_LINE
    lengths: dict[int, int] = {}
    for index in _by_importance(messages, texts, values):
        frame = len(_framed(messages[index], "\n")) + _LEFT_OUT_LINE
        length = min(len(texts[index]), longest, room - frame)
        if length >= min(len(texts[index]), _SHORTEST_EXCERPT):
            lengths[index] = length
            room -= length + frame
    for index, length in lengths.items():
        more = min(len(texts[index]) - length, room)
        lengths[index] += more
        room -= more
    return lengths


def fitted_conversation(messages: Sequence[Message], room: int, values: Collection[str]) -> str:
    """The messages, each in its frame, in at most `room` characters. What is left out is marked."""
    texts = [as_data(message.text) for message in messages]
    whole = "\n".join(map(_framed, messages, texts))
    if len(whole) <= room:
        return whole
    lines: list[str] = []
    next_index = 0
    for index, length in sorted(_lengths_to_keep(messages, texts, room, values).items()):
        if index > next_index:
            lines.append(f'<left_out messages="{index - next_index}"/>')
        lines.append(_framed(messages[index], excerpt(texts[index], length, values)))
        next_index = index + 1
    if next_index < len(messages):
        lines.append(f'<left_out messages="{len(messages) - next_index}"/>')
    return "\n".join(lines)
