"""toolwatch lint"""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...core.errors import UserError

app = typer.Typer()


@app.command()
def lint(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Tool definitions in any provider's form, or an MCP tools/list answer. - is standard input."
        ),
    ] = None,
    form: Annotated[Literal["text", "json"], typer.Option("--format", help="For people or for programs.")] = "text",
    provider: Annotated[
        Literal["openai", "anthropic", "gemini", "mcp"] | None,
        typer.Option(help="Also apply this provider's limits, and those of its strict mode.", case_sensitive=False),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="Rules to switch off, beside TOOLWATCH_LINT_IGNORE. Repeat, or use commas.")
    ] = None,
    fail_on: Annotated[
        Literal["error", "warning", "note"], typer.Option(help="The mildest problem that gives exit status 1.")
    ] = "error",
    notes: Annotated[bool, typer.Option("--notes", help="List the notes however many there are.")] = False,
    rules: Annotated[bool, typer.Option("--rules", help="List the rules, and check nothing.")] = False,
) -> None:
    """Check tool definitions. Needs no database. Exits with 1 on errors."""
    from ...core import jsontext
    from ...core.checks import lint as linter
    from ..definition_files import read_definition_file
    from ..lint_output import problem_lines, rule_lines

    if rules:
        typer.echo("\n".join(rule_lines(set(linter.RULES))))
        return
    if not files:
        raise UserError("name a file of tool definitions, or - for standard input")
    # Loading every setting would double the time of this command.
    ignored = re.findall(r"[^,\s]+", ",".join([*(ignore or ()), os.environ.get("TOOLWATCH_LINT_IGNORE", "")]))
    linter.check_rule_names(ignored)

    tools, by_file, unread = 0, dict[str, list[linter.Violation]](), list[str]()
    for file in dict.fromkeys(files):
        try:
            definitions = read_definition_file(file)
        except UserError as error:
            unread.append(str(error))
            typer.echo(f"toolwatch: {error}", err=True)
            continue
        tools += len(definitions)
        by_file[str(file)] = linter.lint(definitions, provider, ignored)

    problems = [{"file": jsontext.storable(file), **vars(one)} for file, found in by_file.items() for one in found]
    counts = {severity: sum(one["severity"] == severity for one in problems) for severity in linter.SEVERITIES}
    if form == "json":
        totals = {f"{severity}s": count for severity, count in counts.items()}
        unreadable = list(map(jsontext.storable, unread))
        typer.echo(jsontext.dump({"tools": tools, **totals, "problems": problems, "unreadable": unreadable}).encode())
    elif by_file:
        typer.echo("\n".join(problem_lines(by_file, tools, notes or fail_on == "note")))
    failing = linter.SEVERITIES[: linter.SEVERITIES.index(fail_on) + 1]
    if unread or any(counts[severity] for severity in failing):
        raise typer.Exit(1)
