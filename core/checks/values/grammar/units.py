"""Units of measure, by the words that stand for them."""

from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float  # in the dimension's base unit
    exact: bool = True  # false where people round a conversion: a month is 30 or 31 days, a mile 1.6 km


def _units(dimension: str, *rows: tuple[float, str], exact: bool = True) -> dict[str, Unit]:
    """The first word of a row names the unit, and a plural stands for its singular too."""
    return {
        spelling: Unit(words.split()[0], dimension, size, exact)
        for size, words in rows
        for word in words.split()
        for spelling in (word, word.removesuffix("s") if len(word) > 3 or word == "hrs" else word)
    }


UNITS = {
    **_units(
        "time",
        (0.001, "milliseconds ms millis msecs"),
        (1, "seconds secs s"),
        (60, "minutes mins mn"),
        (3600, "hours hrs h"),
        (86_400, "days d"),
        (86_400, "nights"),
        (604_800, "weeks wks w"),
        (1_209_600, "fortnights"),
    ),
    **_units("time", (2_629_800, "months"), (31_557_600, "years yrs"), exact=False),
    **_units(
        "money",
        (1, "dollars bucks usd $"),
        (1, "euros eur €"),
        (1, "pounds quid gbp £"),
        (1, "yen jpy ¥"),
        (1, "rupees inr ₹"),
        (1, "francs chf"),
        (0.01, "cents pence pennies ¢"),
    ),
    **_units(
        "length",
        (0.001, "millimetres millimeters mm"),
        (0.01, "centimetres centimeters cm"),
        (1, "metres meters m"),
        (1000, "kilometres kilometers km kms"),
    ),
    **_units("length", (0.0254, "inches inch"), (0.3048, "feet foot ft"), (1609.344, "miles mi"), exact=False),
    **_units("mass", (0.001, "milligrams mg"), (1, "grams g"), (1000, "kilograms kilos kg kgs"), (1e6, "tonnes")),
    **_units("mass", (28.35, "ounces oz"), (453.592, "lbs lb"), exact=False),
    **_units("volume", (0.001, "millilitres milliliters ml"), (1, "litres liters l")),
    **_units(
        "data",
        (1, "bytes"),
        (2**10, "kilobytes kb kib"),
        (2**20, "megabytes mb mib"),
        (2**30, "gigabytes gb gib gigs"),
        (2**40, "terabytes tb tib"),
        exact=False,
    ),
    **_units("share", (0.01, "percent percentage pct %")),
    **_units("temperature", (1, "degrees ° celsius fahrenheit")),
}

# "30m" and "5 pounds" each mean two things.
SECOND_MEANING = {"m": UNITS["minutes"], "pound": UNITS["lb"], "pounds": UNITS["lb"]}
