"""Mask keys, tokens, passwords and card numbers before anything is written.

Every text passes through here, so one quick scan decides first whether any pattern needs to run.
"""

from .masker import Masker

__all__ = ["Masker"]
