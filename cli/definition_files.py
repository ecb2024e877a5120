"""Read tool definitions from a file, in any provider's form."""

import gzip
import json
import sys
import zlib
from io import BytesIO
from pathlib import Path

from ..core.errors import UserError
from ..core.model import Definition
from ..core.schemas.reading import read_definition_text

_MOST_MIB = 32  # the 644 tools of 71 public MCP servers take under 1 MiB
_MOST_BYTES = _MOST_MIB * 2**20
_GZIP_MAGIC = b"\x1f\x8b"


def read_definition_file(path: Path) -> list[Definition]:
    """Return at least one definition, or raise a `UserError` that names the file. `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if data.startswith(_GZIP_MAGIC):
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise UserError(f"it is larger than {_MOST_MIB} MiB")
        return read_definition_text(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: byte {error.start + 1} is not {error.encoding.upper()}; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, UserError) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
