"""Back up and restore the embedded database with its own dump tools."""

import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from sqlalchemy import URL, Connection, Engine, text

from ..errors import UserError
from . import embedded
from .engine import engine_for
from .migrate import migrate, stored_format

_DRAFT, _REPLACED = f"{embedded.DATABASE}_draft", f"{embedded.DATABASE}_replaced"
_MAGIC = b"PGDMP"


def _run(program: str, url: URL, *options: str, stdin: IO[bytes] | None = None) -> None:
    address = url.set(drivername="postgresql").render_as_string().replace("+", "%20")
    command = [embedded.programs() / program, "--no-owner", "--no-privileges", "--dbname", address, *options]
    done = subprocess.run(command, stdin=stdin, capture_output=True)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UserError(complaint or f"{program} stopped with status {done.returncode}")


def back_up(engine: Engine, path: Path) -> None:
    """Write one consistent snapshot, readable by its owner alone. An older file is replaced only by a whole one."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
            try:
                _run("pg_dump", engine.url, "--format=custom", "--compress=1", f"--file={draft.name}")
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _load(url: URL, dump: IO[bytes], before_swapping: Callable[[Engine], None]) -> None:
    """Restore into the empty database at `url`, and bring it up to today's format."""
    _run("pg_restore", url, "--single-transaction", stdin=dump)
    draft = engine_for(url.render_as_string(), timeout_seconds=0)
    try:
        with draft.connect() as connection:
            if stored_format(connection) is None:
                raise UserError("this is a backup of some other database than Toolwatch's")
        migrate(draft)
        with draft.begin() as connection:
            connection.execute(text("analyze"))
        before_swapping(draft)
    finally:
        draft.dispose()


def _require_alone(admin: Connection) -> None:
    others = "select count(*) from pg_stat_activity where datname = :name and backend_type = 'client backend'"
    for _ in range(10):  # a session that was just closed is listed a moment longer
        if admin.scalar(text(others), {"name": embedded.DATABASE}) <= 1:
            return
        admin.execute(text("select pg_sleep(0.1), pg_stat_clear_snapshot()"))
    raise UserError("the database is in use: stop toolwatch serve first")


def _swap_in(engine: Engine, dump: IO[bytes], before_swapping: Callable[[Engine], None]) -> None:
    engine.dispose()
    server = engine_for(engine.url.set(database="postgres").render_as_string(), timeout_seconds=0)
    with ExitStack() as stack:
        stack.callback(server.dispose)
        admin = stack.enter_context(server.connect().execution_options(isolation_level="AUTOCOMMIT"))
        if not admin.scalar(text("select pg_try_advisory_lock(hashtext('toolwatch restore'))")):
            raise UserError("another restore is running")
        stack.callback(admin.execute, text("select pg_advisory_unlock_all()"))
        try:
            for leftover in (_DRAFT, _REPLACED):
                admin.execute(text(f"drop database if exists {leftover} with (force)"))
            admin.execute(text(f"create database {_DRAFT}"))
            _load(engine.url.set(database=_DRAFT), dump, before_swapping)
            with server.begin() as together:
                together.execute(text(f"alter database {embedded.DATABASE} rename to {_REPLACED}"))
                together.execute(text(f"alter database {_DRAFT} rename to {embedded.DATABASE}"))
        finally:
            for leftover in (_DRAFT, _REPLACED):
                admin.execute(text(f"drop database if exists {leftover} with (force)"))


def restore(
    engine: Engine, path: Path, before_loading: Callable[[Connection], None], before_swapping: Callable[[Engine], None]
) -> None:
    """Load the backup beside the present data, and swap the two only when it is whole.

    `before_loading` is given the present database, and `before_swapping` the restored one. Either may raise to stop it.
    """
    try:
        dump = path.open("rb", buffering=0)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    with dump:
        if not dump.seekable() or dump.read(len(_MAGIC)) != _MAGIC:
            raise UserError(f"{path} is not a file that toolwatch backup wrote; if it was compressed, unpack it")
        dump.seek(0)
        with engine.connect() as connection:
            _require_alone(connection)
            before_loading(connection)
        _swap_in(engine, dump, before_swapping)
