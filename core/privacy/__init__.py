"""Masking, retention and erasure."""
