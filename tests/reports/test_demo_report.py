from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from toolwatch.cli.demo.agents.scheduler import SCHEDULER
from toolwatch.cli.demo.story import Story
from toolwatch.cli.demo.traffic import Sender
from toolwatch.collector.worker import drain
from toolwatch.core.reports.build import build_report
from toolwatch.core.reports.rendering import render
from toolwatch.core.reports.week import Week


def test_the_demo_report_tells_how_the_strict_schema_changed_the_mistakes(engine, settings, product):
    now = datetime(2026, 11, 18, 14, tzinfo=UTC)
    week = Week.holding(now, settings.time_zone).shifted(-1)
    story = takewhile(lambda one: one.ended < week.end, Story(now, scale=0.25).conversations())
    bookings = (one for one in story if one.agent is SCHEDULER and one.ended > week.start - timedelta(days=7))
    with product.running("collector"), closing(Sender(product.otlp_url, "report")) as sender:
        sender.send(bookings)
    drain(engine, settings.model_copy(update={"date_order": {"": "dmy"}}))

    report = build_report(engine, settings, week, None, now)
    [change] = report.schema_changes
    effect = change.step.effect
    assert (change.tool, effect.verdict) == ("book_meeting", "better")
    assert (effect.silent.verdict, effect.rejected.verdict) == ("better", "worse")
    first_screen = render(report, "html", "").partition("Day by day")[0]
    assert "It traded silent mistakes for errors that the model recovers from." in first_screen
