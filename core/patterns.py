"""Ask quickly whether a text has a pattern in it."""

from collections.abc import Callable

from pydantic_core import SchemaValidator, core_schema


def detector(pattern: str) -> Callable[[str | bytes], bool]:
    """Pydantic lends Rust's regular expressions, which try all alternatives in one pass, many times faster than `re`.

    They have no look-around and no groups to read, so use `re` once the answer is yes.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
