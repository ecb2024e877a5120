"""Keep Python's cycle collector out of the way of busy processes."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_seldom() -> None:
    """Make the cycle collector run seldom. Call it once the imports are done."""
    # Requests, batches and pages make many objects and few cycles.
    gc.freeze()  # or each full collection walks through all that was imported
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
