"""A tool's grade. `docs/reports.md` gives the formula."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..checks.lint import Problem
from .model import Figures

FEWEST_GRADED_CALLS = 20
SILENT_COST, REJECTED_COST = 2, 0.25  # beside 1 for a call that fails for good, which the user at least sees
LETTERS = {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}


@dataclass(frozen=True)
class Grade:
    score: int
    letter: str


def grade_of(figures: Figures, problems: Iterable[Problem]) -> Grade | None:
    """None for too few calls. Other errors and slow calls cost nothing: they are not the schema's doing."""
    if figures.calls < FEWEST_GRADED_CALLS:
        return None
    cost = SILENT_COST * figures.silent + figures.unrecovered + figures.replaced
    cost += REJECTED_COST * (figures.rejected - figures.unrecovered)
    severities = [problem.severity for problem in problems]
    lint = min(15, 5 * severities.count("error")) + min(5, severities.count("warning"))
    score = max(0, round(100 - 100 * cost / figures.calls - lint))
    return Grade(score, next(letter for letter, lowest in LETTERS.items() if score >= lowest))
