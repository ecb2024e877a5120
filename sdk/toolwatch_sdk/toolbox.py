"""The set of tools that an agent offers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, overload

from opentelemetry import trace

from . import telemetry
from .arguments import as_text, keywords_for
from .exceptions import explained
from .execution import Execution
from .providers import FORMS, Definition, Provider, schema_for
from .results import Result, ToolError, encodable, failure
from .tool import Tool, read_tool

Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_TIMEOUT = 15.0  # seconds
_DEFAULT_ATTEMPTS = 3
_LONGEST_NAME = 128  # a model in trouble can send a whole paragraph as a name


@dataclass
class _Call:
    name: str
    arguments: str
    result: Result | None = None


class Toolbox:
    """Tools whose arguments are checked, whose failures are explained to the model, and whose calls are traced.

    With `capture_content=False`, spans hold no arguments, results, messages or text of exceptions.
    """

    def __init__(
        self, *, capture_content: bool | None = None, tracer_provider: trace.TracerProvider | None = None
    ) -> None:
        self._capture = telemetry.captures_by_default() if capture_content is None else capture_content
        self._tracer = trace.get_tracer("toolwatch_sdk", tracer_provider=tracer_provider)
        self._tools: dict[str, Tool] = {}
        self._as_offered: dict[str, dict[str, str]] = {}  # span attributes, with the schema that the model last saw

    @overload
    def tool(
        self,
        function: Function,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        safe_to_repeat: bool = False,
        attempts: int = _DEFAULT_ATTEMPTS,
    ) -> Function: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        safe_to_repeat: bool = False,
        attempts: int = _DEFAULT_ATTEMPTS,
    ) -> Callable[[Function], Function]: ...

    def tool(
        self,
        function: Function | None = None,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        safe_to_repeat: bool = False,
        attempts: int = _DEFAULT_ATTEMPTS,
    ) -> Function | Callable[[Function], Function]:
        """Add a function, and return it unchanged. Only one that is `safe_to_repeat` gets more than one attempt."""

        def add(function: Function) -> Function:
            tool = read_tool(function, name, description, timeout, safe_to_repeat, attempts)
            if tool.name in self._tools:
                raise ValueError(f"there is already a tool named {tool.name}")
            self._tools[tool.name] = tool
            self._as_offered[tool.name] = telemetry.definition_attributes(tool, tool.schema)
            return function

        return add if function is None else add(function)

    def definitions(self, provider: Provider, *, strict: bool = False) -> list[Any]:
        """Return what to pass as `tools`. Gemini and MCP have no strict form, and take the whole schema as it is."""
        if provider not in FORMS:
            raise ValueError(f"unknown provider {provider!r}: choose from {', '.join(FORMS)}")
        schemas = [(tool, schema_for(tool, provider, strict)) for tool in self._tools.values()]
        self._as_offered |= {tool.name: telemetry.definition_attributes(tool, schema) for tool, schema in schemas}
        definitions: list[Definition] = [FORMS[provider](tool, schema, strict) for tool, schema in schemas]
        return [{"functionDeclarations": definitions}] if provider == "gemini" and definitions else definitions

    def conversation(
        self,
        conversation_id: str | None = None,
        user_text: str | None = None,
        *,
        history: Iterable[Any] = (),
        user_id: str | None = None,
        model: str | None = None,
        agent: str | None = None,
    ) -> AbstractContextManager[None]:
        """Wrap one turn: from the user's text to the answer. `history` is the chat messages before that text."""
        labels = {
            "gen_ai.conversation.id": conversation_id,
            "gen_ai.agent.name": agent,
            "gen_ai.request.model": model,
            "user.id": user_id,
        }
        return telemetry.turn_span(self._tracer, labels, history, user_text)

    def run(self, name: str, arguments: object = None, *, call_id: str | None = None) -> Result:
        """Make a call that the model asked for, with JSON text or a mapping. Mistakes are returned, never raised."""
        with self._traced(name, arguments, call_id) as call:
            call.result = self._prepare(call).run()
        assert call.result is not None
        return call.result

    async def arun(self, name: str, arguments: object = None, *, call_id: str | None = None) -> Result:
        """Do as `run`, from asyncio. A plain tool runs in a thread, and does not block the loop."""
        with self._traced(name, arguments, call_id) as call:
            call.result = await self._prepare(call).arun()
        assert call.result is not None
        return call.result

    def _prepare(self, call: _Call) -> Execution:
        """Find the tool and check the arguments, or raise `ToolError`."""
        if tool := self._tools.get(call.name):
            return Execution(tool, keywords_for(tool, call.arguments))
        nearest = get_close_matches(call.name, self._tools) or get_close_matches(call.name, self._tools, cutoff=0)
        suggestion = f"The nearest names are: {', '.join(nearest)}." if nearest else "Answer without a tool."
        raise ToolError(f"Unknown tool: {call.name}", code="unknown_tool", suggestion=suggestion)

    @contextmanager
    def _traced(self, name: str, arguments: object, call_id: str | None) -> Iterator[_Call]:
        """Put a span around the call, and turn whatever it raises into its result."""
        call = _Call(encodable(name)[:_LONGEST_NAME], as_text(arguments))
        attributes = telemetry.call_attributes(call.name, call_id, call.arguments, self._capture)
        attributes |= self._as_offered.get(call.name, {})
        with self._tracer.start_as_current_span(f"execute_tool {call.name}", attributes=attributes) as span:
            cause = None
            try:
                yield call
            except Exception as raised:
                error = explained(raised, call.name)
                call.result = failure(error)
                cause = error.__cause__
            except BaseException as interruption:  # the caller's own cancellation, which must not read as success
                span.set_attribute("error.type", type(interruption).__name__)
                span.set_status(trace.StatusCode.ERROR, "The call was cancelled.")
                raise
            assert call.result is not None
            telemetry.record_result(span, call.result, cause, self._capture)
