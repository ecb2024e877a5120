"""Tool definitions from a file, in any provider's form."""

import gzip
import json
import sys
import zlib
from io import BytesIO
from pathlib import Path

from ..core.errors import UserError
from ..core.model import Definition
from ..core.schemas.reading import read_definition_text

MOST_BYTES = 32 * 2**20  # the 644 tools of 71 public MCP servers take under 1 MiB


def read_definition_file(path: Path) -> list[Definition]:
    """At least one definition, or a `UserError` that names the file. `-` is standard input; gzip is unpacked."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise UserError(f"it is larger than {MOST_BYTES // 2**20} MiB")
        return read_definition_text(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: byte {error.start + 1} is not {error.encoding.upper()}; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, UserError) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
