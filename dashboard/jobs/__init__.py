"""Scheduled work. Each module has `EVERY`, a timedelta, and `run(engine, settings, now)`."""
