"""Put together the model requests that were sent as log records, one for each message."""

from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace

from ..facts import AnyFact, Exchange


def with_logs_merged(facts: list[AnyFact]) -> list[AnyFact]:
    """Log records join the model request whose span they name. What the span itself recorded comes first."""
    logs: dict[str, list[Exchange]] = {}
    spans: dict[str, AnyFact] = {}
    for fact in facts:
        if isinstance(fact, Exchange) and fact.log_order is not None:
            logs.setdefault(fact.span, []).append(fact)
        else:
            spans[fact.span] = fact
    if not logs:
        return facts
    for span_id, records in logs.items():
        records.sort(key=attrgetter("start", "log_order"))
        span = spans.get(span_id)
        for number, request in enumerate(_requests(records)):
            if isinstance(span, Exchange) and not number:
                spans[span_id] = _joined(span, request)
            elif span is None and not number:
                spans[span_id] = request
            else:  # logged under a span that is not the request's own
                spans[f"{span_id}.{number}"] = replace(request, span=f"{span_id}.{number}", parent=span_id)
    return sorted(spans.values(), key=attrgetter("start", "end", "span"))


def _requests(records: list[Exchange]) -> Iterator[Exchange]:
    """One span's records as requests. History that follows a reply begins the next one."""
    request = replace(records[0], history=[], reply=[])
    for record in records:
        if request.reply and record.history:
            yield request
            request = replace(record, history=[], reply=[])
        request.history += record.history
        request.reply += record.reply
        request.end = record.end
        request.labels = request.labels.filled_from(record.labels)
    yield request


def _joined(span: Exchange, logged: Exchange) -> Exchange:
    recorded = any(line.text is not None for line in span.history) and not span.cut
    first, second = (span, logged) if recorded else (logged, span)
    replying = first if first.reply else second
    return replace(
        span,
        labels=span.labels.filled_from(logged.labels),
        tools=first.tools or second.tools,
        history=first.history or second.history,
        reply=replying.reply,
        choice_starts=replying.choice_starts,
        whole=first.whole,
        cut=first.cut,
    )
