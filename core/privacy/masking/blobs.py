"""Images, audio and other files in base64 become a short note of their type and size."""

import re
from collections.abc import Callable

from ...masks import write_mask
from ...patterns import detector

# How the common formats begin in base64.
_MEDIA_TYPES = {
    "iVBORw0KGgo": "image/png",
    "/9j/": "image/jpeg",
    "_9j_": "image/jpeg",
    "R0lGOD": "image/gif",
    "JVBERi0": "application/pdf",
    "UEsDB": "application/zip",
    "H4sI": "application/gzip",
    "SUQz": "audio/mpeg",
    "T2dnUw": "audio/ogg",
    "UklGR": "audio/wav",
}
_WEBP_MARK, _WEBP_MARK_AT = "XRUJQ", 11  # WebP begins as WAV does
_SHORTEST_KNOWN = 80  # characters, where the format is recognised: a PNG of one pixel has 92
_SHORTEST_NAMED = 256  # under a name such as "data"
_SHORTEST_UNNAMED = 1024  # longer than any key or signature in common use

# Counting a run's length would slow the scan by a third, so it looks for what base64 is full of and words are not.
SIGN = "|".join([";base64,", "[a-z][A-Z][0-9][A-Za-z]|AAAAAAAA", *_MEDIA_TYPES])

_CHARACTERS = r"(?:[A-Za-z0-9+/_-]++|\\++(?:/|u002[bBfF]))"
_LAST_LINE = r"[A-Za-z0-9+/]{2,59}+(?:=|(?:\\++n)?\\*+[\"']|\n?\Z)"
_NEXT_LINE = rf"(?:\r?\n|(?:\\++r)?\\++n)(?=[A-Za-z0-9+/]{{60}}|{_LAST_LINE})"
_BLOB = re.compile(
    r"(?:data:(?P<type>[\w.+-]{1,40}\\*/[\w.+-]{1,80})?(?:;[\w=.-]{1,40}){0,3}?;base64,"
    r"|(?:(?<![A-Za-z0-9+/_\\-])|(?<=\\n))(?=[A-Za-z0-9+/_\\-]{60}))"
    rf"(?P<data>{_CHARACTERS}++(?:(?<=[A-Za-z0-9+/]{{60}}){_NEXT_LINE}{_CHARACTERS}++)*+={{0,2}})"
)
_has_a_long_run = detector(r";base64,|[A-Za-z0-9+/_\\-]{60}")
_ESCAPES = re.compile(r"\\++[nr]?|[\r\n]")
_NAMED = re.compile(r"""(?i:data|blob|bytes|base64|b64\w{0,8}|image|audio|screenshot)\\*["']?\s?[:=]\s?b?\\*["']$""")
_MIXED = [re.compile(members) for members in ("[a-z]", "[A-Z]", "[0-9]", "[g-zG-Z]")]


def _media_type(data: str) -> str:
    if data.startswith("UklGR") and data.startswith(_WEBP_MARK, _WEBP_MARK_AT):
        return "image/webp"
    return next((media_type for start, media_type in _MEDIA_TYPES.items() if data.startswith(start)), "")


def _is_blob(data: str, before: str) -> bool:
    """Whether a run of base64's characters is a file, and not a key, a path, a hash or a DNA sequence."""
    if _media_type(data):
        return len(data) >= _SHORTEST_KNOWN
    if _NAMED.search(before):
        return len(data) >= _SHORTEST_NAMED
    in_a_token = before.endswith(".") or data.startswith("eyJ")
    if len(data) < _SHORTEST_UNNAMED or in_a_token or "KEY-----" in before:
        return False
    return all(members.search(data) for members in _MIXED)


def without_blobs(text: str, digest: Callable[[str], str]) -> str:
    """Each note ends in a digest, so that calls with different files stay different."""
    if not _has_a_long_run(text):
        return text

    def note(blob: re.Match[str]) -> str:
        data = blob["data"]
        if "\\" in data or "\n" in data:
            data = _ESCAPES.sub("", data)
        is_uri = blob.start("data") > blob.start()
        if not (is_uri or _is_blob(data, text[max(0, blob.start() - 40) : blob.start()])):
            return blob[0]
        media_type = (blob["type"] or "").replace("\\", "") or _media_type(data) or "base64"
        size = len(data.rstrip("=")) * 3 // 4
        return write_mask(media_type, f"{size}B", digest(data))

    return _BLOB.sub(note, text)
