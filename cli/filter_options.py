"""Flags that choose calls."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import UserError

if TYPE_CHECKING:
    from ..core.filters import Filter


def _option(help: str) -> typer.models.OptionInfo:
    return typer.Option(help=help, rich_help_panel="Filters", show_default=False)


Range = Annotated[str | None, _option("A period up to now, such as 24h or 7d.")]
Start = Annotated[str | None, _option("From this date or time, in UTC unless it has an offset.")]
End = Annotated[str | None, _option("Up to, and not including, this date or time.")]
Service = Annotated[str | None, _option("Only this service.")]
Tool = Annotated[str | None, _option("Only this tool.")]
Outcome = Annotated[str | None, _option("ok, invalid, unknown_tool, error or unknown.")]
Flag = Annotated[str | None, _option("Only calls with this kind of flag, such as duplicate.")]
Where = Annotated[list[str] | None, _option("Any filter of the API, such as suspect=true. Repeat for more.")]


def read(where: list[str] | None, **flags: str | None) -> "Filter":
    """The filter that the flags and the pairs of `--where` make."""
    from ..core.filters import FIELD_TYPES, filter_from

    query = {name: text for name, text in flags.items() if text is not None}
    for name, equals, text in (pair.partition("=") for pair in where or ()):
        if not equals or name not in FIELD_TYPES:
            raise UserError(f"--where takes NAME=VALUE, where NAME is one of: {', '.join(FIELD_TYPES)}")
        query[name] = text
    return filter_from(query)
