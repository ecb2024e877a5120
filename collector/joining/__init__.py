"""Evidence from other traces. `collector.neighbours` is the way in."""
