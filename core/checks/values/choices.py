"""A result listed several records, and the user chose another than the one that the call names."""

import re
from collections import Counter

from ...jsontext import Json, parse_or_text
from ..text.words import STOP_WORDS, WORD, fold
from .arguments import Argument
from .assessments import Quote
from .passages import Passage
from .replies import is_proposal, objects, picked, rules_out
from .scene import Scene
from .sources import find_literal
from .spelling import find_loosely, words_of

Row = dict[str, Json]

_LONGEST_RESULT = 20_000
_MOST_RESULTS = 5
_MOST_ROWS = 20  # of each
_MOST_PASSAGES = 12
_SHORT_ANSWER = 100
_MEANS_ANOTHER = re.compile(r"\b(?:keep|leave|the other|the rest)\b")


def _rows(result: Passage) -> list[Row]:
    listing = parse_or_text(result.text) if len(result.text) <= _LONGEST_RESULT else None
    for _ in range(2):  # as in {"data": {"items": [...]}}
        if isinstance(listing, dict):
            listing = next((inner for inner in listing.values() if isinstance(inner, list | dict)), None)
    return [row for row in listing[:_MOST_ROWS] if isinstance(row, dict)] if isinstance(listing, list) else []


def _labels(argument: Argument, rows: list[Row], *, by_title: bool) -> dict[str, bool]:
    """What people would call each record, folded, and whether it is the argument's."""
    keys = {key for row in rows for key, value in row.items() if value == argument.value}
    labels: dict[str, bool] = {}
    for row in rows:
        for key in sorted(row.keys() & (keys if by_title else keys | {argument.parameter.path})):
            titles = (value for name, value in row.items() if name.lower().endswith(("name", "title", "subject")))
            label = next(titles, None) if by_title else row[key]
            if isinstance(label, str) and 2 < len(label) < 100:
                labels[fold(label)] = labels.get(fold(label)) or row[key] == argument.value
    return labels if by_title else labels | {fold(argument.value): True}


def _named(passage: Passage, labels: dict[str, bool]) -> list[tuple[Quote, bool]]:
    """The records that a passage names, in its order. "The chess one" or "Ken" will do, if only one has the word."""
    found = [(quote, own) for label, own in labels.items() if (quote := find_literal(passage, label))]
    if not found and passage.role == "user" and len(passage.text) < _SHORT_ANSWER:
        uses = Counter(word for label in labels for word in set(WORD.findall(label)) - STOP_WORDS)
        found = [
            (quote, own)
            for label, own in labels.items()
            for word in WORD.findall(label)
            if uses[word] == 1 and (quote := find_literal(passage, word))
            if passage.folded.startswith((" one", " please"), quote.end)
        ]
    return sorted(found, key=lambda one: one[0].start)


def chosen_instead(argument: Argument, scene: Scene, source: Quote, *, by_title: bool = False) -> Quote | None:
    """Another record that the user has picked since. With `by_title`, the value is an id, and people say its title."""
    was_listed = source.passage.role == "result" and source.passage.index < scene.asked_at
    if scene.research or (by_title and not was_listed):
        return None
    results = [passage for passage in scene.passages if passage.role == "result"][:_MOST_RESULTS]
    labels = _labels(argument, [row for passage in results for row in passage.read(_rows)], by_title=by_title)
    if len(labels) < 2 or not any(labels.values()):
        return None
    words = [] if by_title else words_of(fold(argument.value))
    for passage in scene.spoken[:_MOST_PASSAGES]:
        if source.passage.role == "user" and passage.index <= source.passage.index:
            break
        named, reply = _named(passage, labels), scene.reply_to(passage)
        if reply and (place := picked(reply, len(named))) is not None:
            named = [named[place]]
        elif passage.role != "user" and not any(own for _, own in named):
            # What the assistant mentions in passing does not overrule the user's own words.
            agreed = reply and not objects(reply) and scene.binds(passage)
            named = [
                (quote, own)
                for quote, own in named
                if agreed and (source.passage.role != "user" or is_proposal(passage, quote.start, quote.end))
            ]
        if any(own for _, own in named) or len(named) > 1 or (named and _MEANS_ANOTHER.search(passage.folded, 0, 300)):
            return None
        if passage.role == "user" and words and find_loosely(passage, words):
            return None
        for quote, _ in named:
            said = fold(quote.text)
            used = any(isinstance(peer.value, str) and said in fold(peer.value[:500]) for peer in scene.peers)
            if not used and not rules_out(passage, quote.start, quote.end):
                served = sum(peer.parameter is argument.parameter for peer in scene.peers)
                return quote if served == 1 else None
    return None
