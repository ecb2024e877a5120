"""E-mail addresses, phone numbers, account numbers and ids, which are right only if they are exact."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice

from msgspec import Struct
from rapidfuzz.distance import OSA

from ....jsontext import Json
from ...text.words import fold, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, copied_example, match, mismatch, unchecked, unsupported
from ..choices import chosen_instead
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage, Prose
from ..replies import corrects
from ..scene import Scene
from ..sources import find_literal, quoted_outright
from ..spelling import Span
from ..trails import Trail

RANK = 30

_ID_WORDS = vocabulary("id ids uuid iban sku isbn zip zipcode postcode postal pin")
_PHONE_WORDS = vocabulary("phone telephone tel mobile fax msisdn")
_MADE_UP = vocabulary("idempotency request correlation trace nonce version session")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_PHONE = re.compile(r"(?<![\w+])\+?\(?\d(?:[ ().-]{0,2}\d){6,14}(?!\w)")
_CODE = re.compile(r"(?<![\w-])(?=[a-z_-]{0,20}\d)[a-z\d][\w-]{0,63}(?<!-)")
_PATTERNS = {"email": _EMAIL, "phone": _PHONE, "code": _CODE}
_SEPARATORS = re.compile(r"[\W_]+")
_DIGITS = re.compile(r"\d+")
_GAP = r"[\W_]{0,2}"
_MOST_SQUEEZED = 20_000
_LOCAL_DIGITS = 7  # a phone number without its country and area codes


class Identifier(Struct):
    form: str
    text: str  # folded
    bare: str  # without separators


def _identifier(form: str, text: str) -> Identifier:
    return Identifier(form, text, text if form == "email" else _SEPARATORS.sub("", text))


def suits(parameter: Parameter, form: type) -> bool:
    if form is str:
        numeric = parameter.schema.get("type") in ("integer", "number") and parameter.head not in _ID_WORDS
        return not (numeric or parameter.dimension or parameter.written or "enum" in parameter.schema)
    return form in (int, float) and parameter.head in _ID_WORDS


def read(value: Json, parameter: Parameter) -> Identifier | None:
    if not isinstance(value, str):
        return _identifier("code", str(int(value))) if value % 1 == 0 else None
    if len(value) > 100:
        return None
    text = fold(value.strip().removeprefix("#"))
    if text.isalpha():
        return None
    if "@" in text and _EMAIL.fullmatch(text):
        return _identifier("email", text)
    if (text[:1] == "+" or not parameter.words.isdisjoint(_PHONE_WORDS)) and _PHONE.fullmatch(text):
        return _identifier("phone", text)
    long_enough = parameter.head in _ID_WORDS or len(text) > (4 if text.isdigit() else 2)
    return _identifier("code", text) if long_enough and _CODE.fullmatch(text) else None


def _same(identifier: Identifier, said: str) -> bool:
    other = _identifier(identifier.form, said).bare
    if identifier.form == "phone":
        shorter, longer = sorted((identifier.bare.lstrip("0"), other.lstrip("0")), key=len)
        return len(shorter) >= _LOCAL_DIGITS and longer.endswith(shorter)
    # "Order 42" is ORD-00042.
    digits = _DIGITS.findall(identifier.bare)
    return other == identifier.bare or (
        len(digits) == 1 and other.isdigit() and other.lstrip("0") == digits[0].lstrip("0")
    )


def _read_mentions(form: str, passage: Passage) -> list[Span]:
    if form == "email" and "@" not in passage.folded:
        return []
    return [Span(*found.span()) for found in islice(_PATTERNS[form].finditer(passage.folded, 0, MOST_PARSED), 500)]


_READERS = {form: partial(_read_mentions, form) for form in _PATTERNS}


class _IdentifierTrail(Trail[Span]):
    def mentions(self, passage: Passage) -> Sequence[Span]:
        return passage.read(_READERS[self.argument.meaning.form])

    def fits(self, argument: Argument, mention: Span, passage: Passage) -> bool:
        own, said = argument.meaning, passage.folded[mention.start : mention.end]
        may_be_same = said[-1] == own.bare[-1] or said.isdigit()  # spares most mentions the slower test
        return said == own.text or (may_be_same and _same(own, said))

    def competes(self, mention: Span, passage: Passage) -> bool:
        """Another id is about this parameter if it has the same shape."""
        own, said = self.argument.meaning, passage.folded[mention.start : mention.end]
        if own.form != "code":
            return own.form == "email" or len(_SEPARATORS.sub("", said)) > 8
        return _nearly(own, said) or (not said.isdigit() and _shape(said) == _shape(own.text))

    def outdates(self) -> bool:
        """An older id may be meant again, so only a correction outdates it."""
        return self.conflict is not None and self.conflict.passage.read(corrects)

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, self.argument.meaning.text)


def _shape(code: str) -> str:
    """The same for ORD-1 and ORD-22, and for seats 9A and 14C."""
    return _DIGITS.sub("0", code) if len(code) > 3 else re.sub("[a-z]", "a", _DIGITS.sub("0", code))


def _nearly(own: Identifier, said: str) -> bool:
    slips = 1 if len(own.bare) < 10 else 2
    return len(own.bare) > 4 and OSA.distance(own.bare, _identifier(own.form, said).bare, score_cutoff=slips) <= slips


def _spaced_out(passage: Passage, bare: str) -> Quote | None:
    """Where the passage has these letters and digits with other separators: "DE89 3704 0044"."""
    if bare not in _SEPARATORS.sub("", passage.folded[:_MOST_SQUEEZED]):
        return None
    found = re.search(rf"(?<![^\W_]){_GAP.join(bare)}(?![^\W_])", passage.folded[:_MOST_SQUEEZED])
    return Quote(passage, *found.span()) if found else None


def _respelled(own: Identifier, scene: Scene) -> Assessment | None:
    for passage in scene.passages[:30]:
        if passage.role == "assistant" and passage.index > scene.asked_at:
            continue
        scene.spend(reading=passage)
        if own.form != "email" and len(own.bare) > 4 and (quote := _spaced_out(passage, own.bare)):
            return match(quote)
        if passage.role == "user":
            text = passage.read(Prose).text
            spoken = text.replace(" at ", "@").replace(" dot ", ".").replace(" ", "")
            telling = own.bare[-10:] if own.form == "phone" else own.bare
            if len(telling) > 4 and telling in spoken and telling not in passage.folded.replace(" ", ""):
                return unchecked("The user spelled it out in words.")
        elif own.form == "phone":
            numbers = _PHONE.finditer(passage.folded, 0, _MOST_SQUEEZED)
            if same := next((found for found in numbers if _same(own, found[0])), None):
                return match(Quote(passage, *same.span()))
        elif own.form == "code" and len(own.bare) > 6 and (at := passage.folded.find(own.text)) >= 0:
            return match(Quote(passage, at, at + len(own.text)))  # a short hash
    return None


def check(argument: Argument, scene: Scene) -> Assessment:
    own = argument.meaning
    if quote := quoted_outright(own.text, argument, scene):
        return match(quote)
    trail = _IdentifierTrail(argument, scene)
    if found := trail.follow() or trail.assessment:
        chosen = chosen_instead(argument, scene, found.quote, by_title=True) if found.quote else None
        return mismatch(chosen, argument.value) if chosen else found
    if assessment := _respelled(own, scene):
        return assessment
    if trail.conflict:
        slip = _nearly(own, fold(trail.conflict.text))
        if slip or not scene.research:
            return mismatch(trail.conflict, argument.value, literal=slip and scene.whole)
    is_example = argument.value in argument.parameter.examples and not argument.parameter.is_default(argument.value)
    if is_example and not scene.masked and (own.form != "code" or argument.parameter.head in _ID_WORDS):
        return copied_example(argument.value)
    if scene.masked or own.text in argument.parameter.description:
        return WORKED_OUT
    shortest = 3 if argument.parameter.head in _ID_WORDS else 12  # shorter codes are often common knowledge
    if (own.form == "code" and len(own.bare) < shortest) or not argument.parameter.words.isdisjoint(_MADE_UP):
        return CHOSEN
    return unsupported(argument.value)


def differ(sent: Argument, stored: Argument) -> bool:
    """Tools answer with ids of their own, so a code counts as changed only if it lost its zeros or its end."""
    one, other = sent.meaning, stored.meaning
    if sent.parameter.words == {"id"} or one.form != other.form:
        return False
    if one.form == "code":
        return one.bare != other.bare and one.bare.lstrip("0").startswith(other.bare)
    return not _same(one, other.text)
