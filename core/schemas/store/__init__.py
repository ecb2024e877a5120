"""The queries behind findings, versions and replay."""
