"""Whether later calls show that a problem is back, or has got worse. Pure; `docs/issues.md` gives the rules."""

from collections.abc import Sequence
from typing import NamedTuple

from ..figures.problems import SMALLEST_SHARE
from ..statistics import ASKED_EVERY_MINUTE, ASKED_FOR_WEEKS, Share, Strictness, compare, total_share, wilson

WINDOWS = (25, 100, 400, 1600, 6400)  # so many of the newest calls are judged together
FEWEST_EPISODES = 5

_LEFT_BY_A_FIX = 0.25  # of the earlier rate
_AS_BAD_AS_BEFORE = 0.75
_BACK_AGAIN = 0.5
_WELL_ABOVE_AVERAGE = 1.5
_EXACT = 1e9  # calls: a rate out of so many has no doubt of its own


class Window(NamedTuple):
    """Some of the newest calls."""

    share: Share
    calls_per_episode: float = 1  # a conversation that loops is one piece of evidence, however many calls it makes


def rate_at_its_worst(steps: Sequence[Share]) -> Share:
    """The calls of the worst run of steps, if that stands out from the rest. Otherwise all of them.

    An hour's outbreak would vanish in its week's average, and the usual few errors would then look like no fix.
    """
    whole = total_share(steps)
    expected_rate = _WELL_ABOVE_AVERAGE * whole.rate

    def excess(share: Share) -> float:
        return share.hits - expected_rate * share.total

    worst = run = Share(0, 0)
    for step in steps:
        run = total_share([run, step]) if excess(run) > 0 else step
        worst = max(worst, run, key=excess)
    stands_out = compare(whole.without(worst), worst, ASKED_EVERY_MINUTE).verdict == "worse"
    return worst if stands_out else whole


def _is_worse(baseline: Share, window: Window, strictness: Strictness) -> bool:
    episodes = window.share.divided_by(window.calls_per_episode)
    return episodes.hits >= FEWEST_EPISODES and compare(baseline, episodes, strictness).verdict == "worse"


def _is_much_worse(baseline: Share, window: Window) -> bool:
    """Twice the rate, or for a high rate half of the good calls lost, and beyond chance at any number of looks."""
    least_rate = min(2 * baseline.rate, (1 + baseline.rate) / 2)
    in_episodes = baseline.divided_by(window.calls_per_episode)
    return window.share.rate >= least_rate and _is_worse(in_episodes, window, ASKED_FOR_WEEKS)


def sign_of_regression(before: Share, since_fix: Window, newest: Sequence[Window]) -> Share | None:
    """The calls that show that a fix never worked, or has stopped working. None if none do."""
    earlier_rate = wilson(*before).low
    tolerated = Share(max(_LEFT_BY_A_FIX * before.rate, SMALLEST_SHARE / 2) * _EXACT, _EXACT)
    if since_fix.share.rate >= _AS_BAD_AS_BEFORE * earlier_rate and _is_worse(tolerated, since_fix, ASKED_EVERY_MINUTE):
        return since_fix.share
    for window in newest:
        while_fixed = since_fix.share.without(window.share)
        if window.share.rate >= _BACK_AGAIN * earlier_rate and _is_much_worse(while_fixed, window):
            return window.share
    return None


def sign_of_worsening(before: Share, since_muted: Window, newest: Sequence[Window]) -> Share | None:
    """The calls that show a problem to be much worse than when it was muted. None if none do."""
    return next((window.share for window in (*newest, since_muted) if _is_much_worse(before, window)), None)
