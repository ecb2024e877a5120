"""Telemetry recorded from real agent stacks."""

import gzip
import json
from pathlib import Path

from toolwatch.collector.otlp.decoding import decode

FOLDER = Path(__file__).parents[1] / "collector" / "recordings"
STACKS = sorted(path.name for path in FOLDER.iterdir() if path.is_dir())


def expected(stack):
    return json.loads((FOLDER / stack / "expected.json").read_text())


def requests_of(stack):
    """Pairs of a signal and a decoded request."""
    for file in sorted((FOLDER / stack).glob("*.gz")):
        body, signal = gzip.decompress(file.read_bytes()), file.name.partition(".")[0]
        is_json = ".jsonl" in file.suffixes
        for each in body.splitlines() if is_json else [body]:
            yield signal, decode(signal, each, is_json=is_json)
