"""OTLP on the wire. HTTP and gRPC are thin skins over one handler, which commits before it acknowledges."""
