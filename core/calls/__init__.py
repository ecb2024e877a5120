"""Calls, and all that they are made from and counted in: facts, the queue, traces and rollups."""
