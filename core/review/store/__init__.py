"""Review's queries. These are the ones that the rest of Toolwatch uses."""

from .export import export_labels
from .items import count_items, erase_items, expire_items
from .pairs import expected_pairs

__all__ = [
    "count_items",
    "erase_items",
    "expected_pairs",
    "expire_items",
    "export_labels",
]
