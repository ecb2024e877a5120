"""The process that runs the embedded Postgres for as long as anybody uses it.

It is run as a script, in the database's folder, with the standard library alone. Three file locks say who is there,
and the kernel frees them even after `kill -9`.
"""

import ctypes
import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

USERS_LOCK = "users.lock"  # shared by every command that has the database open
KEEPER_LOCK = "keeper.lock"  # held by this process
SERVER_LOCK = "server.lock"  # inherited by every Postgres process
CLUSTER = Path("data")
SUPERUSER = "toolwatch"

_PR_SET_SECUREBITS = 28  # prctl(2)
_SECBIT_NO_SETUID_FIXUP = 1 << 2  # capabilities(7): changing user does not clear the capabilities
_PR_CAP_AMBIENT = 47  # prctl(2)
_PR_CAP_AMBIENT_RAISE = 2  # prctl(2): the capability outlasts execve
_CAP_DAC_OVERRIDE = 1  # capabilities(7): file permissions are not checked
_LINUX_CAPABILITY_VERSION_3 = 0x20080522  # capset(2)

CONFIGURATION = """\
# Rewritten at every start. Put your own settings in postgresql.auto.conf.
listen_addresses = ''
unix_socket_directories = '.'
unix_socket_permissions = 0700
max_connections = 300
timezone = 'UTC'
log_timezone = 'UTC'

shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 128MB
random_page_cost = 1.1
io_method = sync
dynamic_shared_memory_type = mmap  # containers have a tiny /dev/shm

wal_level = minimal
max_wal_senders = 0
max_logical_replication_workers = 0
max_wal_size = 1GB  # bounds the recovery after a crash
checkpoint_timeout = 15min

# The queue and the rollups turn over many times a minute.
autovacuum_naptime = 10s
autovacuum_vacuum_cost_limit = 2000

# Errors and statements can quote what users typed.
log_min_messages = log
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
"""


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def open_lock(path: Path) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def _owner() -> tuple[int, int]:
    """Who Postgres runs as: the folder's owner, or `nobody` in place of root, which Postgres refuses."""
    folder = Path().stat()
    if folder.st_uid != 0:
        return folder.st_uid, folder.st_gid
    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def leave_root() -> None:
    """Change user, and keep the one capability that reaches files under /root, so that no folder has to be opened."""
    libc = ctypes.CDLL(None)
    user, group = _owner()
    _check(libc.prctl(_PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP, 0, 0, 0))
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)
    header = (ctypes.c_uint32 * 2)(_LINUX_CAPABILITY_VERSION_3, 0)  # 0 is this process
    kept = 1 << _CAP_DAC_OVERRIDE
    # The effective, permitted and inheritable sets: first for capabilities 0 to 31, then for 32 to 63.
    sets = (ctypes.c_uint32 * 6)(kept, kept, kept, 0, 0, 0)
    _check(libc.capset(header, sets))
    _check(libc.prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, _CAP_DAC_OVERRIDE, 0, 0))


def _check(status: int) -> None:
    """Raise if a system call that changes privileges has failed."""
    if status != 0:
        raise PermissionError


def _spawn(command: list[str | Path], **options: Any) -> subprocess.Popen[Any]:
    try:
        return subprocess.Popen(command, preexec_fn=leave_root if os.geteuid() == 0 else None, **options)
    except subprocess.SubprocessError:
        sys.exit("FATAL: this system does not let root hand Postgres to another user; run as an ordinary user")


def _hand_over(folder: Path) -> None:
    """When run as root, give a folder and all in it to the user that Postgres runs as."""
    if os.geteuid() != 0:
        return
    user, group = _owner()
    if folder.stat().st_uid != user:
        for path in (*folder.rglob("*"), folder):
            os.chown(path, user, group, follow_symlinks=False)


def _create_cluster(programs: Path, server_lock: int) -> None:
    """Run initdb in a draft folder and rename that, so that an interrupted first start leaves nothing half made."""
    draft = CLUSTER.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(0o700)
    _hand_over(draft)
    locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    access = [f"--username={SUPERUSER}", "--auth=trust"]  # only the folder's owner can reach the socket
    command = [programs / "initdb", "--pgdata", draft, *locale, *access]
    if _spawn(command, pass_fds=[server_lock], stdout=subprocess.DEVNULL).wait():
        sys.exit(1)
    draft.rename(CLUSTER)


def _start(programs: Path, server_lock: int) -> subprocess.Popen[bytes]:
    if not CLUSTER.exists():
        _create_cluster(programs, server_lock)
    CLUSTER.chmod(0o700)
    _hand_over(CLUSTER)
    (CLUSTER / "postgresql.conf").write_text(CONFIGURATION)
    # No server is alive, but after a reboot Postgres could take a stranger with its old process id for one.
    for stale in (CLUSTER / "postmaster.pid", *CLUSTER.glob(".s.PGSQL.*")):
        stale.unlink(missing_ok=True)
    return _spawn([programs / "postgres", "-D", CLUSTER], pass_fds=[server_lock])


def _stop_when_unused(users: int) -> None:
    fcntl.flock(users, fcntl.LOCK_EX)  # kept until this process ends, so a newcomer waits for the shutdown
    while True:
        with suppress(OSError, ValueError):
            os.kill(int((CLUSTER / "postmaster.pid").read_text().partition("\n")[0]), signal.SIGINT)
        time.sleep(0.5)


def keep(programs: Path) -> int:
    """Start Postgres, or adopt the one that a killed keeper left, and return when it has ended."""
    users, server_lock = open_lock(Path(USERS_LOCK)), open_lock(Path(SERVER_LOCK))
    server = None
    if try_lock(server_lock):
        if try_lock(users):
            return 0
        server = _start(programs, server_lock)
    os.close(server_lock)
    threading.Thread(target=_stop_when_unused, args=(users,), daemon=True).start()
    status = server.wait() if server else 0
    fcntl.flock(open_lock(Path(SERVER_LOCK)), fcntl.LOCK_EX)
    return abs(status)


if __name__ == "__main__":
    try:
        sys.exit(keep(Path(sys.argv[1])))
    except OSError as error:
        sys.exit(f"FATAL: {error}")
