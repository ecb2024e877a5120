"""E-mail addresses, phone numbers, account numbers and ids, which are right only if they are exact."""

import re
from functools import partial
from itertools import islice

from msgspec import Struct
from rapidfuzz.distance import OSA

from ....jsontext import Json
from ...text.words import fold, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, copied_example, match, mismatch, unchecked, unsupported
from ..grammar.dictation import as_dictated
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from ..sources import find_literal, quoted_in_request

RANK = 30

_ID_WORDS = vocabulary("id ids uuid iban sku isbn zip zipcode postcode postal pin")
_NUMBERED = vocabulary("account order invoice ticket serial policy card member customer reference tracking")
_PHONE_WORDS = vocabulary("phone telephone tel mobile fax msisdn")
_MADE_UP = vocabulary("idempotency request correlation trace nonce version session")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_PHONE = re.compile(r"(?<![\w+])\+?\(?\d(?:[ ().-]{0,2}\d){6,14}(?!\w)")
_CODE = re.compile(r"(?<![\w-])(?=[a-z_-]{0,20}\d)[a-z\d][\w-]{0,63}(?<!-)")
_PATTERNS = {"email": _EMAIL, "phone": _PHONE, "code": _CODE}
_SEPARATORS = re.compile(r"[\W_]+")
_DIGITS = re.compile(r"\d+")
_SPEAKS_OF_A_TYPO = re.compile(r"typo|mistyp|misspel|spelled|spelt|\bmeant to be\b|\bshould be\b")
_LAST_DIGITS = re.compile(r"\blast (?:\d|three|four|five|six|digits)\b")
_GAP = r"[\W_]{0,2}"
_MOST_SQUEEZED = 20_000
_LATEST_TURNS = 2
_BARE_ASSENT = 4  # words, as in "Yes, go ahead please"
_NATIONAL_DIGITS = 9  # the fewest that a phone number keeps without its country code and its zero
_LOCAL_DIGITS = 7  # a phone number without its country and area codes
_MENDED = unchecked("The user's own spelling was tried first.")


class Identifier(Struct):
    form: str  # "email", "phone" or "code"
    text: str  # folded
    bare: str  # without separators


def _identifier(form: str, text: str) -> Identifier:
    return Identifier(form, text, text if form == "email" else _SEPARATORS.sub("", text))


def _numbers_a_thing(parameter: Parameter) -> bool:
    """Whether it is like `account_number`."""
    return parameter.head == "number" and not parameter.words.isdisjoint(_NUMBERED)


def suits(parameter: Parameter, form: type) -> bool:
    if form is str:
        numeric = parameter.is_numeric and parameter.head not in _ID_WORDS
        return not (numeric or parameter.dimension or parameter.written or "enum" in parameter.schema)
    return form in (int, float) and (parameter.head in _ID_WORDS or _numbers_a_thing(parameter))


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
    """Whether the text is the identifier but for separators, a country code, or a prefix such as "ORD-"."""
    other = _identifier(identifier.form, said).bare
    if identifier.form == "phone":
        shorter, longer = sorted((identifier.bare.lstrip("0"), other.lstrip("0")), key=len)
        return len(shorter) >= _LOCAL_DIGITS and longer.endswith(shorter)
    runs_of_digits = _DIGITS.findall(identifier.bare)
    is_its_number = len(runs_of_digits) == 1 and other.isdigit() and other.lstrip("0") == runs_of_digits[0].lstrip("0")
    return is_its_number or other == identifier.bare


def _read_mentions(form: str, passage: Passage) -> list[Quote]:
    if form == "email" and "@" not in passage.folded:
        return []
    matches = _PATTERNS[form].finditer(passage.folded, 0, MOST_PARSED)
    return [Quote(passage, *found.span()) for found in islice(matches, 500)]


_READERS = {form: partial(_read_mentions, form) for form in _PATTERNS}


def _given_by_user(own: Identifier, scene: Scene) -> list[Quote]:
    """Each identifier of this form that the user wrote, newest first."""
    quotes = [quote for passage in scene.user_passages[:30] for quote in passage.read(_READERS[own.form])]
    scene.spend(len(quotes))
    return quotes


def _find_exactly(own: Identifier, scene: Scene) -> Quote | None:
    """Where the user wrote it, or else the latest place where the model could have read it."""
    for passages in (scene.user_passages, scene.passages):
        for passage in passages:
            quote = find_literal(passage, own.text) if own.text in passage.folded else None
            if quote and not scene.is_echo(quote):
                return quote
    return None


def _nearly(own: Identifier, said: str) -> bool:
    """Whether they differ by a slip or two."""
    slips = 1 if len(own.bare) < 10 else 2
    return len(own.bare) > 4 and OSA.distance(own.bare, _identifier(own.form, said).bare, score_cutoff=slips) <= slips


def _spaced_out(passage: Passage, bare: str) -> Quote | None:
    """Where the passage has these letters and digits with other separators: "DE89 3704 0044"."""
    if bare not in _SEPARATORS.sub("", passage.folded[:_MOST_SQUEEZED]):
        return None
    found = re.search(rf"(?<![^\W_]){_GAP.join(bare)}(?![^\W_])", passage.folded[:_MOST_SQUEEZED])
    return Quote(passage, *found.span()) if found else None


def _respelled(own: Identifier, scene: Scene) -> Assessment | None:
    """Find the identifier spaced out, spelled in words, or as the start of a longer hash."""
    for passage in scene.passages[:30]:
        scene.spend(reading=passage)
        if own.form != "email" and len(own.bare) > 4 and (quote := _spaced_out(passage, own.bare)):
            return match(quote)
        if passage.role == "user":
            telling = own.bare[-_NATIONAL_DIGITS:] if own.form == "phone" else own.bare.removesuffix(".com")
            is_typed = telling in passage.folded.replace(" ", "")
            if len(telling) > 4 and not is_typed and telling in passage.read(as_dictated):
                return unchecked("The user spelled it out in words.")
        elif own.form == "phone":
            for found in _PHONE.finditer(passage.folded, 0, _MOST_SQUEEZED):
                if _same(own, found[0]):
                    return match(Quote(passage, *found.span()))
        elif own.form == "code" and len(own.bare) > 6 and (start := passage.folded.find(own.text)) >= 0:
            return match(Quote(passage, start, start + len(own.text)))
    return None


def _has_new_ending(own: Identifier, scene: Scene) -> bool:
    """Whether it is an identifier that the user gave, with last digits that they also gave: "and the one ending 91"."""
    for ending in _DIGITS.findall(scene.request.folded, 0, MOST_PARSED)[:20]:
        beginning = own.bare.removesuffix(ending)
        if 1 < len(ending) < len(beginning) < len(own.bare):
            given = (_SEPARATORS.sub("", passage.folded[:MOST_PARSED]) for passage in scene.user_passages[:6])
            if any(beginning in text for text in given):
                return True
    return False


def _is_last_digits(own: Identifier, scene: Scene) -> bool:
    """Whether the user asked for the last digits of something, and a number in sight ends in these."""
    if not own.bare.isdigit() or not _LAST_DIGITS.search(scene.request.folded, 0, MOST_PARSED):
        return False
    ending = re.compile(rf"\d{own.bare}(?!\d)")
    return any(ending.search(passage.folded) for passage in scene.passages)


def _is_completed_address(own: Identifier, scene: Scene) -> bool:
    """Whether the user gave only its first part, as "billing@", or the prompt gives the pattern for its domain."""
    name, at, domain = own.text.partition("@")
    if not at or not any(domain in passage.folded for passage in scene.passages):
        return False
    lone_name = re.compile(rf"(?<![\w.]){re.escape(name)}@(?!\w)")
    lone_domain = re.compile(rf"(?<![\w.])@{re.escape(domain)}\b")
    told = (passage.folded for passage in scene.passages if passage.role in ("user", "system"))
    return any(lone_name.search(text) or lone_domain.search(text) or "same domain" in text for text in told)


def _may_be_amended(own: Identifier, scene: Scene) -> bool:
    """Whether it is nearly one that was shown, which the user may have corrected: "no, with an underscore"."""
    shown = [passage for passage in scene.spoken[:_LATEST_TURNS] if passage.role == "assistant"]
    if _SPEAKS_OF_A_TYPO.search(scene.request.folded, 0, MOST_PARSED):
        shown += scene.research[:_LATEST_TURNS]
    is_like_one = any(_nearly(own, fold(quote.text)) for passage in shown for quote in passage.read(_READERS[own.form]))
    return is_like_one and len(scene.request.text.split()) > _BARE_ASSENT


def _was_tried(said: Quote, scene: Scene) -> bool:
    """Whether an earlier call failed with it as the user wrote it, so that the model is now mending their slip."""
    bare = _SEPARATORS.sub("", fold(said.text))
    sent = (step.text for step in scene.steps_since(said.passage) if step.failed)
    return any(bare in _SEPARATORS.sub("", fold(arguments[:MOST_PARSED])) for arguments in sent)


def _check_unaccounted(argument: Argument, scene: Scene) -> Assessment:
    """Assess an identifier that nobody gave."""
    own, parameter = argument.meaning, argument.parameter
    is_the_users = own.form != "code" or parameter.head in _ID_WORDS
    if scene.masked:
        return WORKED_OUT
    if own.form == "code" and parameter.head == "name" and not parameter.only_reads:
        return CHOSEN  # such as that of a new snapshot
    if is_the_users and argument.value in parameter.examples and not parameter.is_default(argument.value):
        return copied_example(argument.value)
    shortest = 3 if is_the_users else 12  # shorter codes are often common knowledge
    if len(own.bare) < shortest or own.text in parameter.description or not parameter.words.isdisjoint(_MADE_UP):
        return CHOSEN
    return unsupported(argument.value)


def check(argument: Argument, scene: Scene) -> Assessment:
    own = argument.meaning
    if quote := quoted_in_request(scene, own.text) or _find_exactly(own, scene):
        return match(quote)
    given = _given_by_user(own, scene)
    if quote := next((quote for quote in given if _same(own, fold(quote.text))), None):
        return match(quote)
    if found := _respelled(own, scene):
        return found
    if _has_new_ending(own, scene) or _is_last_digits(own, scene) or _is_completed_address(own, scene):
        return WORKED_OUT
    if _may_be_amended(own, scene):
        return WORKED_OUT
    held = [fold(str(peer.value)) for peer in scene.peers if peer.kind is argument.kind]
    for quote in given:
        if _nearly(own, fold(quote.text)) and fold(quote.text) not in held:
            if _was_tried(quote, scene):
                return _MENDED
            return mismatch(quote, argument.value, literal=scene.whole)
    return _check_unaccounted(argument, scene)


def differ(sent: Argument, stored: Argument) -> bool:
    """Tools answer with ids of their own, so a code counts as changed only if it lost its zeros or its end."""
    one, other = sent.meaning, stored.meaning
    if sent.parameter.words == {"id"} or one.form != other.form:
        return False
    if one.form == "code":
        return one.bare != other.bare and one.bare.lstrip("0").startswith(other.bare)
    return not _same(one, other.text)
