"""Tools that a language model cannot misuse, already instrumented."""

from .providers import Provider
from .results import Failure, Result, Success, ToolError
from .telemetry import setup_tracing
from .toolbox import Toolbox

__all__ = ["Failure", "Provider", "Result", "Success", "ToolError", "Toolbox", "setup_tracing"]
