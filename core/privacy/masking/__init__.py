"""Mask keys, tokens, passwords and card numbers before anything is written.

Every text passes through `Masker`. One quick scan for each finder's `SIGN` decides which finders need to run.
"""

from .definitions import masked_definition
from .masker import Masker

__all__ = ["Masker", "masked_definition"]
