"""Make the random secrets of tokens, cookies and links, and the hashes that are stored in their place."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """Hash a secret for storage. A fast hash is enough for 192 random bits; passwords get Argon2."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
