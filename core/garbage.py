"""Keep Python's cycle collector out of the way of busy processes."""

import gc


def collect_seldom() -> None:
    """Call it once the imports are done. Requests, batches and pages make many objects and few cycles."""
    gc.freeze()  # or each full collection walks through all that was imported
    gc.set_threshold(100_000)
