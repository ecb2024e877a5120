"""Mask keys, tokens, passwords and card numbers before anything is written.

Every text passes through here, so a few byte searches decide first whether any pattern needs to run.
"""

from .masker import Masker

__all__ = ["Masker"]
