"""Routes of the model judge."""
