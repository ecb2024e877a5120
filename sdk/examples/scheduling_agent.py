"""A room-booking agent for any OpenAI-compatible endpoint.

    export OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=unused
    python scheduling_agent.py --model qwen3 "Book Oak on 3 April for 1h30"

Its calls go to the collector at OTEL_EXPORTER_OTLP_ENDPOINT, or else to a Toolwatch on this machine.
"""

import argparse
import json
from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import uuid4

from openai import OpenAI
from pydantic import Field

from toolwatch_sdk import Toolbox, ToolError, setup_tracing

Room = Literal["oak", "maple", "pine"]

MOST_STEPS = 8

tools = Toolbox()
taken: set[tuple[date, Room]] = set()


@tools.tool
def book_meeting(date: date, duration_minutes: Annotated[int, Field(ge=15, le=240)], room: Room) -> dict[str, Any]:
    """Book a meeting room. Use only after the user has confirmed the exact date. Do not use it to see what is free.

    Args:
        date: The day of the meeting, as YYYY-MM-DD.
        duration_minutes: Its length in minutes, such as 90 for an hour and a half.
        room: The room to reserve.
    """
    if (date, room) in taken:
        raise ToolError(f"The {room} room is taken that day.", code="room_taken", suggestion="Offer another room.")
    taken.add((date, room))
    return {"date": date, "duration_minutes": duration_minutes, "room": room}


@tools.tool(safe_to_repeat=True)
def list_free_rooms(date: date) -> list[Room]:
    """List the rooms that are free on a day. Use when the user asks what is available. Do not use it to reserve one.

    Args:
        date: The day to look at, as YYYY-MM-DD.
    """
    return [room for room in ("oak", "maple", "pine") if (date, room) not in taken]


def answer(client: OpenAI, model: str, conversation_id: str, messages: list[Any], text: str) -> str:
    """Take one turn, and add it to `messages`."""
    with tools.conversation(conversation_id, text, history=messages, model=model):
        messages.append({"role": "user", "content": text})
        for _ in range(MOST_STEPS):
            offered = tools.definitions("openai", strict=True)
            reply = client.chat.completions.create(model=model, messages=messages, tools=offered).choices[0].message
            messages.append(reply.model_dump(exclude_none=True))
            calls = [call for call in reply.tool_calls or () if call.type == "function"]
            if not calls:
                return reply.content or ""
            for call in calls:
                result = tools.run(call.function.name, call.function.arguments, call_id=call.id)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return "Sorry, I could not finish that."


def main() -> None:
    parser = argparse.ArgumentParser(description="Book meeting rooms by asking.")
    parser.add_argument("--model", required=True, help="a model that the endpoint serves")
    parser.add_argument("turns", nargs="+", help="what the user says, one argument for each turn")
    options = parser.parse_args()

    setup_tracing("scheduling-agent")
    client, conversation_id = OpenAI(), uuid4().hex
    today = f"{datetime.now().astimezone():%A %Y-%m-%d}"
    messages = [{"role": "system", "content": f"You book meeting rooms in London. Today is {today}."}]
    for text in options.turns:
        print(answer(client, options.model, conversation_id, messages, text))


if __name__ == "__main__":
    main()
