"""Write docs/settings.md and docs/commands.md from the code. Run it with `make docs`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic.fields import FieldInfo

from toolwatch.cli.main import build_app
from toolwatch.core.settings import Settings

NOTICE = "<!-- Written by scripts/write_reference.py. Edit the code, then run `make docs`. -->"

SETTINGS_INTRODUCTION = """\
Settings are environment variables. Some also have [a flag](commands.md), which wins. An empty variable counts as unset.
Give every replica and every command the same settings.

The data directory is `~/.local/share/toolwatch` on Linux and `~/Library/Application Support/toolwatch` on macOS."""

COMMANDS_INTRODUCTION = """\
Commands work whether or not `toolwatch serve` is running. They find the database through `TOOLWATCH_DATABASE_URL` or
`TOOLWATCH_DATA_DIR`; see [settings](settings.md)."""


def _cell(text: str) -> str:
    one_line = " ".join(text.split())
    return one_line.replace("|", "\\|")


def _table(heads: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _default(field: FieldInfo) -> str:
    if field.default_factory:
        return "see above"
    if field.default in (None, [], {}):
        return ""
    if isinstance(field.default, bool):
        return f"`{str(field.default).lower()}`"
    return f"`{field.default}`"


def settings_page() -> str:
    rows = []
    for name, field in Settings.model_fields.items():
        assert field.description, f"the setting {name} has no docstring"
        rows.append((f"`TOOLWATCH_{name.upper()}`", _default(field), field.description))
    table = _table(("Variable", "Default", "Meaning"), rows)
    return "\n\n".join(["# Settings", NOTICE, SETTINGS_INTRODUCTION, table]) + "\n"


def _runnable_commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    """Yield each command that is not a group, with its full name."""
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        yield from _runnable_commands(f"{name} {word}", inner)


def _without_type(usage: str) -> str:
    """Drop Python's type name from an option's usage, but keep a list of choices."""
    return re.sub(r" <[^|>]*>", "", usage)


def _section(name: str, command: Any) -> Iterator[str]:
    """Yield the heading, help and table of parameters of one command."""
    context = typer.Context(command)
    arguments = [re.sub(r"[{}]", "", piece).upper() for piece in command.collect_usage_pieces(context)[1:]]
    yield f"## {' '.join([name, *arguments])}"
    yield command.help
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    if rows := [(f"`{_without_type(usage)}`", meaning.replace("[required]", "")) for usage, meaning in records]:
        yield _table(("Parameter", "Meaning"), rows)


def commands_page() -> str:
    commands = _runnable_commands("toolwatch", typer.main.get_command(build_app()))
    sections = [part for name, command in commands for part in _section(name, command)]
    return "\n\n".join(["# Commands", NOTICE, COMMANDS_INTRODUCTION, *sections]) + "\n"


DOCS = Path(__file__).parents[1] / "docs"
PAGES = {DOCS / "settings.md": settings_page, DOCS / "commands.md": commands_page}

if __name__ == "__main__":
    for path, write in PAGES.items():
        path.write_text(write(), encoding="utf-8")
