"""What traffic says about a schema: findings, fixes, replay, versions and grades."""
