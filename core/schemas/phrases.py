"""Figures and names as they read in a sentence."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """A rate that is not 0 or 1 never reads as either."""
    if 0 < rate < 0.0005:
        return "<0.1%"
    if 0.9995 <= rate < 1:
        return ">99.9%"
    return f"{rate:.0%}" if rate in (0, 1) else f"{rate:.1%}"


def points(change: float) -> str:
    """A difference of two rates, in percentage points."""
    return f"{change * 100:+.1f}".replace("-", "−")


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)
