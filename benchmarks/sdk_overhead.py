"""What toolwatch-sdk adds to a tool call, beside a bare call in a span. Run: python benchmarks/sdk_overhead.py"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from datetime import date
from typing import Annotated, Any, Literal

from opentelemetry.sdk.trace import TracerProvider
from pydantic import Field

from toolwatch_sdk import Toolbox

CALLS, ROUNDS = 500, 9
VALID = '{"date": "2027-04-03", "duration_minutes": 90, "room": "oak"}'
INVALID = '{"date": "03/04", "duration_minutes": "1h30", "room": "oak"}'
LARGE = json.dumps({"quantities": list(range(1000))})


def book(date: date, duration_minutes: Annotated[int, Field(ge=15, le=240)], room: Literal["oak", "pine"]) -> Any:
    return {"date": date, "duration_minutes": duration_minutes, "room": room}


async def book_async(date: date, duration_minutes: int, room: Literal["oak", "pine"]) -> Any:
    return book(date, duration_minutes, room)


def total(quantities: list[int]) -> int:
    return sum(quantities)


async def microseconds(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    for _ in range(CALLS):
        if isinstance(result := call(), Awaitable):
            await result
    return (time.perf_counter() - started) / CALLS * 1e6


async def main() -> None:
    provider = TracerProvider()  # spans are recorded; exporting them is a background cost that both sides share
    tracer, tools = provider.get_tracer("bare"), Toolbox(tracer_provider=provider, capture_content=True)
    tools.tool(book)
    tools.tool(book, name="book_inline", timeout=None)
    tools.tool(book, name="book_safe", safe_to_repeat=True)
    tools.tool(book_async)
    tools.tool(total)

    def bare() -> None:
        attributes = {"gen_ai.tool.name": "book", "gen_ai.tool.call.arguments": VALID}
        with tracer.start_as_current_span("execute_tool book", attributes=attributes) as span:
            span.set_attribute("gen_ai.tool.call.result", json.dumps(book(**json.loads(VALID))))

    cases: dict[str, Callable[[], Any]] = {
        "bare call in a span": bare,
        "run": lambda: tools.run("book", VALID),
        "run, timeout=None": lambda: tools.run("book_inline", VALID),
        "run, safe_to_repeat": lambda: tools.run("book_safe", VALID),
        "run, rejected": lambda: tools.run("book", INVALID),
        "run, a list of 1,000 numbers": lambda: tools.run("total", LARGE),
        "arun, async tool": lambda: tools.arun("book_async", VALID),
        "arun, plain tool": lambda: tools.arun("book", VALID),
    }
    with tools.conversation("benchmark", "Book Oak on 3 April for 1h30"):
        rounds = [{name: await microseconds(call) for name, call in cases.items()} for _ in range(ROUNDS)]
    best = {name: min(timings[name] for timings in rounds) for name in cases}
    for name, cost in best.items():
        print(f"{name:30}{cost:7.0f} µs{cost / best['bare call in a span']:7.1f}x")


if __name__ == "__main__":
    asyncio.run(main())
