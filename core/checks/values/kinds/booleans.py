"""Switches, checked where the user spoke of what the parameter is named after."""

import re

from ....jsontext import Json
from ...text.words import stem, stems, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, match, mismatch
from ..parameters import NEGATIVE_NAMES, Parameter
from ..passages import MOST_PARSED, Passage
from ..replies import asks_to_confirm, declines
from ..scene import Scene

RANK = 10

_VAGUE = stems("allow enable include use show want need good option available require set with make should send mode")
_VAGUE |= stems("add notify " + " ".join(NEGATIVE_NAMES))
_SPELLED = {spelling: word == "true" for word in ("true", "false") for spelling in (word, word.title(), word.upper())}
_TOKEN = re.compile(r"[a-z]+(?:'t)?|[.,;!?]")
_NEGATIONS = vocabulary(
    """no not non without never don't dont doesn't can't won't isn't shouldn't wouldn't disable skip exclude avoid stop
    off mute hide remove ignore omit suppress"""
)
_BREAKS = vocabulary(". , ; ! ? but and with that which")
_NEGATED_AFTER = re.compile(
    r"-free|(?:-\w+)? (?:\w+ )?(?:off|disabled|false|(?:is |are )?(?:not|n't)|isn't|aren't)\b|[:=] ?(?:no|false)"
)
_OFFERS = re.compile(r"\b(?:want|like|need|add|include|shall i|should i)\b[^.?\d]{0,60}\?")
_DESCRIBES = re.compile(r"(?:the| my|all) \w+ (?!on\b|too\b|please\b)\w")  # "the private repo" asks for nothing
_INDIFFERENT = re.compile(r"\b(?:matter|mind|care|either|whether|or not|no preference|unless|cancel|delete|undo)\b")
_WEIGHS_BOTH = re.compile(r"\b(?:what if|with and without|compare)\b")
_ASKS_ABOUT = re.compile(
    r"\W*(?:and |also,? )?(?:do|does|is|are|was|what|how|why)\b(?! there (?:a|any|one|some)\b| you have\b)"
)


def suits(parameter: Parameter, form: type) -> bool:
    return form in (bool, str)


def read(value: Json, parameter: Parameter) -> bool | None:
    return _SPELLED.get(value) if isinstance(value, str) else value


def _stance(passage: Passage, topic: frozenset[str]) -> tuple[bool, Quote] | None:
    """Whether the passage is for or against the topic, where it says so plainly."""
    text = passage.folded[:MOST_PARSED]
    if not any(word[:3] in text.replace("-", "") or word == "child" for word in topic):
        return None
    stance, negation, sentence = None, None, 0
    for token in _TOKEN.finditer(text):
        word, end = token[0], token.end()
        if word in _BREAKS:
            negation, sentence = None, end if word in (".", "!", "?", "but") else sentence
        elif word in _NEGATIONS and not text.startswith((" problem", " worries", " i "), end):
            negation = token.start()
        elif stem(word) in topic or (text[end : end + 1] == "-" and word + text[end + 1 : end + 3] in topic):
            around = text[max(sentence, end - 200) : end + 30].partition(".")[0]
            if _INDIFFERENT.search(around) or (passage.role == "user" and _ASKS_ABOUT.match(around)):
                continue
            after = _NEGATED_AFTER.match(text, end)
            if not after and negation is None and _DESCRIBES.match(text, token.start() - 4):
                continue
            wanted = negation is None and not after
            if wanted or topic <= stems(around):  # "no delivery fee" is not against `free_delivery`
                start = token.start() if negation is None else negation
                stance = wanted, Quote(passage, start, after.end() if after else end)
    return stance


def _settled(passage: Passage, topic: frozenset[str], scene: Scene) -> tuple[bool, Quote] | None:
    """What the user said, agreed to, or answered "no" to."""
    scene.spend(reading=passage)
    if scene.binds(passage):
        return _stance(passage, topic)
    reply = scene.reply_to(passage)
    if not reply or not declines(reply) or passage.read(asks_to_confirm):
        return None
    offer, stance = _OFFERS.search(passage.folded, 0, MOST_PARSED), _stance(passage, topic)
    if offer and stance and stance[0] and offer.start() < stance[1].start < offer.end() and " or " not in offer[0]:
        return False, Quote(reply, 0, min(len(reply.text), 40))
    return None


def check(argument: Argument, scene: Scene) -> Assessment:
    parameter = argument.parameter
    topic = parameter.topic - _VAGUE - stems(" ".join(parameter.tool_words))
    if not topic or "dry" in parameter.words:
        return CHOSEN
    negative = not parameter.words.isdisjoint(NEGATIVE_NAMES)
    is_on = argument.meaning != negative  # `skip_tests` is off for the tests
    for passage in scene.spoken:
        if stance := _settled(passage, topic, scene):
            wanted, quote = stance
            if wanted == is_on:
                return match(quote)
            if _WEIGHS_BOTH.search(passage.folded, 0, MOST_PARSED):
                return CHOSEN
            if wanted and negative:
                return CHOSEN  # whoever wants to be rid of something names it too
            shared = sum(
                peer.kind is argument.kind and not topic.isdisjoint(peer.parameter.topic) for peer in scene.peers
            )
            return mismatch(quote, argument.meaning) if shared == 1 else CHOSEN
    return CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    return sent.meaning != stored.meaning
