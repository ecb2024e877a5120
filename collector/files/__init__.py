"""Import: OTLP files and chat transcripts take the same way in as live telemetry."""
