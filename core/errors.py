"""The exceptions whose text is meant for people."""


class UserError(Exception):
    """Something that the user can put right. The text is one line that names the cause."""


class Missing(UserError):
    """What was asked for does not exist. The API answers 404."""


class Forbidden(Exception):
    """The actor's role does not allow this. The text says which role would."""
