"""Give a day its verdict, once its trail has been followed."""

from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, match, mismatch, shown, unchecked
from ..grammar.dates import read_dates
from ..grammar.said_date import Parts, SaidDate
from ..scene import Scene
from .date_order import order_of, usual_order
from .days import DayTrail
from .derived_days import excuse_for, lengths_given


def _check_order(trail: DayTrail, quote: Quote, said: SaidDate, month_first: Parts) -> Assessment:
    """Decide whether a mention such as "03/04" was read the way that the user meant it."""
    day = trail.argument.meaning.day
    for passage in trail.scene.spoken:
        for other in passage.read(read_dates)[:20]:
            if not other.month_first and other.parts.month and trail.fits(trail.argument, other, passage):
                return match(Quote(passage, other.start, other.end))
    if order := order_of(said, day.year, trail.scene):
        meant = said.parts if order == "dmy" else month_first
        if trail.has_parts(meant, day):
            return match(quote)
        return mismatch(quote, trail.argument.value, meaning=meant.day_and_month(), literal=True)
    is_east_asian = max(quote.passage.text) > "\u2e80"
    if (is_east_asian or trail.has_parts(said.parts, day)) and not trail.scene.english:
        return match(quote)  # the day comes first in other languages, but for those of East Asia
    if (usual := usual_order(trail.scene)) and trail.has_parts(said.parts if usual == "dmy" else month_first, day):
        return unchecked("It is read in the order that is usual where the agent works.", quote)
    readings = f"{said.parts.day_and_month()} or {month_first.day_and_month()}"
    reason = f"{shown(quote.text)} can be {readings}, and nothing says which."
    return Assessment("ambiguous", reason, quote, literal=True)


def _wrong_year(trail: DayTrail) -> Assessment | None:
    """Flag a call whose days are all years before the period asked for, as from a model that misjudges the date."""
    request, todays = trail.scene.request, trail.scene.todays
    period = next((said for said in request.read(read_dates) if said.period and said.days), None)
    if not todays or not period or not period.days or "year" in request.folded or trail.scene.research:
        return None
    first = min(first for first, _ in period.days(todays[0]))
    days = [peer.day for peer in trail.scene.peers if peer.day]
    if any((first - day).days < 366 or trail.is_likely_year(day) for day in days):
        return None
    return mismatch(Quote(request, period.start, period.end), trail.argument.value, meaning=f"in {first.year}")


def _wrong_length(trail: DayTrail) -> Assessment | None:
    """Flag an end that is not the start plus the one length that the user gave."""
    starts = [peer.day for peer in trail.scene.arguments if peer.day and peer.parameter.side == "from"]
    if trail.argument.parameter.side != "to" or len(starts) != 1 or len(lengths := lengths_given(trail)) != 1:
        return None
    if sum(peer.day is not None for peer in trail.scene.arguments) > 2:
        return None  # the length may be that of a third date, such as a deadline
    quote, spans = lengths[0]
    days = (trail.argument.meaning.day - starts[0]).days
    says_when = quote.lead.endswith(("in ", "after ")) or quote.passage.folded.startswith(" ago", quote.end)
    if days in spans or says_when or quote.text.startswith("every"):
        return None
    return Assessment("mismatch", f"{quote.told}, but it ends {days} days after it starts.", quote)


def check_day(argument: Argument, scene: Scene) -> Assessment:
    trail = DayTrail(argument, scene)
    if found := trail.follow():
        said = trail.source_mention
        if trail.source and said and said.month_first:
            return _check_order(trail, trail.source, said, said.month_first)
        return found
    if excuse := excuse_for(trail):
        return match(trail.source) if trail.source else excuse
    if not trail.conflict or not (said := trail.conflict_mention):
        return _wrong_year(trail) or _wrong_length(trail) or CHOSEN
    day = trail.argument.meaning.day
    readings = trail.days_meant(said) if said.days and trail.scene.todays else []
    meant = min(readings, key=lambda reading: abs(reading - day), default="")
    is_swapped = (said.parts.month, said.parts.day) == (day.day, day.month)
    return trail.blame(trail.conflict, meaning=str(meant), literal=is_swapped)
