"""The real `toolwatch` command, on free ports and data of its own."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.servers import free_port, wait_until

COMMAND = str(Path(sys.executable).with_name("toolwatch"))
PORTS = ("port", "otlp_http_port", "otlp_grpc_port")

http = httpx.Client(trust_env=False, timeout=60)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Product:
    """Keywords are settings. Without `database_url` it uses an embedded database in `data_dir`."""

    def __init__(self, data_dir, **settings):
        self.settings = {"data_dir": data_dir} | {name: free_port() for name in PORTS} | settings
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("TOOLWATCH_")}
        self.env |= {f"TOOLWATCH_{name.upper()}": str(value) for name, value in self.settings.items()}
        self.url, self.otlp_url, self.grpc_url = (f"http://127.0.0.1:{self.settings[name]}" for name in PORTS)
        self.process = None

    def attempt(self, *arguments, **options):
        """Run a command to its end, however it goes."""
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120, **options)

    def run(self, *arguments, **options):
        """Run a command that must succeed, and return its output."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextmanager
    def running(self, command="serve", *arguments):
        """Run `serve`, `demo` or one role, from when it is ready until the block ends."""
        with tempfile.NamedTemporaryFile() as log:
            self._log = Path(log.name)
            self.process = process = psutil.Popen([COMMAND, command, *arguments], env=self.env, stdout=log, stderr=log)
            try:
                self.await_ready(self.otlp_url if command == "collector" else self.url)
                yield self
            finally:
                if process.poll() is None:
                    process.terminate()
                try:
                    process.wait(60)
                finally:
                    if process.poll() is None:
                        process.kill()
                    self._log = self.log
                    print(self.log)  # pytest shows it when the test fails

    @property
    def log(self):
        """What the command has printed, also after it has ended."""
        return self._log.read_text() if isinstance(self._log, Path) else self._log

    def await_ready(self, url=None):
        def ready():
            assert self.process.poll() is None, self.log
            with suppress(httpx.TransportError):
                return http.get(f"{url or self.url}/readyz").is_success

        wait_until(ready, 120)

    def post(self, request, signal="traces"):
        """Send an OTLP request, as a protobuf message or its bytes, once."""
        body = request if isinstance(request, bytes) else request.SerializeToString()
        return http.post(
            f"{self.otlp_url}/v1/{signal}", content=body, headers={"content-type": "application/x-protobuf"}
        )

    def status(self):
        return http.get(f"{self.url}/api/v1/status").raise_for_status().json()

    def settle(self):
        """Wait until everything acknowledged has been analysed."""
        wait_until(lambda: self.status()["pending"] == 0, 120)

    def export(self, what="calls"):
        return [json.loads(line) for line in self.run("export", what, "--format", "jsonl").split("\n") if line]
