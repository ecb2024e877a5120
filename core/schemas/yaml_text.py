"""Read YAML as the JSON that it stands for."""

import json
import re
from collections.abc import Iterator

import yaml

from .. import jsontext
from ..errors import UserError
from ..jsontext import Json

_LONGEST_TEXT = 2**20  # characters; the parser is written in Python, and takes seconds for this many
_LARGEST_EXPANSION = 4 * _LONGEST_TEXT  # a few lines of aliases can stand for gigabytes

# PyYAML follows YAML 1.1, in which `no` is false, `12:30` is 750 and `2027-04-03` is a date. Here they stay text.
_UNQUOTED_TYPES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012 - PyYAML's own table; None stands for any first character
        None: [(f"tag:yaml.org,2002:{name}", re.compile(rf"(?:{form})\Z")) for name, form in _UNQUOTED_TYPES.items()]
    }


def yaml_values(text: str) -> list[Json]:
    """Return the value of each document that is not empty, or raise `UserError`."""
    if len(text) > _LONGEST_TEXT:
        raise UserError(f"the YAML is longer than {_LONGEST_TEXT:,} characters: convert it to JSON")
    try:
        return [jsontext.parse(json.dumps(value)) for value in _documents(text) if value is not None]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise UserError(f"not YAML{place}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UserError(f"not YAML: {str(error).splitlines()[0]}") from None
    except (RecursionError, jsontext.TooDeep):
        raise UserError("the YAML is nested too deeply") from None
    except (TypeError, ValueError, LookupError, AttributeError):  # PyYAML does not check a value against its tag
        raise UserError("the YAML has a value that JSON cannot hold: remove its `!!` tag, or quote it") from None


def _documents(text: str) -> Iterator[object]:
    loader = _Loader(text)
    size = 0
    while loader.check_node() and (document := loader.get_node()):
        size += _expanded_size(document, {})
        if size > _LARGEST_EXPANSION:
            raise UserError(f"the YAML's aliases stand for more than {_LARGEST_EXPANSION:,} characters")
        yield loader.construct_document(document)


def _expanded_size(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    """Estimate how many characters a node would take with its aliases written out."""
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if node not in known:
        is_mapping = isinstance(node, yaml.MappingNode)
        children = [part for pair in node.value for part in pair] if is_mapping else node.value
        known[node] = 1 + sum(_expanded_size(child, known) for child in children)
    return known[node]
