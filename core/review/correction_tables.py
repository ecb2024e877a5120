"""The items whose calls do not show their labels yet."""

from sqlalchemy import Column, ForeignKey, Table

from ..db.metadata import metadata
from .tables import items

# Saving a label cannot wait for the trace's lock: erasure holds that lock while it waits for the item.
labels_to_apply = Table(
    "review_labels_to_apply",
    metadata,
    Column("item", ForeignKey(items.c.id, ondelete="cascade"), primary_key=True),
)
