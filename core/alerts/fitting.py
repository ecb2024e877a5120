"""Shorten a message to what a service takes. Services refuse a longer one whole."""

_CUT = "…"


def _size(text: str) -> int:
    """Measure in bytes. Services count characters, UTF-16 units or bytes, and the last is the strictest."""
    return len(text.encode())


def _start_of(text: str, room: int) -> str:
    return text.encode()[: max(room, 0)].decode(errors="ignore")


def fit_line(line: str, room: int) -> str:
    """Cut a line to `room` bytes."""
    return line if _size(line) <= room else _start_of(line, room - _size(_CUT)) + _CUT


def fit_body(body: str, room: int, link: str) -> str:
    """Cut a text to `room` bytes, between paragraphs or lines if possible, and end it with a link to the whole."""
    if _size(body) <= room:
        return body
    ending = f"\n\n{_CUT} More: {link}"
    if not link or _size(ending) > room // 2:
        return fit_line(body, room)
    start = _start_of(body, room - _size(ending))
    for separator in ("\n\n", "\n", " "):
        kept = start.rpartition(separator)[0]
        if len(kept) >= len(start) // 2:
            return kept + ending
    return start + ending
