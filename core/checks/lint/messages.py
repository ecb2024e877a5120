"""Wording that the rules' messages share."""

from collections.abc import Iterable


def lacking(paths: list[str], what: str) -> list[tuple[str, str]]:
    """Report in one hit that these parameters have `what`, such as "no description"."""
    # A tool that lacks something once usually lacks it everywhere.
    if len(paths) > 1:
        return [("", f"{listed(paths)} have {what}.")]
    return [(path, f"It has {what}.") for path in paths]


def listed(names: Iterable[str], most: int = 4) -> str:
    """Join the first few names, as code, with a count of the rest."""
    parts = [f"`{name}`" for name in names]
    if len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most} more"]
    if len(parts) <= 1:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
