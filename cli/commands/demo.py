"""Try Toolwatch without an agent."""

from typing import Annotated

import typer

from ..options import DataDir, Host, OtlpGrpcPort, OtlpHttpPort, Port, PublicUrl

app = typer.Typer()


@app.command()
def demo(
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    otlp_http_port: OtlpHttpPort = None,
    otlp_grpc_port: OtlpGrpcPort = None,
    public_url: PublicUrl = None,
    scale: Annotated[float, typer.Option(min=0.01, max=100, help="Multiply the example traffic by this.")] = 1,
) -> None:
    """Run everything on separate data, filled with four weeks of example traffic."""
    from ..demo.run import isolated_settings, run

    settings = isolated_settings(
        data_dir=data_dir,
        host=host,
        port=port,
        otlp_http_port=otlp_http_port,
        otlp_grpc_port=otlp_grpc_port,
        public_url=public_url,
    )
    run(settings, scale)
