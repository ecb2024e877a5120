"""Servers on loopback, for the length of a test."""

import random
import socket
import threading
import time
from contextlib import contextmanager, suppress

import uvicorn

# Below the range from which the kernel gives ports to outgoing connections, and each is handed out once.
_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_000), 5000))


def free_port():
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def wait_until(condition, seconds=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.02)
    return value


@contextmanager
def serving(app):
    """Run an ASGI app in a thread, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
