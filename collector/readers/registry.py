"""Every convention, the most specific first."""

from functools import cache, lru_cache
from zlib import crc32

from .convention import Convention, combined
from .genai import GENAI, MCP
from .haystack import HAYSTACK
from .mastra import MASTRA
from .openinference import OPENINFERENCE
from .record import Record
from .vendors import GOOGLE_ADK, LANGFUSE, LANGSMITH, MLFLOW, OPENLLMETRY, SPRING_AI, VERCEL

CONVENTIONS = (
    GOOGLE_ADK,
    MLFLOW,
    LANGFUSE,
    LANGSMITH,
    VERCEL,
    MASTRA,
    HAYSTACK,
    SPRING_AI,
    OPENINFERENCE,
    OPENLLMETRY,
    MCP,
    GENAI,
)

_MARKERS = frozenset(marker for convention in CONVENTIONS for marker in convention.markers)


@cache
def _convention_with(markers: frozenset[str]) -> Convention:
    return combined([each for each in CONVENTIONS if each is GENAI or not markers.isdisjoint(each.markers)])


def convention_of(record: Record) -> Convention | None:
    """The conventions that a record follows, combined. None if it follows none."""
    markers = _MARKERS.intersection(record.attributes)
    return _convention_with(markers) if markers else None


@lru_cache(maxsize=1024)
def recorder_of(convention: Convention, library: str, span_name: str, span_kind: int) -> int:
    """A number for the instrumentation that made a span. Two seldom agree in all of these."""
    return crc32(repr((convention.markers[0], library, span_name, span_kind)).encode())
