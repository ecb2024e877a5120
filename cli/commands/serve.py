"""Run Toolwatch: all of it, or one role."""

from typing import TYPE_CHECKING, Any

import typer

from ..options import DatabaseUrl, DataDir, Host, OtlpGrpcPort, OtlpHttpPort, Port, ProbePort, PublicUrl

if TYPE_CHECKING:
    from ..roles import Role

app = typer.Typer()


def _run_alone(role: "Role", flags: dict[str, Any]) -> None:
    from ...core.settings import load_settings
    from ..roles import run_alone

    run_alone(role, load_settings(**flags))


@app.command()
def serve(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    host: Host = None,
    port: Port = None,
    otlp_http_port: OtlpHttpPort = None,
    otlp_grpc_port: OtlpGrpcPort = None,
    public_url: PublicUrl = None,
) -> None:
    """Run everything: the database, the collector, the workers and the dashboard."""
    flags = dict(locals())
    from ...core.settings import load_settings
    from .. import supervisor

    supervisor.serve(load_settings(**flags))


@app.command()
def collector(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    host: Host = None,
    otlp_http_port: OtlpHttpPort = None,
    otlp_grpc_port: OtlpGrpcPort = None,
) -> None:
    """Run one collector, which takes OTLP and stores it."""
    _run_alone("collector", locals())


@app.command()
def worker(
    data_dir: DataDir = None, database_url: DatabaseUrl = None, host: Host = None, port: ProbePort = None
) -> None:
    """Run one worker, which turns what was stored into checked calls."""
    _run_alone("worker", locals())


@app.command()
def dashboard(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    host: Host = None,
    port: Port = None,
    public_url: PublicUrl = None,
) -> None:
    """Run one dashboard, with the API, the alerts and the reports."""
    _run_alone("dashboard", locals())
