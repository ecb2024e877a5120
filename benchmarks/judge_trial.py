"""Measure the judge's prompt with a model that Toolwatch cannot call itself.

    python -m benchmarks.judge_trial prompts LABELS TRANSCRIPTS... --calls 200 --seed 1 --out DIR

writes DIR/instructions.txt, and the rest of each prompt to DIR/prompts/NAME.txt. Have a model that has not seen the
labels answer them into DIR/answers/*.jsonl, as lines of {"name": NAME, "answer": {...}}.

Labels and transcripts are as in `benchmarks.mistakes`.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import Annotated

import msgspec
import typer
from sqlalchemy import Engine

from toolwatch.cli.importing import import_files
from toolwatch.core import jsontext
from toolwatch.core.calls.definitions import load_definitions
from toolwatch.core.calls.listing import stream_calls
from toolwatch.core.calls.rows import load_traces
from toolwatch.core.db.engine import open_database
from toolwatch.core.filters import Filter
from toolwatch.core.judge.model import Case
from toolwatch.core.judge.prompt import instructions_for, write_prompt
from toolwatch.core.model import Call
from toolwatch.core.settings import Settings

from .database import scratch_postgres
from .mistakes import Label
from .offline import json_lines

app = typer.Typer(help=__doc__, add_completion=False)


def name_of(label: Label) -> str:
    """A name for the call that tells nothing of its label."""
    return sha256(f"{label.conversation}\n{label.call_id}".encode()).hexdigest()[:12]


def draw(labels: Sequence[Label], calls: int, seed: int) -> list[Label]:
    """Up to half mistakes. Each set gives right calls in proportion to its mistakes, so no set hints at a label."""
    random = Random(seed)
    mistakes = [label for label in labels if label.wrong]
    drawn = random.sample(mistakes, min(len(mistakes), calls // 2))
    right_per_mistake = (calls - len(drawn)) / max(1, len(drawn))
    for name, count in sorted(Counter(label.set for label in drawn).items()):
        right = [label for label in labels if label.set == name and not label.wrong]
        drawn += random.sample(right, min(len(right), round(count * right_per_mistake)))
    return sorted(drawn, key=name_of)


@contextmanager
def _imported(labels: Sequence[Label], transcripts: Sequence[Path]) -> Iterator[tuple[Engine, Settings]]:
    """A throw-away database that holds the labels' conversations."""
    wanted = {label.conversation for label in labels}
    kept = [each for path in transcripts for each in json_lines(path) if str(each.get("id")) in wanted]
    if missing := wanted - {str(each["id"]) for each in kept}:
        raise typer.BadParameter(f"{len(missing)} labelled conversations are in no file, such as {min(missing)}")
    with scratch_postgres() as new_database, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "conversations.jsonl"
        path.write_text("".join(jsontext.dump(each) + "\n" for each in kept), encoding="utf-8")
        settings = Settings(database_url=new_database(), data_dir=Path(folder))
        with open_database(settings) as engine:
            import_files(engine, settings, [path], "trial")
            yield engine, settings


def _calls_of(engine: Engine, labels: Sequence[Label]) -> list[Call]:
    stored = {(call.conversation, call.call_id): call for call in stream_calls(engine, Filter())}
    return [stored[label.conversation, label.call_id] for label in labels]


@app.command()
def prompts(
    labels: Path,
    transcripts: list[Path],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    calls: Annotated[int, typer.Option(min=2, help="How many calls to draw.")] = 200,
    seed: int = 1,
    only: Annotated[str | None, typer.Option("--set", help="Draw from this set of labels alone.")] = None,
) -> None:
    """Write the judge's prompt for a sample of labelled calls, about half of them mistakes."""
    if (out / "prompts").exists():
        raise typer.BadParameter(f"{out} already holds a trial")
    read = [msgspec.convert(line, Label) for line in json_lines(labels)]
    drawn = draw([label for label in read if only in (None, label.set)], calls, seed)
    with _imported(drawn, transcripts) as (engine, settings), engine.connect() as connection:
        (out / "prompts").mkdir(parents=True)
        (out / "answers").mkdir(exist_ok=True)
        (out / "instructions.txt").write_text(instructions_for("call"), encoding="utf-8")
        for label, call in zip(drawn, _calls_of(engine, drawn), strict=True):
            trace = load_traces(connection, [call.trace_id])[call.trace_id]
            case = Case("call", call, trace, load_definitions(connection, [call.version]))
            prompt = write_prompt(case, settings.judge_prompt_characters)
            path = out / "prompts" / f"{name_of(label)}.txt"
            path.write_text(f"{prompt.shared}\n{prompt.particular}\n", encoding="utf-8")
    print(f"Wrote {len(drawn)} prompts to {out / 'prompts'}.")


@app.callback()
def _commands() -> None:
    """Keeps `prompts` a subcommand."""


if __name__ == "__main__":
    app()
