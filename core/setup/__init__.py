"""Setup: what arrives, what is stored, and the definitions that telemetry lacks."""
