"""OTLP over HTTP."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from .compression import too_large
from .decoding import Signal
from .handler import THREADS, Handler
from .refusals import BadData, Refusal, Unavailable, Unsupported

JSON, PROTOBUF = "application/json", "application/x-protobuf"
_SIGNALS: dict[str, Signal | None] = {"/v1/traces": "traces", "/v1/logs": "logs", "/v1/metrics": None}
_HELD_REQUESTS = 2  # bodies in memory may add up to this many of the largest
_BODY_SECONDS = 60


def _answer(message: Message, is_json: bool, status: int = 200) -> Response:
    headers = {"Retry-After": str(Unavailable.RETRY_SECONDS)} if status == Unavailable.http_status else None
    body = MessageToJson(message, indent=None) if is_json else message.SerializeToString()
    return Response(body, status, headers, JSON if is_json else PROTOBUF)


class Endpoint:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._threads = ThreadPoolExecutor(THREADS)
        self._held = 0

    def routes(self) -> list[Route]:
        return [Route(path, partial(self._respond, signal), methods=["POST"]) for path, signal in _SIGNALS.items()]

    async def _respond(self, signal: Signal | None, request: Request) -> Response:
        content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_json = content_type == JSON
        chunks: list[bytes] = []
        try:
            with self._handler.counting():
                admit = partial(self._handler.admit, request.headers, grpc=False)
                # Checking a token may wait for the database.
                await asyncio.to_thread(admit) if "authorization" in request.headers else admit()
                if content_type not in (JSON, PROTOBUF, "application/protobuf"):
                    raise Unsupported("unknown content type", f"send {PROTOBUF} or {JSON}")
                await self._read(request, chunks)
                encoding = request.headers.get("content-encoding", "").strip().lower()
                export = partial(self._handler.export, signal, b"".join(chunks), encoding, is_json=is_json)
                return _answer(await asyncio.get_running_loop().run_in_executor(self._threads, export), is_json)
        except Refusal as refusal:
            return _answer(Status(code=refusal.rpc_code, message=str(refusal)), is_json, refusal.http_status)
        finally:
            self._held -= sum(map(len, chunks))

    async def _read(self, request: Request, chunks: list[bytes]) -> None:
        limit, size = self._handler.limit, 0
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large(limit)
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    size, self._held = size + len(chunk), self._held + len(chunk)
                    if size > limit:
                        raise too_large(limit)
                    if self._held > _HELD_REQUESTS * limit:
                        raise Unavailable("too many requests at once")
        except (ClientDisconnect, TimeoutError):
            raise BadData("the body did not arrive") from None
