"""The roles that accounts and tokens can have."""

from typing import Literal

AccessRole = Literal["viewer", "reviewer", "admin"]
TokenRole = Literal["ingest", "viewer", "reviewer", "admin"]
