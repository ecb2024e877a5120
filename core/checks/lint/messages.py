"""Wording that the rules' messages share."""

from collections.abc import Iterable


def lacking(paths: list[str], what: str) -> list[tuple[str, str]]:
    """One hit for all of them: a tool that lacks something once usually lacks it everywhere."""
    if len(paths) > 1:
        return [("", f"{listed(paths)} have {what}.")]
    return [(path, f"It has {what}.") for path in paths]


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few names as code, and a count of the rest."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > most + 1:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
