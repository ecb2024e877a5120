"""Compare a number with a quantity: the same in another unit, a misreading of it, or worked out from it."""

from collections.abc import Sequence
from itertools import combinations, permutations
from math import isclose, log10, pi

from msgspec import Struct
from rapidfuzz.distance import OSA

from .grammar.quantities import Quantity
from .grammar.units import UNITS, Unit, convert, sizes_of

_ROUNDING = 0.005  # of a converted amount
_TEMPERATURE_SCALES = (UNITS["celsius"], UNITS["fahrenheit"], UNITS["kelvin"])


class Amount(Struct):
    """A number that a call sent, with what its parameter says about it."""

    number: float
    unit: Unit | None
    dimension: str | None
    scale: float = 1  # a million, where the parameter is in millions


def _is_rounded(exact: float, number: float, slack: float) -> bool:
    """Whether the number is the exact one to fewer digits."""
    is_whole = number % 1 == 0 and abs(exact) >= 5 and abs(exact - number) < 1
    has_decimals = number % 1 != 0 and number in (round(exact, 1), round(exact, 2))
    return is_whole or has_decimals or isclose(exact, number, rel_tol=max(slack, _ROUNDING))


def _equals_converted(number: float, amount: float, unit: Unit, into: Unit) -> bool:
    exact = convert(amount, unit, into)
    if (unit.size, unit.zero) == (into.size, into.zero) or unit.dimension in ("money", "share"):
        return isclose(exact, number)
    # Feet are a whole number of inches, and years of months.
    ratio = max(unit.size / into.size, into.size / unit.size)
    is_exact = not unit.dimension.startswith("data") and isclose(ratio, round(ratio))
    return _is_rounded(exact, number, 0 if is_exact else max(unit.slack, into.slack))


def _equals_amount(own: Amount, number: float, amount: float, said: Quantity) -> bool:
    unit = said.unit_of(own.dimension)
    if unit and own.unit:
        return _equals_converted(number * own.scale, amount, unit, own.unit)
    if isclose(amount, number * own.scale) or (own.scale != 1 and amount == number):
        return True
    if own.unit and not said.units:
        # A bare number is in the parameter's unit, but "20" may be dollars for cents, or a percentage for a fraction.
        return own.unit.dimension in ("money", "share") and any(isclose(amount * by, number) for by in (100, 0.01))
    if own.dimension == "temperature" and said.unit_of("angle"):  # "72 degrees", on a scale that nobody named
        return any(abs(convert(amount, one, other) - number) < 1 for one, other in permutations(_TEMPERATURE_SCALES, 2))
    if own.unit:
        return False
    return any(_equals_in_usual_unit(number, amount, one, own.dimension) for one in ((unit,) if unit else said.units))


def _equals_in_usual_unit(number: float, amount: float, unit: Unit, dimension: str | None) -> bool:
    """For a parameter that names no unit. If even its dimension is unknown, 90 minutes is not taken for 1.5."""
    sizes = [size for size in sizes_of(unit.dimension) if dimension or size <= unit.size or size == 1]
    usual = [Unit("", unit.dimension, size, unit.slack) for size in sizes]
    targets = _TEMPERATURE_SCALES if unit.dimension == "temperature" else usual
    return any(_equals_converted(number, amount, unit, into) for into in targets)


def equals(own: Amount, said: Quantity) -> bool:
    """Whether they mean the same. The model may add a minus, as for a debit or a step down, but not drop one."""
    for amount in said.amounts:
        if said.unit is UNITS["radians"] and own.number % 1 and _is_rounded(amount, own.number, 0):
            return True  # a multiple of pi has to be rounded
        if _equals_amount(own, own.number, amount, said):
            return True
        if (own.number < 0 or own.dimension == "money") and _equals_amount(own, -own.number, amount, said):
            return True
    return False


def in_own_unit(own: Amount, said: Quantity) -> float:
    """What the model should have sent for the quantity."""
    unit = said.unit_of(own.dimension)
    return (convert(said.amounts[0], unit, own.unit) if unit and own.unit else said.amounts[0]) / own.scale


def is_other_currency(own: Amount, said: Quantity) -> bool:
    unit = said.unit_of("money")
    return bool(unit and own.unit and own.unit.size == unit.size and own.unit.name != unit.name)


def is_misreading(own: Amount, said: Quantity) -> bool:
    """A part of "1h30", or the right digits with the decimal mark lost."""
    amount = said.amounts[0]
    if len(said.parts) == 2 and said.units and amount < 8:  # "14h30" is more likely a time of day
        large, small = said.parts
        return own.number in (large, small, large * 100 + small, large + small / 100, large * 60, large + small)
    return amount % 1 != 0 and any(isclose(amount * factor, own.number) for factor in (10, 100, 1000))


def is_slip(own: Amount, said: Quantity) -> bool:
    """Zeros too many or too few, a lost minus or pi, or a number that was left in the user's unit."""
    meant = in_own_unit(own, said)
    if not meant or not own.number or abs(said.amounts[0]) == 1:
        return False
    zeros = log10(abs(own.number)) - log10(abs(meant))
    return (
        own.number == said.amounts[0] or isclose(own.number * pi, meant) or isclose(zeros, round(zeros), abs_tol=1e-9)
    )


def is_transposed(own: Amount, said: Quantity) -> bool:
    """4281 for 4821."""
    written, meant = f"{own.number:.15g}", f"{said.amounts[0]:.15g}"
    return written != meant and sorted(written) == sorted(meant) and OSA.distance(written, meant) == 1


def _combined(first: float, second: float, one: Quantity, other: Quantity) -> list[float]:
    """What one step of arithmetic makes of two quantities, whose amounts are given."""
    results: list[float] = []
    if one.unit == other.unit:
        results.append(first + second)
        if one.unit or not other.nouns or one.nouns == other.nouns:
            results.append(abs(first - second))
    if not {first, second} & {0, 1}:
        results += first * second, first / second, second / first
    for whole, percent, said in ((first, second, other), (second, first, one)):
        if said.unit is UNITS["%"]:
            results += (whole * share / 100 for share in (percent, 100 - percent, 100 + percent))
    return results


def follows_from(own: Amount, quantities: Sequence[Quantity]) -> bool:
    """Whether it is one step from two of the quantities, the sum of them all, or what a percentage leaves."""
    results = [sum(in_own_unit(own, said) for said in quantities)] if len(quantities) > 2 else []
    for one, other in combinations(quantities, 2):
        results += _combined(one.amounts[0], other.amounts[0], one, other)
        results += _combined(in_own_unit(own, one), in_own_unit(own, other), one, other)
    for said in quantities:
        if said.unit is UNITS["%"] and said.amounts[0] > 50:
            results += 100 - said.amounts[0], 1 - said.amounts[0] / 100
    return any(isclose(result, own.number, rel_tol=1e-4) for result in results)
