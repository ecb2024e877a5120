"""Record one conversation of a real stack, with a scripted model and an OTLP receiver on loopback.

Usage: python record.py STACK NAME [--session], in an environment that has the stack and the settings to record.
"""

import asyncio
import gzip
import json
import os
import sys
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

QUESTION = "Where is parcel P-1001? Note that it should be left with the neighbour at the green door."
ARGUMENTS = {"parcel": "P-1001", "note": "it should be left with the neighbour at the green door"}
SCHEMA = {"type": "object", "properties": {name: {"type": "string"} for name in ARGUMENTS}}
TOOLS = [{"type": "function", "function": {"name": "track", "description": "Find a parcel.", "parameters": SCHEMA}}]
bodies = []


def track(parcel: str, note: str) -> str:
    """Find a parcel."""
    return f"{parcel} is in transit"


def completion(messages):
    if messages[-1]["role"] == "tool":
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": "It is in transit."}}
    else:
        function = {"name": "track", "arguments": json.dumps(ARGUMENTS)}
        call = {"id": f"call_{os.urandom(12).hex()}", "type": "function", "function": function}
        choice = {"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
    return {
        "id": f"chatcmpl-{os.urandom(12).hex()}",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted-1",
        "choices": [{"index": 0, **choice}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, answer = self.rfile.read(int(self.headers["content-length"])), b""
        if self.path == "/v1/traces":
            bodies.append(body)
        else:
            answer = json.dumps(completion(json.loads(body)["messages"])).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


def loop(create):
    messages = [{"role": "user", "content": QUESTION}]
    reply = create(model="scripted-1", messages=messages, tools=TOOLS).choices[0].message
    answer = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": track(**ARGUMENTS)}
    create(model="scripted-1", messages=[*messages, reply.model_dump(exclude_none=True), answer], tools=TOOLS)


def openai_otel():
    from openai import OpenAI
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()
    loop(OpenAI().chat.completions.create)


def litellm_otel():
    import time
    from functools import partial

    import litellm

    litellm.callbacks = ["otel"]
    loop(partial(litellm.completion, custom_llm_provider="openai"))
    time.sleep(2)  # its callbacks run in another thread


def agent_framework():
    from agent_framework import Agent
    from agent_framework.openai import OpenAIChatCompletionClient

    agent = Agent(client=OpenAIChatCompletionClient(model="scripted-1"), tools=[track])
    asyncio.run(agent.run(QUESTION))


def langgraph():
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="scripted-1"), [track])
    agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})


def langgraph_openinference():
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
    langgraph()


def langgraph_openllmetry():
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument()
    langgraph()


STACKS = [openai_otel, litellm_otel, agent_framework, langgraph_openinference, langgraph_openllmetry]


def main(stack, name, *options):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="none", LITELLM_LOCAL_MODEL_COST_MAP="True")
    provider = TracerProvider(resource=Resource({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/traces")))
    trace.set_tracer_provider(provider)
    turn = trace.get_tracer("app").start_as_current_span("turn", attributes={"gen_ai.conversation.id": name})
    with turn if "--session" in options else nullcontext():
        next(each for each in STACKS if each.__name__ == stack)()
    provider.shutdown()
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    (folder / "traces.pb.gz").write_bytes(gzip.compress(b"".join(bodies), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
