"""Tell English from other languages, whose words the grammars cannot read."""

from .lines import Line, Prose
from .words import WORD, vocabulary

# Words that other languages also use often ("a", "in", "me", "on", "to", "was") are left out.
_ENGLISH = vocabulary(
    """about actually add after and any anything are at be before between book but buy by call can cancel change check
    could create does each find five for four from get give good got great has have her him his hours how i if instead
    it its just know let like list look looking make minutes morning move much my need new next night not of one only
    or other our out pay people please right search send set she should show some something sounds sure than thank
    thanks that the their them then there these they this three today tomorrow two until up use want we week were what
    when where which who why will with works would yeah yes you your monday tuesday wednesday thursday friday saturday
    sunday january february march may june july october december"""
)
_FOREIGN = vocabulary(
    """al alle att auf aux avec bitte bir che com con da dan das de dei del della demain den der des det di die dla
    domani du een ein eine einen el en es est et ett fur gracias het hoy ich icin ik il ist je jeg la las le les los
    manana med merci mi mit moi morgen na nach nao nein nicht non och og oui para pas por pour que quero quiero saya
    si sie til um un una und une uno untuk van vous voor vorrei y yang ze zu zum"""
)
_FEW_WORDS = 4  # "Oak, 3pm" is in no language


def _signs(line: Line) -> tuple[int, int, int]:
    """How many of its words are English, how many are foreign, and how many it has."""
    # Names are capitalised, and say nothing of the sentence around them.
    plain = [word for word in WORD.findall(line.text[:600]) if not word[0].isupper()]
    foreign = sum(_FEW_WORDS if word[0] > "\u0e00" else word in _FOREIGN or not word.isascii() for word in plain)
    return len(line.read(Prose).words & _ENGLISH), foreign, len(plain)


def is_english(lines: list[Line]) -> bool:
    """Of a user's lines, newest first. Doubt counts against English, since it only leaves a value unchecked."""
    signs = [line.read(_signs) for line in lines]
    if not signs or signs[0][1] > signs[0][0]:
        return False
    english, foreign, words = map(sum, zip(*signs, strict=True))
    return english > foreign or (not foreign and words < _FEW_WORDS)
