"""The Collector's configuration, as the docs give it."""

import re
from pathlib import Path

import yaml

CONNECT = Path(__file__).parents[2] / "docs" / "connect.md"
DEFAULT_BATCH_SIZE = 8192


def test_the_collector_would_accept_the_batch_sizes():
    (recipe,) = [
        block for block in re.findall(r"```yaml\n(.*?)```", CONNECT.read_text(), re.DOTALL) if "batch" in block
    ]
    (batch,) = [options for name, options in yaml.safe_load(recipe)["processors"].items() if name.startswith("batch")]
    assert batch["send_batch_max_size"] >= batch.get("send_batch_size", DEFAULT_BATCH_SIZE)
