"""A conversation that leaves a word in every place where content is kept."""

from datetime import timedelta

from sqlalchemy import func, update

from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, tool, user
from toolwatch.core.access.actor import Actor
from toolwatch.core.calls.tables import facts, traces
from toolwatch.core.privacy import retention, service
from toolwatch.core.review.examples import add_example_labels
from toolwatch.core.review.tables import items

BOOK = tool("book", ["title"], title={"type": "string"}, duration_minutes={"type": "integer"})


def booking(word, conversation=None, user_id=None, trace=None, parent=None, call_id=None):
    """Two calls: one that is rejected, and one that stores 30 minutes for "1h30"."""
    trace, labels = trace or new_trace(), {"session.id": conversation, "user.id": user_id}
    first, second = (call_id or f"call_{new_trace().hex()}" for _ in range(2))
    bad, good = {"title": [word]}, {"title": word, "duration_minutes": 30}
    history = [
        user(f"Book {word} for 1h30"),
        asks((first, "book", bad)),
        answers((first, f"Error: invalid arguments: title: ['{word}'] is not of type 'string'")),
        asks((second, "book", good)),
        answers((second, {"booked": word})),
    ]
    return [
        chat(trace, history[:1], history[1], [BOOK], labels, parent=parent),
        chat(trace, history[:3], history[3], [BOOK], labels, parent=parent),
        execution(trace, "book", good, {"booked": word}, second, labels, parent=parent),
        chat(trace, history, says(f"{word} is booked"), [BOOK], labels, parent=parent),
    ]


def review_all(engine, settings):
    add_example_labels(engine, settings, lambda call: "duration_minutes")


def let_pass(engine, **time):
    """Make all that is stored older by this much."""
    with engine.begin() as connection:
        for column in (facts.c.received_at, traces.c.received_at, traces.c.recheck_at, items.c.created_at):
            # In UTC, because Citus refuses an update that depends on the session's time zone.
            earlier = func.timezone("UTC", func.timezone("UTC", column) - timedelta(**time))
            connection.execute(update(column.table).values({column: earlier}))


def expire(pipeline, **settings):
    return retention.expire(pipeline.engine, pipeline.settings.model_copy(update=settings))


def erase(pipeline, conversation=None, user=None):
    admin = Actor(pipeline.engine, pipeline.settings, "ann", "admin")
    return service.erase(admin, service.target_of(conversation, user))
