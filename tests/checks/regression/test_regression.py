"""Score each labelled set here: NAME.jsonl holds transcripts, and NAME.labels.jsonl says which calls are wrong."""

from pathlib import Path

import msgspec
import pytest

from benchmarks.mistakes import Label, score
from benchmarks.offline import json_lines

LABEL_FILES = sorted(Path(__file__).parent.glob("*.labels.jsonl"))


@pytest.mark.parametrize("label_file", LABEL_FILES, ids=lambda path: path.name)
def test_every_mistake_is_caught_and_no_right_call_is_flagged(label_file):
    labels = [msgspec.convert(line, Label) for line in json_lines(label_file)]
    transcripts = label_file.with_name(label_file.name.replace(".labels", ""))
    scored = list(score(labels, [transcripts]))

    missed = [(each.label.conversation, each.label.why) for each in scored if each.label.wrong and not each.hit]
    false_alarms = [
        (each.label.conversation, flag.reason) for each in scored if not each.label.wrong for flag in each.flags
    ]
    assert {label.wrong for label in labels} == {True, False}
    assert (missed, false_alarms) == ([], [])
