"""The one exception whose text is meant for people."""


class UserError(Exception):
    """Something that the user can put right. The text is one line that names the cause."""
