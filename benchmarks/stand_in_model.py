"""A model on loopback that speaks each provider's protocol, and says what it is told to."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50  # reported for every answer


class Request(NamedTuple):
    path: str
    headers: dict[str, str]  # by lower-case name
    body: Any

    @property
    def question(self) -> str:
        """The text of the last message, in any protocol."""
        message = (self.body.get("messages") or self.body["contents"])[-1]
        return "".join(part.get("text", "") for part in message.get("content") or message["parts"])


class Response(NamedTuple):
    status: int
    body: Any
    headers: tuple[tuple[str, str], ...] = ()


class StandIn(NamedTuple):
    url: str
    requests: list[Request]


def answering(request: Request, text: str, *, refused: bool = False) -> Response:
    """A response with this text, in the protocol that the request's path belongs to."""
    if request.path.endswith("/chat/completions"):
        message = {"role": "assistant", "content": text} | ({"content": None, "refusal": text} if refused else {})
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    elif "/messages" in request.path:
        body = {"id": "1", "type": "message", "role": "assistant", "model": "m"}
        body |= {"content": [{"type": "text", "text": text}], "stop_reason": "refusal" if refused else "end_turn"}
        body |= {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}}
    elif request.path.endswith("/converse"):
        usage = {
            "inputTokens": INPUT_TOKENS,
            "outputTokens": OUTPUT_TOKENS,
            "totalTokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        body = {"output": {"message": {"role": "assistant", "content": [{"text": text}]}}, "usage": usage}
        body |= {"stopReason": "content_filtered" if refused else "end_turn"}
    else:
        content = {"role": "model", "parts": [{"text": text}]}
        body = {"candidates": [{"content": content, "finishReason": "SAFETY" if refused else "STOP"}]}
        body |= {"usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}}
    return Response(200, body)


@contextmanager
def stand_in_model(reply: Callable[[Request], str | Response]) -> Iterator[StandIn]:
    """`reply` gives the model's text, or a whole response."""
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
            requests.append(request)
            replied = reply(request)
            response = answering(request, replied) if isinstance(replied, str) else replied
            content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            with suppress(ConnectionError):  # the client has stopped waiting
                self.send_response(response.status)
                for name, value in (dict(response.headers) | {"content-length": str(len(content))}).items():
                    self.send_header(name, value)
                if "content-type" not in dict(response.headers):
                    self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield StandIn(f"http://127.0.0.1:{server.server_address[1]}", requests)
        finally:
            server.shutdown()
