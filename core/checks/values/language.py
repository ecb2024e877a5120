"""Tell English from other languages, whose words the grammars cannot read."""

import re
from typing import NamedTuple

from ..text.words import WORD, vocabulary
from .framing import own_words
from .passages import Passage

# Words that other languages also use often ("a", "in", "me", "on", "to", "was") are left out.
_ENGLISH = vocabulary(
    """about actually add after afternoon again ago and any anything are at be been before being between book both
    but buy by call can cancel change check close could create days december delete does down during each early
    evening every february find first five for fortnight four friday from get gets give going good got great half
    has have her here him his hour hours how i if instead into it its january july june just know last later leave
    less let like list look looking make many march may minutes monday month months more morning most move much
    must my need never new next night not october of off once one only or order other our out over pay people
    please pounds remind remove reserve right room same saturday schedule search second send set she should show
    since some something sounds start such sunday sure take tell than thank thanks that the their them then there
    these they this three through thursday today tomorrow tuesday two under until up update use very want we
    wednesday week weeks well were what when where which while who why will with without works would yeah year
    years yes you your nd rd th"""
)
_FOREIGN = vocabulary(
    """al alle att auf aux avec bitte bir che com con da dan das de dei del della demain den der des det di die dla
    domani du een ein eine einen el en es est et ett fur gracias het hoy ich icin ik il ist je jeg la las le les los
    manana med merci mi mit moi morgen na nach nao nein nicht non och og oui para pas por pour que quero quiero saya
    si sie til um un una und une uno untuk van vous voor vorrei y yang ze zu zum"""
)
_ADDRESS = re.compile(r"(?<!\S)[!-~]*[@/_][!-~]*|\.[a-z]+")
_FEW_WORDS = 4  # "Oak, 3pm" is in no language


class _Signs(NamedTuple):
    english: int
    foreign: int
    words: int


def _signs(passage: Passage) -> _Signs:
    """How many of its words are English, how many are foreign, and how many it has."""
    # Names are capitalised, and say nothing of the sentence around them.
    plain = [word for word in WORD.findall(_ADDRESS.sub("", passage.text[:600])) if not word[0].isupper()]
    unspaced = [word for word in plain if word[0] > "\u0e00"]  # in Thai or Chinese one run holds several words
    foreign = sum(word in _FOREIGN or not word.isascii() for word in plain) + (_FEW_WORDS - 1) * len(unspaced)
    return _Signs(len(_ENGLISH.intersection(WORD.findall(passage.read(own_words)))), foreign, len(plain))


def is_foreign(passages: list[Passage]) -> bool:
    return any(passage.read(_signs).foreign for passage in passages)


def is_english(passages: list[Passage]) -> bool:
    """Whether passages, newest first, are in English. Doubt counts against it, which only leaves a value unchecked."""
    signs = [passage.read(_signs) for passage in passages]
    if not signs or signs[0].foreign > signs[0].english + 1:
        return False
    english, foreign, words = map(sum, zip(*signs, strict=True))
    return english > foreign or (not foreign and words < _FEW_WORDS)
