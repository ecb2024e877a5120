"""The review desk and the pages around it."""

from .button import send_to_review_button

__all__ = ["send_to_review_button"]
