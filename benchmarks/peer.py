"""MLflow, the faster of the two peers that were measured on Postgres."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from tests.support.product import http
from tests.support.servers import free_port, wait_until

VERSION = "3.19.0"

# It should spend its time on spans, and call nobody.
_SWITCHED_OFF = (
    "SERVER_ENABLE_JOB_EXECUTION",
    "SERVER_ENABLE_MCP",
    "ENABLE_MCP_TOOL_DISCOVERY",
    "ENABLE_AI_GATEWAY",
    "ENABLE_ASSISTANT_SANDBOX",
)
_QUIET = {f"MLFLOW_{name}": "false" for name in _SWITCHED_OFF} | {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "DO_NOT_TRACK": "1",
}


@contextmanager
def mlflow(database: str) -> Iterator[str]:
    """Run its server on this database, and give its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def ready() -> bool:
        assert server.poll() is None, "MLflow stopped"
        with suppress(httpx.TransportError):
            return http.get(f"{url}/health").is_success
        return False

    with tempfile.TemporaryDirectory() as artifacts:
        command = [
            "uvx",
            "--quiet",
            "--with",
            "psycopg2-binary",
            f"mlflow@{VERSION}",
            "server",
            "--workers=1",
            f"--port={port}",
        ]
        command += [
            f"--backend-store-uri={database.replace('+psycopg:', '+psycopg2:')}",
            f"--artifacts-destination={artifacts}",
        ]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=os.environ | _QUIET, stdout=quiet, stderr=quiet, process_group=0) as server:
            try:
                wait_until(ready, 600)
                yield url
            finally:
                os.killpg(server.pid, signal.SIGTERM)
