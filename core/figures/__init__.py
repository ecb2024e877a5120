"""How calls ended, and the problems among them. Schemas, alerts and reports are built on these."""
