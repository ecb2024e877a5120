"""Tell a number that the model worked out from one that it misread."""

import re
from itertools import combinations
from math import isclose

from rapidfuzz.distance import OSA

from .grammar.dates import read_dates
from .grammar.quantities import Quantity, read_quantities
from .grammar.times import read_times
from .passages import MOST_PARSED, Passage
from .trails.amounts import Amount, AmountTrail, counts_people, equals

_STEPS = re.compile(
    r"\b(?:(?:more|less|fewer)(?! than| \w+ly\b)|extra|another|additional|increase|decrease|raise|reduce"
    r"|lower|extend|shorten|longer|shorter|plus|minus|double|triple|twice"
    r"|(?:me|myself) and|with my|my \w+ and (?:i|me|myself))\b"
)
_ADDS = re.compile(r"\b(?:add|remove)\b")  # to an earlier number, if there can be one
_SHARES = re.compile(r"%|\b(?:percent|half(?! a)|split|tenth|convert)\b")
_SUMS = re.compile(r"\b(?:each|per|total|sum|rest|remaining|difference|discount|tip|tax|back|off)\b")


def is_exchanged(own: Amount, said: Quantity) -> bool:
    """From one currency or temperature scale into another."""
    if own.dimension == "temperature":
        return any(
            abs(own.number - degrees) < 1 for degrees in (said.amounts[0] * 1.8 + 32, (said.amounts[0] - 32) / 1.8)
        )
    if own.dimension != "money" or not own.unit or not said.unit:
        return False
    return own.unit.size == said.unit.size and own.unit.name != said.unit.name


def is_misreading(own: Amount, said: Quantity) -> bool:
    """A part of "1h30", or the right digits with the decimal mark lost."""
    if said.pieces:
        return own.number in said.pieces and said.amounts[0] < 8  # "14h30" is more likely a time of day
    return said.amounts[0] % 1 != 0 and any(isclose(said.amounts[0] * scale, own.number) for scale in (10, 100, 1000))


def is_slip(own: Amount, said: Quantity, passage: Passage) -> bool:
    """A zero too many or too few, or a number that was left in the user's unit."""
    amount = said.amounts[0]
    if amount <= 1 or _SHARES.search(passage.folded, 0, MOST_PARSED):
        return False
    if own.unit and (unit := said.unit_of(own.dimension)):
        if unit.dimension != own.dimension:
            return False
        if amount == own.number:
            return unit.size != own.unit.size
        amount *= unit.size / own.unit.size
    return isclose(own.number, amount * 10) or isclose(own.number * 10, amount)


def is_transposed(own: Amount, said: Quantity) -> bool:
    """4281 for 4821."""
    written, meant = f"{own.number:.15g}", f"{said.amounts[0]:.15g}"
    return written != meant and sorted(written) == sorted(meant) and OSA.distance(written, meant) == 1


def adds_up(trail: AmountTrail, passage: Passage) -> bool:
    """Whether it is the sum or the product of two numbers in the passage."""
    own, people = trail.argument.meaning, counts_people(trail.argument.parameter)
    for one, other in combinations([quantity for quantity in passage.read(read_quantities)[:8] if quantity.firm], 2):
        alike = one.unit == other.unit and (one.unit or one.nouns[:1] == other.nouns[:1] or people)
        total = Quantity(0, 0, (one.amounts[0] + other.amounts[0],), one.unit)
        if alike and equals(own, total) and not trail.counts_another(one) and not trail.counts_another(other):
            return True
        if 1 not in (one.amounts[0], other.amounts[0]) and isclose(one.amounts[0] * other.amounts[0], own.number):
            return True
    return False


def is_derived(trail: AmountTrail) -> bool:
    own, scene, conflict = trail.argument.meaning, trail.scene, trail.conflict
    for passage in [conflict.passage] if conflict else scene.user_passages[:2]:
        text = passage.folded[:MOST_PARSED]
        near = text[max(0, conflict.start - 40) : conflict.end + 15] if conflict else text
        if passage.role == "user":
            if _STEPS.search(near) or (_ADDS.search(near) and sum(one.role != "system" for one in scene.passages) > 1):
                return True
            if own.dimension == "money" and (_SHARES.search(text) or _SUMS.search(text)):
                return True
        if not trail.assessment and adds_up(trail, passage):
            return True
    if own.dimension != "time" or conflict:
        return False
    # "From 2 to 3:30" and "Monday to Thursday" give a length without saying it.
    return any(
        sum(len(passage.read(reader)) for passage in scene.user_passages[:4]) > 1 for reader in (read_times, read_dates)
    )
