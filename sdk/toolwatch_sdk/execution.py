"""Run a tool within its time limit, and again where that is safe. Every failure leaves here as a `ToolError`."""

import asyncio
import inspect
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, TypeVar

import tenacity

from .exceptions import CHECK_FIRST, explained
from .results import Success, ToolError, success
from .tool import Tool

T = TypeVar("T")

_BACK_OFF = tenacity.wait_exponential(multiplier=0.25, max=8) + tenacity.wait_random(0, 0.1)


def _in_thread(work: Callable[[], T]) -> Future[T]:
    """Start the work in a daemon thread of its own."""
    # Python cannot stop a thread. With one for each call, a stuck tool blocks no other, nor the program's exit.
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), name="toolwatch-sdk", daemon=True).start()
    return future


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, ToolError) and error.retriable and not error.fields


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds before the next attempt: the back-off, or longer if the error asks for it."""
    error = state.outcome.exception() if state.outcome else None
    asked = getattr(error, "retry_after", None)
    return max(asked or 0, _BACK_OFF(state))


def _mark_as_seen(task: asyncio.Future[Success]) -> None:
    """Keep asyncio from reporting a late failure, which is already logged."""
    if not task.cancelled():
        task.exception()


class Execution:
    """One call. Its timeout covers every attempt and the pauses between them."""

    def __init__(self, tool: Tool, keywords: dict[str, Any]) -> None:
        self._tool = tool
        self._keywords = keywords
        self._deadline = time.monotonic() + (tool.timeout or math.inf)

    def run(self) -> Success:
        """Run the tool and wait for it, in a thread if it is async or has a time limit."""
        if self._tool.timeout is None and not self._tool.is_async:
            return self._attempts()
        future = _in_thread(self._attempts)
        try:
            return future.result(self._tool.timeout)
        except TimeoutError:
            raise self._timed_out() from None

    async def arun(self) -> Success:
        """Run the tool from asyncio."""
        # Not `wait_for`, which waits on for a tool that ignores its cancellation.
        task = asyncio.ensure_future(self._async_attempts())
        task.add_done_callback(_mark_as_seen)
        try:
            done, _ = await asyncio.wait([task], timeout=self._tool.timeout)
            if not done:
                raise self._timed_out()
        finally:
            task.cancel()
        if task.cancelled():
            raise self._explained(asyncio.CancelledError())
        return task.result()

    def _attempts(self) -> Success:
        if self._tool.safe_to_repeat:
            return tenacity.Retrying(**self._policy())(self._attempt)
        return self._attempt()

    async def _async_attempts(self) -> Success:
        if self._tool.safe_to_repeat:
            return await tenacity.AsyncRetrying(**self._policy())(self._async_attempt)
        return await self._async_attempt()

    def _policy(self) -> dict[str, Any]:
        return {
            "retry": tenacity.retry_if_exception(_is_transient),
            "wait": _pause,
            "stop": self._is_spent,
            "reraise": True,
        }

    def _is_spent(self, state: tenacity.RetryCallState) -> bool:
        """Tell whether no attempt is left, or no time for one."""
        next_start = time.monotonic() + state.upcoming_sleep
        return state.attempt_number >= self._tool.attempts or next_start >= self._deadline

    def _attempt(self) -> Success:
        data = self._call()
        return asyncio.run(self._finish_in_time(data)) if inspect.isawaitable(data) else success(data)

    async def _async_attempt(self) -> Success:
        inline = self._tool.is_async or self._tool.timeout is None
        data = self._call() if inline else await asyncio.wrap_future(_in_thread(self._call))
        return await self._finish(data) if inspect.isawaitable(data) else success(data)

    def _call(self) -> Any:
        try:
            data = self._tool.function(**self._keywords)
            return list(data) if inspect.isgenerator(data) else data
        except (Exception, SystemExit, asyncio.CancelledError) as error:  # plain code is never the one cancelled
            raise self._explained(error)  # noqa: B904 - it carries its cause

    async def _finish(self, pending: Awaitable[Any]) -> Success:
        try:
            return success(await pending)
        except (Exception, SystemExit) as error:
            raise self._explained(error)  # noqa: B904

    async def _finish_in_time(self, pending: Awaitable[Any]) -> Success:
        time_left = None if self._tool.timeout is None else self._deadline - time.monotonic()
        try:
            async with asyncio.timeout(time_left):
                return await self._finish(pending)
        except TimeoutError:
            raise self._timed_out() from None
        except asyncio.CancelledError as error:
            raise self._explained(error) from error

    def _explained(self, error: BaseException) -> ToolError:
        return explained(error, self._tool.name, safe_to_repeat=self._tool.safe_to_repeat)

    def _timed_out(self) -> ToolError:
        safe = self._tool.safe_to_repeat
        message = f"The call timed out after {self._tool.timeout:g} seconds."
        return ToolError(message, code="timeout", retriable=safe, suggestion=None if safe else CHECK_FIRST)
